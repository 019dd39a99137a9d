"""Writes forests of XGBoost, LightGBM and scikit-learn, with what each gives for new rows.

Beside each model, `NAME.rows` has a line of inputs and a line of outputs, row after row.
"""

import warnings
from pathlib import Path

import lightgbm
import numpy as np
import xgboost
from skl2onnx import to_onnx
from sklearn.ensemble import GradientBoostingRegressor, RandomForestClassifier

warnings.simplefilter("ignore")
rng = np.random.default_rng(0)
# One digit makes rows fall on thresholds. The last column is a category.
whole = np.c_[rng.normal(size=(1500, 3)).round(1), rng.integers(9, size=1500)].astype("f4")
depth = whole[:, 0] * whole[:, 1] + whole[:, 2] + np.isin(whole[:, 3], [1, 4, 7])
gappy = np.where(rng.random(whole.shape) < 0.1, np.nan, whole)
two, three = depth > 0.5, np.digitize(depth, [0, 1])
Path("forests").mkdir()


def record(name, rows, outputs):
    lines = [" ".join(map(repr, np.ravel(part).tolist())) for part in (rows, outputs)]
    Path(f"forests/{name}.rows").write_text("\n".join(lines))


for name, labels, settings in [
    ("binary", two, {"objective": "binary:logistic"}),
    ("several", three, {"objective": "multi:softprob", "num_class": 3}),
    ("squared", depth, {"objective": "reg:squarederror", "num_parallel_tree": 2}),
    ("poisson", np.abs(depth), {"objective": "count:poisson"}),
    ("dart", two, {"objective": "binary:logistic", "booster": "dart", "rate_drop": 0.3}),
]:
    kinds = {"feature_types": ["q", "q", "q", "c"], "enable_categorical": True}
    data = xgboost.DMatrix(gappy[:1000], labels[:1000], **kinds)
    booster = xgboost.train(settings | {"max_depth": 5, "nthread": 1}, data, 12)
    booster.save_model(f"forests/xgboost_{name}.json")
    record(f"xgboost_{name}", gappy[1000:], booster.predict(xgboost.DMatrix(gappy[1000:], **kinds)))

for name, labels, settings in [
    ("binary", two, {"objective": "binary", "sigmoid": 0.7}),
    ("several", three, {"objective": "multiclass", "num_class": 3}),
    ("zeros", depth, {"objective": "regression", "zero_as_missing": True}),
    ("averaged", depth, {"boosting": "rf", "bagging_fraction": 0.6, "bagging_freq": 1}),
]:
    data = lightgbm.Dataset(gappy[:1000], labels[:1000], categorical_feature=[3])
    booster = lightgbm.train(settings | {"verbose": -1, "num_threads": 1}, data, 12)
    booster.save_model(f"forests/lightgbm_{name}.txt")
    record(f"lightgbm_{name}", gappy[1000:], booster.predict(gappy[1000:]))

for name, labels, forest in [
    ("random", three, RandomForestClassifier(8, max_depth=7, random_state=0)),
    ("boosted", depth, GradientBoostingRegressor(n_estimators=12, random_state=0)),
]:
    forest.fit(whole[:1000], labels[:1000])
    Path(f"forests/{name}.onnx").write_bytes(to_onnx(forest, whole[:1]).SerializeToString())
    record(name, whole[1000:], getattr(forest, "predict_proba", forest.predict)(whole[1000:]))

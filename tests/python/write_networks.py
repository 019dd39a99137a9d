"""Writes networks as PyTorch's two ONNX exporters and scikit-learn save them.

`table.csv` calibrates them. `NAME.truth` is the last output that the library gives for `new.csv`.
"""

import logging
import warnings

import numpy as np
import onnxruntime
import pandas as pd
import torch
from skl2onnx import to_onnx
from sklearn.compose import ColumnTransformer
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from torch import nn

warnings.simplefilter("ignore")
logging.disable(logging.WARNING)
torch.manual_seed(0)
torch.set_num_threads(1)
rng = np.random.default_rng(0)


def sample(rows):
    x = np.c_[rng.lognormal(1, 0.5, rows), rng.normal(0, 1.5, rows), rng.uniform(100, 101, rows)]
    depth = np.log(x[:, 0]) * 2 - x[:, 1] ** 2 / 2 + np.sin(6 * x[:, 2]) + rng.normal(0, 0.5, rows)
    return x.astype(np.float32), depth


(x, depth), (new, new_depth) = sample(3000), sample(2000)
two, three = (depth > 1).astype(int), np.digitize(depth, [0, 2])
for name, rows, depths in [("table", x, depth), ("new", new, new_depth)]:
    table = np.c_[rows, depths, depths > 1, np.digitize(depths, [0, 2])]
    np.savetxt(f"{name}.csv", table, "%.9g", ",", header="a,b,c,depth,two,three", comments="")


class Scale(nn.Module):
    def forward(self, rows):
        return (rows - torch.tensor(x.mean(0))) / torch.tensor(x.std(0))


def trained(*layers, labels=None):
    """A trained network of these layers. With labels, its last layer is the head."""
    network = nn.Sequential(*layers)
    optimiser = torch.optim.Adam(network.parameters(), 1e-2)
    for rows in torch.randint(len(x), (300, 128)):
        outputs = network(torch.tensor(x)[rows])
        if labels is None:
            loss = (outputs[:, 0] - torch.tensor(depth)[rows]).square().mean()
        else:
            both = torch.cat([1 - outputs, outputs], 1) if outputs.shape[1] == 1 else outputs
            loss = nn.functional.nll_loss((both + 1e-6).log(), torch.tensor(labels)[rows])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    return network.eval()


def record(name):
    session = onnxruntime.InferenceSession(f"{name}.onnx")
    outputs = session.run(None, {session.get_inputs()[0].name: new})[-1]
    if isinstance(outputs, list):
        outputs = [list(row.values()) for row in outputs]
    np.savetxt(f"{name}.truth", np.reshape(outputs, (len(new), -1))[:, -1])


def export(name, network, dynamo):
    rows = {"dynamic_shapes": [{0: "rows"}]} if dynamo else {"dynamic_axes": {"x": [0]}}
    example = (torch.tensor(x[:4]),)
    torch.onnx.export(
        network, example, f"{name}.onnx", input_names=["x"], dynamo=dynamo, verbose=False, **rows
    )
    record(name)


def body(activation, outputs):
    first = [nn.Linear(3, 24), nn.BatchNorm1d(24), activation(), nn.Dropout(0.05)]
    return [*first, nn.Linear(24, 24), activation(), nn.BatchNorm1d(24), nn.Linear(24, outputs)]


tagger = trained(Scale(), *body(nn.ReLU, 1), nn.Sigmoid(), labels=two)
export("tagger_dynamo", tagger, True)
export("tagger_traced", tagger, False)
export("softmax", trained(Scale(), *body(nn.ReLU, 3), nn.Softmax(1), labels=three), False)
export("gelu", trained(Scale(), *body(nn.GELU, 1), nn.Sigmoid(), labels=two), True)
export("silu", trained(Scale(), *body(nn.SiLU, 1)), False)
torch.onnx.export(nn.GRU(3, 1), (torch.tensor(x[:4]),), "recurrent.onnx", dynamo=False)

pickled = trained(nn.BatchNorm1d(3), *body(nn.ReLU, 2), nn.Softmax(1), labels=two)
torch.save(pickled, "pickled.pt")
torch.save(pickled.state_dict(), "state.pt")
np.savetxt("pickled.truth", pickled(torch.tensor(new)).detach()[:, 1])

for name, estimator, wanted in [
    ("sklearn_classifier", MLPClassifier((20, 12), max_iter=60, random_state=0), 2 * two - 1),
    ("sklearn_regressor", MLPRegressor(hidden_layer_sizes=20, max_iter=60, random_state=0), depth),
]:
    graph = to_onnx(make_pipeline(StandardScaler(), estimator).fit(x, wanted), x[:1])
    with open(f"{name}.onnx", "wb") as file:
        file.write(graph.SerializeToString())
    record(name)

frame = pd.DataFrame(x, columns=["a", "b", "c"])
shuffle = ColumnTransformer([("scaled", StandardScaler(), ["c", "a", "b"])])
named = make_pipeline(shuffle, MLPClassifier(4, max_iter=5)).fit(frame, np.where(two, "mu", "pi"))
with open("named.onnx", "wb") as file:
    file.write(to_onnx(named, frame[:1]).SerializeToString())

"""Training, predicting, gating and exporting, on every kind of table."""

import os
import signal
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import gainsmith

pytestmark = pytest.mark.filterwarnings("ignore::gainsmith.GainsmithWarning")
SHORT = {"float_steps": 300, "qat_steps": 100, "widths": [16, 16], "quiet": True}
FLAGS = "--float-steps 300 --qat-steps 100 --widths 16,16"


def train(data, **keywords):
    return gainsmith.train(data, **{"inputs": ["a", "b"], "targets": "y", **SHORT, **keywords})


def test_a_frame_gives_the_files_and_the_predictions_of_the_command(frame, command):
    frame.to_csv("table.csv")
    command(f"run --data table.csv --inputs a,b --targets y {FLAGS} --max-rms 0.05 --out theirs")
    made = gainsmith.run(frame, inputs=["a", "b"], targets="y", max_rms=0.05, **SHORT)
    assert made.passed and "header verified" in repr(made)
    for file in [made.path, made.header]:
        assert file.read_bytes() == Path("theirs", file.name).read_bytes()

    command("predict theirs/model.safetensors --data table.csv --out rows.parquet")
    rows, printed = made.predict(frame), pd.read_parquet("rows.parquet")
    assert rows["y"].tobytes() == printed["y"].to_numpy().tobytes()
    assert rows["status"].tolist() == printed["status"].tolist()


def test_a_value_comes_with_its_sigma_and_its_mixture():
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 2, 20_000)
    table = {"x": x, "y": rng.normal(3 * x, 0.2 * x)}
    made = gainsmith.run(table, inputs="x", targets="y", uncertainty=True, components=2, **SHORT)
    assert made.passed and made.metrics["components"] == [2]
    rows = made.predict(table, mixture=True)
    assert np.median(rows["sigma_y"] / x) == pytest.approx(0.2, rel=0.05)
    assert rows["weight0_y"] + rows["weight1_y"] == pytest.approx(1)
    wider = {"x": x + 1e-3, "y": rng.normal(3 * x, 0.25 * x)}
    assert not gainsmith.gate(made, wider).passed
    assert gainsmith.gate(made, wider, max_coverage_error=0.2, max_bin_coverage_error=0.2).passed


def test_every_kind_of_table_gives_the_same_model(frame):
    expected = train(frame).path.read_bytes()
    for table in [
        frame.to_dict("series"),
        frame.to_records(),
        frame.convert_dtypes(),
        frame.astype({"a": object, "b": ">f8"}),
        pa.Table.from_pandas(frame),
    ]:
        assert train(table).path.read_bytes() == expected
    apart = gainsmith.train(frame[["a", "b"]], targets=frame["y"], **SHORT)
    assert apart.path.read_bytes() == expected

    x = frame[["a", "b"]].to_numpy()
    bare = gainsmith.train(x, targets=frame["y"].to_numpy(), out="bare", **SHORT)
    assert np.array_equal(bare.predict(x), apart.predict(frame))
    assert np.array_equal(bare.predict(x.tolist()), apart.predict({"X": x}, inputs="X"))
    assert np.array_equal(apart.predict(x), apart.predict(frame))
    with pytest.raises(gainsmith.DataError, match="the model has 2 inputs, but 3000 columns"):
        bare.predict(x.T)


def test_a_classifier_takes_its_bins_and_a_config_its_keys(frame, no_compiler):
    made = gainsmith.run(
        frame,
        inputs=["a", "b"],
        label="real",
        bins={"a": [-np.inf, 2.2, np.inf]},
        config={"classifier": {"efficiency": 0.9}, "train": {"widths": [5]}},
        **SHORT,
    )
    assert [rates["name"] for rates in made.metrics["bins"]] == ["a<2.2", "a>=2.2"]
    assert made.metrics["wanted_efficiency"] == 0.9 and made.metrics["shape"][1:] == [16, 16, 1]
    assert 0.85 < made.predict(frame[frame.real])["pass"].mean() < 0.95


def test_a_gate_that_fails_is_false_and_a_threshold_is_never_passed_over(frame):
    model = train(frame)
    assert gainsmith.gate(model, frame, max_rms=0.05, junit="gate.xml")
    assert Path("gate.xml").exists() and not gainsmith.gate(model, frame, max_rms=1e-6)
    with pytest.raises(gainsmith.SettingError, match="max_fake_rate"):
        gainsmith.gate(model, frame, max_fake_rate=0.1)
    with pytest.raises(gainsmith.SettingError, match="`tuning`: does not apply"):
        gainsmith.gate(model, frame, tuning="tuning")


def test_export_writes_a_header_and_knows_a_stale_one(frame):
    model = train(frame)
    assert gainsmith.export(model, "mine.cuh", name="mine")
    assert gainsmith.export(model, "mine.cuh", check=True)
    assert not gainsmith.export(train(frame, seed=2), "mine.cuh", check=True)
    with pytest.raises(gainsmith.FileError, match="another model has replaced it"):
        model.predict(frame)


def test_each_fault_has_its_exception_and_names_its_place(frame):
    holed = frame.convert_dtypes()
    holed.loc[7, "b"] = pd.NA
    for data, keywords, kind, message in [
        (holed, {}, gainsmith.FileError, "<table>: row 7, column `b`: expected a finite number"),
        (frame, {"inputs": ["a", "c"]}, gainsmith.FileError, "has no column `c`"),
        ("missing.csv", {}, gainsmith.FileError, "missing.csv: cannot open"),
        (frame[:3], {}, gainsmith.DataError, "too few different rows"),
        (frame, {"targets": np.zeros(5), "inputs": "a"}, gainsmith.DataError, "`y`"),
        (np.zeros((2, 2, 2)), {}, gainsmith.DataError, "is no table"),
        (frame, {"widths": [0]}, gainsmith.SettingError, "widths"),
        (frame, {"config": {"train": {"wdths": 3}}}, gainsmith.SettingError, "wdths"),
        (frame, {"epochs": 3}, TypeError, "epochs"),
    ]:
        with pytest.raises(kind, match=message):
            train(data, **keywords)
    with pytest.warns(gainsmith.GainsmithWarning, match="row 7"):
        train(holed, skip_invalid=True)


def test_other_threads_run_meanwhile_and_ctrl_c_stops_a_job_and_frees_its_folder(frame):
    def interrupt():
        while not list(Path("out").glob("checkpoint*")):
            time.sleep(0.05)
        os.kill(os.getpid(), signal.SIGINT)

    # A shell has its background jobs ignore the signal.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        train(frame, float_steps=10**6)
    assert not Path("out/model.safetensors").exists()
    assert train(frame).path.exists()


def test_the_report_shows_in_a_notebook_with_its_names_as_text(frame, no_compiler):
    frame = frame.rename(columns={"y": '"><script>'})
    page = gainsmith.run(frame, inputs="a", targets='"><script>', **SHORT)._repr_html_()
    assert page.startswith("<iframe") and "Surrogate of" in page and "<script>" not in page

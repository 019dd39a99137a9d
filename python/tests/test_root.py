"""Trees as uproot writes them, read by the package's command."""

from pathlib import Path

import awkward as ak
import numpy as np
import pytest
import uproot

import gainsmith


@pytest.fixture
def model(frame):
    short = {"float_steps": 50, "qat_steps": 0, "quiet": True}
    return gainsmith.train(frame, inputs=["a", "b"], targets="y", **short)


@pytest.mark.parametrize("kind", ["mktree", "mkrntuple"])
def test_jagged_branches_are_flattened_beside_those_of_the_entry(kind, model, command):
    rng = np.random.default_rng(1)
    counts = rng.integers(0, 4, 3000)
    a, b = rng.uniform(1, 3, len(counts)), rng.uniform(-1, 1, counts.sum()).astype("f4")
    with uproot.recreate("file.root", compression=uproot.ZSTD(1)) as file:
        other = ak.unflatten(np.ones(len(counts)), 1)
        getattr(file, kind)("events/tracks", {"a": a, "b": ak.unflatten(b, counts), "c": other})
    expected = model.predict({"a": np.repeat(a, counts), "b": b})
    assert np.array_equal(model.predict("file.root"), expected)
    printed = command(f"predict {model.path} --data file.root:events/tracks").splitlines()[1:]
    assert np.array_equal(np.loadtxt(printed, "f4", delimiter=",", usecols=0), expected["y"])

    with pytest.raises(gainsmith.FileError, match=r"entry \d: `b` has \d values and `c` has 1"):
        model.predict("file.root", inputs=["b", "c"])


def test_a_tree_that_is_missing_ambiguous_or_cut_is_refused_with_its_cause(model, frame, command):
    with uproot.recreate("file.root") as file:
        for name in ["one", "two"]:
            file.mktree(name, {key: frame[key].to_numpy() for key in "ab"})
        file["histogram"] = np.histogram(frame.a)
    Path("cut.root").write_bytes(Path("file.root").read_bytes()[:30_000])
    for data, message in [
        ("file.root", "holds the trees `one`, `two`"),
        ("file.root:three", "has no tree `three`"),
        ("file.root:histogram", "is a TH1D"),
        ("cut.root:one", "cut short"),
        ("none.root:one", "cannot open"),
    ]:
        with pytest.raises(gainsmith.FileError, match=message):
            model.predict(data)
    assert "has no column `y`" in command(f"gate {model.path} --data file.root:one", status=2)

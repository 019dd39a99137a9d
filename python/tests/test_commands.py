"""The functions for the farm, for embedding, for fitting and for timing, against their commands."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import uproot

import gainsmith

SETUP = {"detector": "silicon", "field": "2T", "quiet": True}
FLAGS = "--detector silicon --field 2T"
FORMATS = Path(__file__).parents[2] / "tests/formats"


def test_shards_merge_into_the_tracks_of_one_run():
    parts = [gainsmith.simulate(2, f"e{k}", pileup=10, shard=f"{k}/2", **SETUP) for k in (0, 1)]
    events = gainsmith.merge(parts, "events")
    tuning = gainsmith.tune(events, "tuning", selector=False, **SETUP)
    for k in (0, 1):
        gainsmith.reconstruct(events, tuning=tuning, shard=f"{k}/2", out=f"t{k}", **SETUP)
    merged = gainsmith.merge(["t0", "t1"], "merged")
    whole = gainsmith.reconstruct(events, tuning=tuning, **SETUP)
    assert merged and len(whole.hits) > 1000 and np.array_equal(merged.hits, whole.hits)
    assert set(whole.tracks["pass"]) == {"prompt"}


def test_tracks_are_refitted_compared_timed_and_saved_as_root(command):
    events = gainsmith.simulate(1, "events", pileup=10, **SETUP)
    found = gainsmith.reconstruct(events, vertices=True, **SETUP)
    few = pd.DataFrame(found.hits).query("track < 100")
    assert len(gainsmith.fit(events, candidates=few, **SETUP).tracks) == 100

    whole, part = gainsmith.score([found, few], events, out="scores")["scores"]
    assert whole["efficiency"] == found.metrics["efficiency"] > part["efficiency"]
    assert Path("scores/score.html").is_file()

    speed = gainsmith.bench("reconstruct", events, device="cpu", events=1, **SETUP)
    assert speed["tracks"] == len(found.tracks)
    with pytest.raises(gainsmith.SettingError, match="`gain`: does not apply"):
        gainsmith.bench("find", events, gain="exact", **SETUP)

    found.to_root("tracks.root")
    with uproot.open("tracks.root") as file:
        assert np.array_equal(file["tracks/qop"].array(library="np"), found.tracks["qop"])
        assert list(file["tracks/quality"].array(library="np")) == list(found.tracks["quality"])
        assert file["vertices"].num_entries == len(found.vertices) > 0
    with pytest.raises(gainsmith.FileError, match="exists already"):
        found.to_root("tracks.root")


def test_headers_and_recorded_fits_are_those_of_the_commands(command):
    files = gainsmith.headers("ours", **SETUP)
    command(f"headers {FLAGS} --out theirs")
    assert Path("ours/tables.bin") in files
    assert all(f.read_bytes() == Path("theirs", *f.parts[1:]).read_bytes() for f in files)
    assert Path("bare/tables.bin") not in gainsmith.headers("bare")
    with pytest.raises(gainsmith.SettingError, match="both `detector` and `field`"):
        gainsmith.headers("half", detector="silicon")

    dataset = FORMATS / "dataset_v1.safetensors"
    command(f"fit --data {dataset} --out fitted.csv")
    ours, theirs = gainsmith.fit(dataset), pd.read_csv("fitted.csv")
    assert list(ours["status"]) == list(theirs.status) and np.allclose(ours["x4"], theirs.x4)


def test_a_sweep_gives_its_cheapest_model_to_inspect_and_to_time(frame, command, no_compiler):
    steps = {"float_steps": 1500, "qat_steps": 300, "quiet": True}
    grid = {"widths": [8, (16, 8)], "max_rms": 0.05}
    found = gainsmith.sweep(frame, inputs=["a", "b"], targets=["y"], **grid, **steps)
    assert found and len(found.trials) == 2
    theirs = command(f"inspect {found.cheapest.path} --json --quiet")
    assert gainsmith.inspect(found.cheapest) == json.loads(theirs)
    assert gainsmith.bench(found.cheapest, device="cpu")["device"] == "cpu"

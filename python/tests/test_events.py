"""Events in a folder and in frames."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gainsmith

SETUP = {"detector": "silicon", "field": "2T", "quiet": True}


def part(name):
    files = sorted(Path("events").glob(f"*[0-9]-{name}.csv"))
    frames = [pd.read_csv(file) for file in files]
    return pd.concat(frame.assign(event=number) for number, frame in enumerate(frames))


def test_frames_give_the_tracks_and_the_score_that_the_command_gives_for_files(command):
    gainsmith.simulate(3, "events", pileup=10, **SETUP)
    tuning = gainsmith.tune("events", "tuning", selector=False, **SETUP)
    flags = "--detector silicon --field 2T --tuning tuning"
    command(f"reconstruct --data events {flags} --out theirs")

    hits = part("measurements")
    found = gainsmith.reconstruct(hits, tuning=tuning, **SETUP)
    for name in ["tracks.csv", "track_hits.csv"]:
        assert (found.folder / name).read_bytes() == Path("theirs", name).read_bytes()
    assert len(found.hits) == found.tracks["hits"].sum() and set(found.tracks["event"]) == {0, 1, 2}
    stored = gainsmith.reconstruct("events", tuning=tuning, format="parquet", **SETUP)
    assert np.array_equal(stored.tracks["qop"], found.tracks["qop"], equal_nan=True)
    assert np.array_equal(stored.tracks["quality"], found.tracks["quality"])

    names = ["measurements", "measurement-simhit-map", "hits", "particles"]
    score = gainsmith.score(found, {name: part(name) for name in names})
    assert score == gainsmith.score("theirs/track_hits.csv", "events") and score["efficiency"] > 0.8

    folder = found.folder
    del found
    assert not folder.exists()
    with pytest.raises(gainsmith.FileError, match=r"<events>/event0+-measurements.csv: .*`local0`"):
        gainsmith.reconstruct(hits.drop(columns="local0"), tuning=tuning, **SETUP)
    with pytest.raises(gainsmith.SettingError, match="both `detector` and `field`"):
        gainsmith.reconstruct(hits, detector="silicon")


def test_tracks_that_fail_the_self_check_are_false():
    events = gainsmith.simulate(1, "events", pileup=10, **SETUP)
    assert gainsmith.reconstruct(events, **SETUP)
    with pytest.warns(gainsmith.GainsmithWarning, match="wrong sign"):
        assert not gainsmith.reconstruct(events, **SETUP | {"field": "-2T"})


def test_a_forward_spectrometers_tracks_come_with_their_sides():
    events = gainsmith.simulate(20, "events", detector="forward", tracks=(2, 2), quiet=True)
    found = gainsmith.find(events, detector="forward", field="dipole", quiet=True)
    assert set(found.hits["side"]) == {-1, 1} and 20 < len(found.tracks) <= 42
    assert gainsmith.score(found, events, detector="forward")["efficiency"] > 0.9


def test_a_tuning_with_only_the_triplets_network_names_that(tmp_path):
    stored = Path(__file__).parents[2] / "tests/formats/selector_v1/triplets.safetensors"
    shutil.copy(stored, tmp_path)
    assert Path(gainsmith.Tuning(tmp_path, True, True).selector).name == stored.name

"""Events and tracks in ColliderML's layout, as pyarrow writes them."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import gainsmith

SAMPLE = Path(__file__).parents[2] / "samples/events"
SETUP = {"detector": SAMPLE / "detectors.csv.gz", "field": "2T", "quiet": True}
PARTS = [f"particle_id_{part}" for part in ("pv", "sv", "part", "gen", "subpart")]


def part(name):
    return pd.read_csv(SAMPLE / f"event000000000-{name}.csv.gz")


def write(name, frame, events=(5, 0, 2)):
    """The same lists for each event: two in one file, each in its own row group, and one apart."""
    Path(name).mkdir(parents=True)
    lists = {key: list(frame[key]) for key in frame}
    for number, own in enumerate([events[:2], events[2:]]):
        table = pa.Table.from_pylist([{"event_id": event, **lists} for event in own])
        pq.write_table(table, f"{name}/{number}.parquet", row_group_size=1)


@pytest.fixture
def resolutions():
    """Writes the sample event as `events`, and gives a config with its resolutions."""
    hits, particles, links = part("measurements"), part("particles"), part("measurement-simhit-map")
    owners = pd.MultiIndex.from_frame(particles[PARTS]).get_indexer(
        pd.MultiIndex.from_frame(part("hits")[PARTS])
    )
    hit_ids = links.drop_duplicates("measurement_id").set_index("measurement_id").hit_id
    modules = pd.read_csv(SETUP["detector"]).set_index("geometry_id").loc[hits.geometry_id]
    modules = modules.reset_index()
    table = modules[["volume_id", "layer_id"]].assign(surface_id=modules.module_id)
    for x in "xyz":
        along = modules[f"rot_{x}u"] * hits.local0 + modules[f"rot_{x}v"] * hits.local1
        table[x] = modules[f"c{x}"] + along
    write("events/tracker_hits", table.assign(particle_id=owners[hit_ids[hits.measurement_id]]))
    listed = particles[["vx", "vy", "vz", "px", "py", "pz"]]
    listed = listed.assign(particle_id=particles.index, charge=particles.q, mass=particles.m)
    write("events/particles", listed)
    sigmas = np.sqrt(hits.groupby(modules.volume_id)[["var_local0", "var_local1"]].median())
    stated = {
        f"volume{volume}": {f"loc{k}": sigma for k, sigma in enumerate(row) if sigma > 0}
        for volume, row in sigmas.iterrows()
    }
    return {"generate": {"resolutions": stated}}


def test_events_and_tracks_of_lists_score_as_those_of_files_do(resolutions):
    expected = gainsmith.reconstruct(SAMPLE, **SETUP).metrics
    found = gainsmith.reconstruct("events", config=resolutions, **SETUP)
    assert found and set(found.tracks["event"]) == {0, 2, 5}
    assert found.metrics["particles"] == 3 * expected["particles"]
    assert abs(found.metrics["efficiency"] - expected["efficiency"]) < 0.01

    first = pd.DataFrame(found.hits).query("event == 0").groupby("track").measurement_id.agg(list)
    write("tracks", pd.DataFrame({"hit_ids": [[], *first]}))
    assert gainsmith.score("tracks", "events") == gainsmith.score(found, "events")
    assert gainsmith.score("tracks/1.parquet", "events")["tracks"] == len(first)


def test_tracks_are_written_in_the_layout(resolutions):
    found = gainsmith.reconstruct("events", config=resolutions, colliderml=True, **SETUP)
    file = found.folder / "colliderml_tracks.parquet"
    assert gainsmith.score(file, "events") == gainsmith.score(found, "events")
    rows = pq.read_table(file).to_pylist()
    assert [row["event_id"] for row in rows] == [0, 2, 5]
    tracks = found.tracks[found.tracks["event"] == 2]
    for name, column in [("d0", "d0"), ("theta", "theta"), ("qop", "qop"), ("track_id", "track")]:
        assert rows[1][name] == tracks[column].tolist()
    owners = np.array(pq.read_table("events/tracker_hits/1.parquet")["particle_id"][0].as_py())
    for particle, hits in zip(rows[1]["majority_particle_id"], rows[1]["hit_ids"], strict=True):
        assert particle == pd.Series(owners[hits]).mode()[0]


def test_merged_clusters_count_once_and_hits_without_a_measurement_never(resolutions):
    clean = gainsmith.reconstruct("events", config=resolutions, **SETUP)
    expected = gainsmith.score(clean, "events")
    hits = pd.DataFrame(pq.read_table("events/tracker_hits/1.parquet").to_pylist()[0])
    hits = hits.drop(columns="event_id")
    shutil.rmtree("events/tracker_hits")
    write("events/tracker_hits", pd.concat([hits, hits, hits.assign(x=np.nan, y=np.nan, z=np.nan)]))
    found = gainsmith.reconstruct("events", config=resolutions, **SETUP)
    assert pd.DataFrame(found.hits).equals(pd.DataFrame(clean.hits))
    assert gainsmith.score(found, "events") == expected

    tracks = pd.DataFrame(found.hits).query("event == 0").groupby("track").measurement_id.agg(list)
    repeated = [[own[0], *(hit + len(hits) for hit in own)] for own in tracks]
    write("tracks", pd.DataFrame({"hit_ids": repeated}))
    assert gainsmith.score("tracks", "events") == expected


def test_faults_are_named(resolutions):
    def refused(cause, **keywords):
        with pytest.raises(gainsmith.Error, match=cause):
            gainsmith.reconstruct("events", **keywords, **SETUP)

    refused("the resolution of `volume[0-9]+` is not stated")
    file = Path("events/tracker_hits/1.parquet")
    whole, (row,) = file.read_bytes(), pq.read_table(file).to_pylist()
    for changes, cause in [
        ({"y": row["y"][1:]}, "`x` and `y` differ in length"),
        ({"y": 1.0}, "where a list is needed"),
        ({"y": [np.nan, *row["y"][1:]]}, "`y`: expected a finite number"),
        (dict.fromkeys("xyz", [np.nan] * len(row["x"])), "no hit of this event was digitised"),
        ({"event_id": 5}, "5 stands in an earlier row too"),
    ]:
        pq.write_table(pa.Table.from_pylist([row | changes]), file)
        refused(cause, config=resolutions)
    file.write_bytes(whole[:-100])
    refused("1.parquet: this Parquet file is cut short", config=resolutions)

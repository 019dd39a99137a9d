"""The jobs on whole events."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow
import uproot

import gainsmith

from .job import (
    THREADS,
    Job,
    Reference,
    clear,
    make,
    own_cpu_time,
    read,
    reading,
    run,
    timed,
    write,
    writing,
)

FLAGS = "--detector silicon --field 2T"
SETUP: dict[str, Any] = {"detector": "silicon", "field": "2T", "quiet": True}


def core(command: str, events: int) -> Reference:
    """A job reports this time for an event on one thread, or for a lone event on all."""

    def measure() -> float:
        clear()
        run(command)
        each = float(json.loads(Path("out/metrics.json").read_text())["ms_per_event"])
        return each / 1e3 * events / (THREADS if events >= 2 * THREADS else 1)

    return Reference("its stages", measure)


def write_other_layouts() -> None:
    """Writes the events as Parquet, and without truth."""
    for folder in ["parquet", "bare"]:
        Path(folder).mkdir()
    for path in Path("events").glob("event*.csv"):
        write(read(path), f"parquet/{path.stem}.parquet")
        if path.stem.endswith("measurements"):
            shutil.copy(path, "bare")


def colliderml_tables(number: int) -> dict[str, pd.DataFrame]:
    parts = ["measurements", "measurement-simhit-map", "hits", "particles"]
    hits, links, true_hits, particles = (
        pd.read_csv(f"events/event{number:09}-{part}.csv") for part in parts
    )
    keys = [name for name in particles if name.startswith("particle_id")]
    particles["id"] = particles.index + 1
    owners = true_hits.merge(particles[[*keys, "id"]], how="left")["id"].fillna(0).astype(int)
    owners = pd.Series(owners.to_numpy()[links["hit_id"]], links["measurement_id"])
    ids = hits["geometry_id"].to_numpy()
    points = hits[["global_x", "global_y", "global_z"]].set_axis(list("xyz"), axis=1).astype("f4")
    return {
        "tracker_hits": points.assign(
            volume_id=ids >> 56,
            layer_id=ids >> 36 & 0xFFF,
            surface_id=ids >> 8 & 0xFFFFF,
            particle_id=owners.reindex(hits["measurement_id"], fill_value=0).to_numpy(),
        ),
        "particles": particles.drop(columns=keys).rename(
            columns={"id": "particle_id", "q": "charge", "m": "mass"}
        ),
    }


def write_colliderml(count: int) -> None:
    events = list(map(colliderml_tables, range(count)))
    for name in events[0]:
        lists = {key: [event[name][key].to_numpy() for event in events] for key in events[0][name]}
        Path("colliderml", name).mkdir(parents=True)
        write(pyarrow.table({"event_id": range(count), **lists}), f"colliderml/{name}/0.parquet")


def chain(job: str, folder: str, size: str, count: int, tuning: str | None = "tuning") -> Job:
    command = f"{job} --data {folder} {FLAGS} --out out" + (f" --tuning {tuning}" if tuning else "")
    reference = (
        core(command, count)
        + reading(f"{folder}/event*", f"{folder}/*/*.parquet")
        + writing(command, "out/*.csv")
    )
    function = getattr(gainsmith, job)
    return Job(
        job, size, command, lambda: function(folder, tuning=tuning, out="out", **SETUP), reference
    )


def copy_and_hash(shards: list[str]) -> None:
    for name in ["tracks.csv", "track_hits.csv"]:
        parts = [Path(shard, name).read_bytes() for shard in shards]
        Path(f"out_{name}").write_bytes(b"".join(parts))
        for part in [*parts, *parts]:
            hashlib.sha256(part)


def on_tracks(size: str, count: int) -> Iterator[Job]:
    whole = f"reconstruct --data events {FLAGS} --tuning tuning"
    make("found", whole)
    hits, truth = "found/track_hits.csv", reading("events/event*", "found/track_hits.csv")
    yield Job(
        "score",
        size,
        f"score {hits} --data events",
        lambda: gainsmith.score(hits, "events", quiet=True),
        truth,
    )
    three = reading("events/event*", *[hits] * 3)
    yield Job(
        "score, three files",
        size,
        f"score {hits} {hits} {hits} --data events",
        lambda: gainsmith.score([hits] * 3, "events", quiet=True),
        three,
    )
    fit = f"fit --candidates {hits} --data events {FLAGS} --tuning tuning --out out"
    yield Job(
        "fit, candidates",
        size,
        fit,
        lambda: gainsmith.fit("events", candidates=hits, tuning="tuning", out="out", **SETUP),
        core(fit, count) + truth + writing(fit, "out/*.csv"),
    )

    shards = [f"shard{k}" for k in range(min(count, 4))]
    for k, shard in enumerate(shards):
        make(shard, f"{whole} --shard {k}/{len(shards)}")
    yield Job(
        "merge",
        size,
        f"merge {' '.join(shards)} --out out",
        lambda: gainsmith.merge(shards, "out", quiet=True),
        timed("copying, and hashing both sides", lambda: copy_and_hash(shards)),
    )

    found = gainsmith.merge(shards, "merged", quiet=True)
    assert isinstance(found, gainsmith.Tracks)

    def arrays() -> object:
        vars(found).pop("tracks", None), vars(found).pop("hits", None)
        return found.tracks, found.hits

    files = ["merged/tracks.csv", "merged/track_hits.csv"]
    yield Job(
        "Tracks.tracks and .hits",
        size,
        None,
        arrays,
        timed("pandas", lambda: list(map(pd.read_csv, files))),
    )
    frames = [pd.read_csv(file).select_dtypes("number") for file in files]

    def in_uproot() -> None:
        with uproot.create("out.root") as file:
            for number, frame in enumerate(frames):
                columns = {name: np.asarray(frame[name]) for name in frame}
                file.mktree(
                    f"tree{number}", {name: all.dtype for name, all in columns.items()}
                ).extend(columns)

    yield Job(
        "Tracks.to_root", size, None, lambda: found.to_root("out.root"), timed("uproot", in_uproot)
    )


def jobs(is_large: bool) -> Iterator[Job]:
    count, pileup = (24, 200) if is_large else (1, 20)
    size = f"{count} at pile-up {pileup}"
    simulate = f"simulate {FLAGS} --count {count} --pileup {pileup} --seed 31"
    make("events", simulate)
    make("seen", f"simulate {FLAGS} --count 3 --pileup {pileup} --seed 32")
    make("tuning", f"tune --data seen {FLAGS}")
    if not Path("bare").exists():
        write_other_layouts()
    if not Path("colliderml").exists():
        write_colliderml(count)
    simulate += " --out out"
    yield Job(
        "simulate",
        size,
        simulate,
        lambda: gainsmith.simulate(count, "out", pileup=pileup, seed=31, **SETUP),
        own_cpu_time(simulate) + writing(simulate, "out/*.csv"),
    )
    tune = f"tune --data events {FLAGS} --out out"
    yield Job(
        "tune", size, tune, lambda: gainsmith.tune("events", "out", **SETUP), own_cpu_time(tune)
    )
    yield chain("find", "events", f"{size}, csv", count)
    yield chain("reconstruct", "events", f"{size}, csv", count)
    yield chain("reconstruct", "parquet", f"{size}, parquet", count)
    yield chain("reconstruct", "colliderml", f"{size}, ColliderML", count)
    yield chain("reconstruct", "bare", f"{size}, no truth", count)
    yield chain("reconstruct", "events", f"{size}, no tuning", count, None)

    whole = f"reconstruct --data bare {FLAGS} --tuning tuning --out out"
    frames = [pd.read_csv(path) for path in sorted(Path("bare").iterdir())]
    yield Job(
        "reconstruct",
        f"{size}, frames",
        None,
        lambda: gainsmith.reconstruct(frames, tuning="tuning", **SETUP),
        core(whole, count) + writing(whole, "out/*.csv"),
    )
    once = core(whole, count) + reading("events/event*")
    table = f"candidates --place tracks --data events {FLAGS} --tuning tuning --out out.parquet"
    yield Job(
        "candidates",
        size,
        table,
        lambda: gainsmith.candidates("events", "tracks", "out.parquet", tuning="tuning", **SETUP),
        once + writing(table, "out.parquet"),
    )
    model = "tuning/triplets.safetensors"
    if Path(model).exists():
        twice = Reference("its stages twice", lambda: 2 * core(whole, count).seconds()) + reading(
            "events/event*"
        )
        yield Job(
            "gate, in the chain",
            size,
            f"gate {model} --data events {FLAGS} --tuning tuning",
            lambda: gainsmith.gate(model, "events", tuning="tuning", **SETUP),
            twice,
        )
    headers = f"headers {FLAGS} --tuning tuning --out out"
    yield Job(
        "headers",
        "a tuning",
        headers,
        lambda: gainsmith.headers("out", tuning="tuning", **SETUP),
        own_cpu_time(headers),
    )
    yield from on_tracks(size, count)

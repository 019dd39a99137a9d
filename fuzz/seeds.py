"""Writes a folder of small, valid first inputs for each reader."""

import csv
import gzip
import io
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import onnx
import pyarrow
import pyarrow.parquet
from safetensors.numpy import save

ROOT = Path(__file__).resolve().parents[1]
FAULTS = "tests/faults/inputs"


def head(name: str, lines: int) -> bytes:
    text = gzip.decompress((ROOT / "samples/acts" / name).read_bytes())
    return b"".join(text.splitlines(keepends=True)[:lines])


def files(pattern: str) -> list[bytes]:
    return [path.read_bytes() for path in ROOT.glob(pattern)]


def arrays() -> list[bytes]:
    rows, buffers = np.arange(1.0, 13.0).reshape(4, 3), [io.BytesIO() for _ in range(4)]
    np.save(buffers[0], np.asfortranarray(rows.astype(">f2")))
    np.save(
        buffers[1], np.ones(4, dtype=[("a", "i4"), ("s", "S3"), ("y", "f4", (2,)), ("z", "u1")])
    )
    np.savez(buffers[2], a=rows, y=rows[:, 0])
    np.savez_compressed(buffers[3], a=rows)
    return [*(buffer.getvalue() for buffer in buffers), save({"a": rows, "y": np.arange(4)})]


def networks() -> list[bytes]:
    with tempfile.TemporaryDirectory() as name:
        subprocess.run([sys.executable, ROOT / "tests/python/write_files.py"], cwd=name, check=True)
        paths = [*Path(name).glob("*.pt*"), *ROOT.glob(f"{FAULTS}/*/*.pt")]
        roots = [next(zipfile.Path(path).iterdir()) for path in filter(zipfile.is_zipfile, paths)]
        pickles = [(root / "data.pkl").read_bytes() for root in roots]
        return [*pickles, (Path(name) / "named.safetensors").read_bytes()]


def parquet() -> list[bytes]:
    with tempfile.TemporaryDirectory() as name:
        script = ROOT / "tests/python/write_parquet.py"
        subprocess.run([sys.executable, script], cwd=name, check=True)
        written = [path.read_bytes() for path in Path(name).rglob("*.parquet")]
    return [*(file for file in written if len(file) < 20_000), *files("tests/parquet/*.parquet")]


def colliderml() -> list[bytes]:
    """A file with every column of the hits, the particles and the tracks."""
    real = dict.fromkeys(["x", "y", "z", "vx", "vy", "vz", "px", "py", "pz", "mass"], (30.0, 1.0))
    whole = dict.fromkeys(["particle_id", "charge", "layer_id", "surface_id"], (2, 4))
    row = {**real, **whole, "volume_id": [8, 8], "hit_ids": [[0, 1], []]}
    buffer = io.BytesIO()
    table = pyarrow.Table.from_pylist([{"event_id": event, **row} for event in (1, 0)])
    pyarrow.parquet.write_table(table, buffer, compression="none", store_schema=False)
    return [buffer.getvalue()]


def events() -> dict[str, list[bytes]]:
    """One particle's hits in both layouts, and some cells. A form feed parts the files."""

    def part(name: str) -> list[bytes]:
        path = ROOT / f"tests/events/cells/event000000000-{name}.csv.gz"
        return gzip.decompress(path.read_bytes()).splitlines(keepends=True)

    hits, measurements = part("hits"), part("measurements")
    rows = [row for row, line in enumerate(hits[1:]) if line.startswith(b"1,0,1,0,0,")]
    links = [[int(n) for n in line.split(b",")] for line in part("measurement-simhit-map")[1:]]
    ids = [hit for hit, row in links if row in rows]
    acts = [
        [measurements[0], *(measurements[1 + hit] for hit in ids)],
        [b"measurement_id,hit_id\n", *(b"%d,%d\n" % (hit, row) for row, hit in enumerate(ids))],
        [hits[0], *(hits[1 + row] for row in rows)],
        part("particles")[:3],
        [b"event,track,measurement_id\n", *(b"0,1,%d\n" % hit for hit in ids)],
        [b"event,z\n0,0.1\n0,-3\n"],
    ]
    detector = gzip.decompress((ROOT / "samples/events/detectors.csv.gz").read_bytes()).decode()
    modules = {row["geometry_id"]: row for row in csv.DictReader(detector.splitlines())}
    crossed = [modules[measurements[1 + hit].split(b",")[1].decode()] for hit in ids]
    place = "{cx},{cy},{cz},{volume_id},{layer_id},{module_id}\n"
    points = [
        f"{hit},{place.format(**row)}".encode() for hit, row in zip(ids, crossed, strict=True)
    ]
    trackml = [
        [b"hit_id,x,y,z,volume_id,layer_id,module_id\n", *points],
        [b"hit_id,particle_id,weight\n", *(b"%d,7,0.1\n" % hit for hit in ids)],
        [b"particle_id,vx,vy,vz,px,py,pz,q,nhits\n7,0,0,1,2,1,3,-1,9\n"],
        acts[-2],
    ]
    cells = [part("cells")[:60], measurements[:40]]
    layouts = {"acts": [acts], "trackml": [trackml], "cells": [cells, cells[:1]]}
    return {
        reader: [b"\f".join(map(b"".join, parts)) for parts in inputs]
        for reader, inputs in layouts.items()
    }


def graphs() -> list[bytes]:
    """The ONNX files of the tests, from both of PyTorch's exporters and from scikit-learn."""
    with tempfile.TemporaryDirectory() as folder:
        script = ROOT / "tests/python/write_networks.py"
        subprocess.run([sys.executable, script], cwd=folder, check=True)
        return [onnx.load(file).SerializeToString() for file in sorted(Path(folder).glob("*.onnx"))]


def forests() -> list[bytes]:
    with tempfile.TemporaryDirectory() as folder:
        script = ROOT / "tests/python/write_forests.py"
        subprocess.run([sys.executable, script], cwd=folder, check=True)
        return [file.read_bytes() for file in Path(folder).glob("*/*gb*.[jt]*")]


def main() -> None:
    table = 'Title\n# note\na;"b c";y\nmm;T;1\n1,5;2D-1;3\r\n4;5;6\n'
    cube = [f"{x} {y} {z} 0 0.1 2\n" for x in (-2e3, 2e3) for y in (-2e3, 2e3) for z in (-4e3, 4e3)]
    seeds = {
        "table": [
            table.encode(),
            table.encode("utf-16"),
            gzip.compress(b"1 2 3\n4 5 6\n"),
            *files(f"{FAULTS}/ordinary-text-refused/*"),
            *files(f"{FAULTS}/thousands-separators/*"),
        ],
        "arrays": arrays(),
        "parquet": parquet(),
        "log": [head("updates.csv.gz", 3), head("states_material.csv.gz", 4)],
        "dataset": files("tests/formats/dataset_*.safetensors"),
        "model": files("tests/formats/[cgrt]*.safetensors"),
        "checkpoint": files("train/formats/*.safetensors"),
        "field": [
            *files(f"{FAULTS}/field-map-opera/map.table"),
            b"% r [cm], z [m], Bz [kG], Br [G]\n0 0 2 0\n9 0 2 1\n0 1 2 0\n9 1 1 0\n",
            b"r z Br Bz\n0 -4e3 0 2\n2e3 -4e3 1 2\n0 4e3 0 2\n2e3 4e3 0 1\n",
            "".join(cube).encode(),
        ],
        "detector": [
            *files("tracking/physics/detectors/*.toml"),
            *(file[:3000] for file in files(f"{FAULTS}/detectors-*/*.csv")),
            head("detectors.csv.gz", 12),
            b'{"surfaces": [{"geo_id": {"volume": 8, "sensitive": 5}, "transform": {},'
            b' "bounds": {"type": "RectangleBounds", "values": [-8, -36, 8, 36]},'
            b' "material": {"data": [[{"material": [95], "thickness": 0.5}]]}}]}',
        ],
        "pytorch": networks(),
        "onnx": [*graphs(), *files("tests/graphs/models/*.onnx")],
        "forest": forests(),
        **events(),
        "colliderml": colliderml(),
        "modules": [
            b"geometry_id,status\n576460889742380289,noisy\n",
            b"volume_id,layer_id,module_id,status\n8,2,5,dead\n8,4,,Dead\n",
        ],
        "tuning": [
            *files("tests/formats/tuning_*.toml"),
            b'version = 1\n[material.layers]\n"8.2" = 0.1\n',
        ],
    }
    for reader, inputs in seeds.items():
        folder = Path(sys.argv[1], reader)
        folder.mkdir(parents=True)
        for index, contents in enumerate(inputs):
            (folder / str(index)).write_bytes(contents)


if __name__ == "__main__":
    main()

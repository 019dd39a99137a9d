"""Writes the repository's samples as pandas and pyarrow save them, into the current folder."""

import datetime
import decimal
import gzip
import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

ROOT = Path(__file__).resolve().parents[2]


def spellings(frame):
    """Writes the rows of `table.csv` in many ways."""
    table, folder = pa.Table.from_pandas(frame), Path("same")
    folder.mkdir()
    for codec in ["snappy", "zstd", "gzip", "lz4", None]:
        frame.to_parquet(folder / f"{codec}.parquet", compression=codec)
    frame.set_axis(frame.index[::-1].astype(str)).to_parquet(folder / "index.parquet")
    frame.set_index(["b", "a"]).to_parquet(folder / "named_index.parquet")
    frame.astype({"a": "category", "b": "Float64"}).to_parquet(folder / "extensions.parquet")
    frame.map(repr).to_parquet(folder / "strings.parquet")
    frame.map(lambda x: decimal.Decimal(f"{x:.5f}")).to_parquet(folder / "decimals.parquet")
    extras = {"hits": [[1, 2]] * len(frame), "day": datetime.date(2025, 1, 1), "note": None}
    frame.assign(**extras).to_parquet(folder / "extras.parquet")
    pq.write_table(table, folder / "one_row_groups.parquet", row_group_size=1)
    pq.write_table(table, folder / "old.parquet", version="1.0", use_dictionary=False)
    pq.write_table(
        table,
        folder / "new.parquet",
        data_page_version="2.0",
        use_dictionary=False,
        use_byte_stream_split=True,
        write_page_index=True,
        write_page_checksum=True,
        max_rows_per_page=7,
    )
    with pq.ParquetWriter(folder / "empty_groups.parquet", table.schema) as writer:
        for part in [table[:0], table[:50], table[:0], table[50:], table[:0]]:
            writer.write_table(part)


def types():
    """Writes the same whole numbers in each type, and in CSV."""
    frame = pd.DataFrame({"a": np.arange(40) % 2, "b": np.arange(40) % 3, "c": np.arange(1, 41)})
    frame.to_csv("whole.csv", index=False)
    Path("whole").mkdir()
    for kind in ["int8", "uint8", "int16", "uint32", "uint64", "float16", "float32", "Int32"]:
        frame.astype(kind).astype({"a": bool}).to_parquet(f"whole/{kind}.parquet")
    counted = frame[["a", "b"]].set_axis(pd.RangeIndex(1, 41, name="c"))
    counted.to_parquet("whole/counted_index.parquet")
    assert "c" not in pq.read_schema("whole/counted_index.parquet").names


def faults(frame):
    frame.assign(b=frame.b.mask(frame.index.isin([7, 90]))).to_parquet("nulls.parquet")
    frame.assign(b=[[0.5]] * len(frame)).to_parquet("list.parquet")
    frame.assign(b=pd.Timestamp("2025-01-01")).to_parquet("date.parquet")
    frame.assign(b="high").to_parquet("words.parquet")
    frame[:0].to_parquet("empty.parquet")
    frame.to_parquet("brotli.parquet", compression="brotli")
    frame.to_feather("feather.parquet")
    frame.to_pickle("pickle.parquet")
    frame.to_csv("table.csv.xz")
    frame.to_parquet("flipped.parquet", compression=None, write_page_checksum=True)
    contents = bytearray(Path("flipped.parquet").read_bytes())
    contents[100] ^= 1
    Path("flipped.parquet").write_bytes(contents)
    # In Thrift, the header of the first dictionary then counts 8,191 values.
    swollen = re.sub(rb"(?s)\x4c\x15..", b"\x4c\x15\xfe\x7f", frame.to_parquet(), count=1)
    Path("swollen.parquet").write_bytes(swollen)


def physics():
    samples = ROOT / "samples"
    pd.read_csv(samples / "acts/states_material.csv.gz").to_parquet(
        "states.parquet", row_group_size=100
    )
    updates = pd.read_csv(samples / "acts/updates.csv.gz", names=[str(k) for k in range(70)])
    assert updates["69"].isna().any()
    updates.to_parquet("updates.parquet")
    pd.read_csv(samples / "events/detectors.csv.gz").to_parquet("detectors.parquet")
    field = np.loadtxt(samples / "acts/solenoid_rz.txt")
    pd.DataFrame(field, columns=["r", "z", "Br", "Bz"]).iloc[:, ::-1].to_parquet("field.parquet")
    Path("events").mkdir()
    for path in (ROOT / "tests/events/cells").glob("*.csv.gz"):
        text = gzip.decompress(path.read_bytes())
        if "measurements" in path.name:  # Its third cell is a raw byte.
            text = re.sub(rb"(?ms)^(\d+,\d+,).,", rb"\g<1>0,", text)
        frame = pd.read_csv(io.BytesIO(text))
        frame = frame.set_index("measurement_id") if "measurements" in path.name else frame
        frame.to_parquet(Path("events", path.name.replace("csv.gz", "parquet")))


rows = pd.read_csv(ROOT / "tests/formats/table_v1_rows.csv")
rows.to_csv("table.csv", index=False)
spellings(rows)
types()
faults(rows)
physics()

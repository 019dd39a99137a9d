"""Gates ever more rows of Parquet, and prints the peak memory and the time of each gate.

It needs pyarrow, GNU time, and `gainsmith` on the PATH.
"""

import json
import subprocess
import tempfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

COLUMNS = {"table": "--targets y", "classifier": "--label real"}
# The rows of a file, and those of each of its row groups.
SIZES = [(10**6, 2**20), (10**7, 2**20), (3 * 10**7, 2**20), (10**7, 10**7)]


def write(path: str, rows: int, group: int) -> None:
    random = np.random.default_rng(rows)
    a, b, c = random.uniform(-1, 1, (3, rows)).astype(np.float32)
    y = np.sin(2 * a) * b + c * c
    table = pa.table({"a": a, "b": b, "c": c, "y": y, "real": y > random.normal(0.3, 0.1, rows)})
    pq.write_table(table, path, row_group_size=group, compression="zstd")


def main(folder: str) -> None:
    def run(line: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(line.split(), cwd=folder, capture_output=True, text=True, check=True)

    write(f"{folder}/rows.parquet", 50_000, 2**20)
    for kind, columns in COLUMNS.items():
        steps = "--float-steps 3000 --qat-steps 500"
        run(f"gainsmith train --data rows.parquet --inputs a,b,c {columns} {steps} --out {kind}")
    print("model rows rows_in_a_group judged peak_MB seconds")
    for rows, group in SIZES:
        write(f"{folder}/rows.parquet", rows, group)
        for kind in COLUMNS:
            gate = f"gainsmith --quiet gate {kind}/model.safetensors --data rows.parquet --json"
            done = run(f"time --format %M,%e {gate}")
            kilobytes, seconds = done.stderr.splitlines()[-1].split(",")
            judged = json.loads(done.stdout)["rows"]
            print(kind, rows, group, judged, round(int(kilobytes) / 1e3), seconds, flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(name)

"""A job of the benchmark, and the parts from which its reference is made."""

import os
import resource
import shutil
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow.csv
import pyarrow.parquet

THREADS = len(os.sched_getaffinity(0))
#: A job is run up to five times, but not again once it has taken so many seconds in all.
ENOUGH = 3


@dataclass
class Reference:
    name: str
    seconds: Callable[[], float]

    def __add__(self, other: "Reference") -> "Reference":
        return Reference(f"{self.name}, {other.name}", lambda: self.seconds() + other.seconds())


@dataclass
class Job:
    """Whatever it writes must be `out`, or begin so."""

    name: str
    input: str
    command: str | None
    function: Callable[[], object] | None
    reference: Reference


def run(words: str) -> str:
    """Runs a command, whose check may fail, and gives what it prints."""
    done = subprocess.run(["gainsmith", "--quiet", *words.split()], capture_output=True, text=True)
    if done.returncode > 1:
        raise RuntimeError(f"{words}: {done.stderr}")
    return done.stdout


def make(path: str, words: str) -> None:
    """Writes an input by a command, unless it was kept."""
    if not Path(path).exists():
        run(f"{words} --out {path}")


def clear() -> None:
    for old in Path().glob("out*"):
        shutil.rmtree(old) if old.is_dir() else old.unlink()


def seconds(work: Callable[[], object]) -> float:
    """The least time of a few runs, each without the outputs of the one before."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < ENOUGH:
        clear()
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def timed(name: str, work: Callable[[], object]) -> Reference:
    return Reference(name, lambda: seconds(work))


def read(path: str | Path) -> Any:
    is_parquet = Path(path).suffix == ".parquet"
    return (pyarrow.parquet.read_table if is_parquet else pyarrow.csv.read_csv)(path)


def write(table: Any, path: str) -> None:
    """Writes a table and syncs it, as gainsmith does."""
    with open(path, "wb") as file:
        is_parquet = path.endswith(".parquet")
        (pyarrow.parquet.write_table if is_parquet else pyarrow.csv.write_csv)(table, file)
        os.fsync(file)


def reading(*patterns: str) -> Reference:
    paths = [path for pattern in patterns for path in sorted(Path().glob(pattern))]
    return timed("reading", lambda: sum(len(read(path)) for path in paths))


def writing(command: str, pattern: str) -> Reference:
    """pyarrow's time for the tables that a command writes."""

    def measure() -> float:
        clear()
        run(command)
        tables = [(read(path), path.suffix) for path in Path().glob(pattern)]

        def work() -> None:
            for number, (table, ending) in enumerate(tables):
                write(table, f"out{number}{ending}")

        return seconds(work)

    return Reference("writing", measure)


def own_cpu_time(command: str) -> Reference:
    """For a job that has no peer and is all core. It shows only whether the job waits."""

    def measure() -> float:
        spent = []

        def work() -> None:
            before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
            run(command)
            spent.append(resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before)

        seconds(work)
        return min(spent) / THREADS

    return Reference("its user time over the threads", measure)

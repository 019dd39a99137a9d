"""Times every command and every Python function, on small and on large inputs.

python -m benches.everything [--keep DIR] [WORD…]

Beside each stands a reference: a peer that does the same work in this process, or else the job's
own core with pyarrow's time for its files. Words choose the jobs whose names have one of them. It
needs `gainsmith` on the PATH, the gainsmith package, and the packages of `.ci/requirements.txt`.
"""

import argparse
import os
import tempfile
import warnings
from functools import partial
from pathlib import Path

from . import events, tables
from .job import run, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the inputs for later runs")
    parser.add_argument("words", nargs="*")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    print(
        "| job | input | command, ms | function, ms | reference, ms | the reference | worst ratio |"
    )
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for part in [tables, events]:
            for size in ["small", "large"]:
                folder = (arguments.keep or Path(scratch)).resolve() / f"{part.__name__}.{size}"
                folder.mkdir(parents=True, exist_ok=True)
                os.chdir(folder)
                for job in part.jobs(size == "large"):
                    if arguments.words and not any(word in job.name for word in arguments.words):
                        continue
                    command = seconds(partial(run, job.command)) if job.command else None
                    times = [command, job.function and seconds(job.function)]
                    reference = job.reference.seconds()
                    cells = [f"{1e3 * time:,.0f}" if time else "" for time in [*times, reference]]
                    ratio = max(filter(None, times)) / reference
                    row = [job.name, job.input, *cells, job.reference.name, f"{ratio:.1f}"]
                    print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()

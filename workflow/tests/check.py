"""Usage: check.py [FLAGS OF SNAKEMAKE]. Runs the workflow in an empty folder, and kills some jobs.

It fails unless the results are those of one machine, only the killed jobs are done again, the
gates can fail, and a changed file is noticed. `gainsmith` and `snakemake` must be on the PATH.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

WORKFLOW = Path(__file__).resolve().parents[1]
SETUP = "--detector silicon --field 2T"
SIMULATE = "--count 5 --pileup 5 --seed 3"
RECONSTRUCT = "--format parquet"
SWEEP = "--encoding compact --tracks 2000 --float-steps 500 --qat-steps 500 --widths 4,8,12"
# They depend on the machine, or name a folder.
LOCAL_KEYS = ("ms_per_event", "stage_ms", "device_name", "data")


def config(min_efficiency: float = 0.9, gate: str = "") -> dict[str, Any]:
    limits = {"min_efficiency": min_efficiency, "max_fake_rate": 0.05}
    return {
        "gainsmith": str(WORKFLOW / "tests/mortal.sh"),
        "apparatus": SETUP,
        "simulate": {"shards": 2, "flags": SIMULATE},
        "reconstruct": {"shards": 2, "flags": RECONSTRUCT, "gate": limits},
        "sweep": {"shards": 2, "flags": SWEEP, "gate": f"--data unseen.safetensors {gate}"},
    }


def expect(claim: str, found: object, wanted: object) -> None:
    if found != wanted:
        sys.exit(f"FAILED: {claim}: found {found}, and not {wanted}")
    print(f"ok: {claim}", flush=True)


def snakemake(folder: Path, settings: dict[str, Any], *flags: str, passes: bool) -> Counter[str]:
    """Runs Snakemake, and counts how often it started each of gainsmith's jobs."""
    (folder / "config.json").write_text(json.dumps(settings))
    (folder / "calls").write_text("")
    files = ["--snakefile", str(WORKFLOW / "Snakefile"), "--configfile", "config.json"]
    command = ["snakemake", *files, *flags, *(sys.argv[1:] or ["--cores", "2"])]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if (done.returncode == 0) != passes:
        sys.exit(f"FAILED: Snakemake's status is {done.returncode}:\n{done.stderr}")
    return Counter((folder / "calls").read_text().split())


def doom(folder: Path, job: str, deaths: int) -> None:
    (folder / "doom" / job).mkdir(parents=True)
    for death in range(deaths):
        (folder / "doom" / job / str(death)).touch()


def contents(folder: Path) -> dict[str, object]:
    """Every file's bytes, but of a reconstruction's figures only those that are not its times."""
    paths = (path for path in folder.rglob("[!.]*") if path.is_file())
    found: dict[str, object] = {str(path.relative_to(folder)): path.read_bytes() for path in paths}
    if folder.name == "tracks":
        metrics = json.loads((folder / "metrics.json").read_text())
        found["metrics.json"] = {key: metrics[key] for key in metrics if key not in LOCAL_KEYS}
        del found["report.html"]
    return found


def main(folder: Path) -> None:
    for line in [
        "generate --tracks 1000 --seed 77 --out unseen.safetensors",
        f"simulate {SETUP} {SIMULATE} --out alone/events",
        f"reconstruct --data alone/events {SETUP} {RECONSTRUCT} --out alone/tracks",
        f"sweep {SWEEP} --out alone/sweep",
    ]:
        subprocess.run(["gainsmith", "--quiet", *line.split()], cwd=folder, check=True)

    doom(folder, "simulate-0-of-2", deaths=1)
    doom(folder, "sweep-0-of-2", deaths=1)
    doom(folder, "reconstruct-1-of-2", deaths=2)
    twice = ["simulate-0-of-2", "sweep-0-of-2", "reconstruct-1-of-2"]
    once = ["simulate-1-of-2", "sweep-1-of-2", "reconstruct-0-of-2"]
    expect(
        "a killed job is tried again alone, and one that stays dead holds up only its own merge",
        snakemake(folder, config(), "--retries", "1", passes=False),
        Counter([*twice, *twice, *once, "merge-events", "merge-sweep", "gate"]),
    )
    expect(
        "the same command then does only what is missing",
        snakemake(folder, config(), passes=True),
        Counter(["reconstruct-1-of-2", "merge-tracks"]),
    )
    for part in ("events", "tracks", "sweep"):
        merged, alone = (contents(folder / run / part) for run in ("results", "alone"))
        differing = [name for name in merged | alone if merged.get(name) != alone.get(name)]
        expect(f"the {len(alone)} files of the {part} are those of one machine", differing, [])

    strict = config(min_efficiency=1.01, gate="--max-mse 1e-30")
    calls = snakemake(folder, strict, passes=False)
    expect("stricter limits run only the gates", calls, Counter(["gate"]))
    gates = {path.name: "FAILED" in path.read_text() for path in folder.glob("results/gates/*")}
    expect("both gates fail, and say so", gates, {"tracks.log": True, "model.log": True})


def check_given_events(folder: Path) -> None:
    """Checks the workflow on a user's events, which are those that `main` has left in `alone`."""
    shutil.rmtree(folder / "results")
    os.environ["EVENTS_OF_THE_CHECK"] = "alone/events"
    tune = f"--quiet tune --data alone/events {SETUP} --no-selector --out alone/tuning"
    subprocess.run(["gainsmith", *tune.split()], cwd=folder, check=True)
    flags = "--tuning $EVENTS_OF_THE_CHECK/../tuning"
    settings = {key: config()[key] for key in ("gainsmith", "apparatus")} | {
        "events": "alone/events",
        "reconstruct": {"shards": 1, "flags": flags, "gate": {"min_efficiency": 0.9}},
    }
    again = Counter(["reconstruct-0-of-1", "merge-tracks"])
    expect("a user's events are taken", snakemake(folder, settings, passes=True), again)
    expect("nothing is done twice", snakemake(folder, settings, passes=True), Counter())
    for name in ("tuning/tuning.toml", "events/event000000004-particles.csv"):
        with (folder / "alone" / name).open("a") as file:
            file.write("\n")
        os.utime(folder / "alone" / name, (1, 1))
        expect(f"an edit of {name} is noticed", snakemake(folder, settings, passes=True), again)

    mine = folder / "results/tracks/notes.txt"
    mine.write_text("mine")
    calls = snakemake(folder, settings, "--forceall", passes=False)
    expect("a user's file among the results stays", (calls, mine.exists()), (Counter(), True))
    mine.unlink()
    # Snakemake passes to a batch system just those variables that it demands.
    del os.environ["EVENTS_OF_THE_CHECK"]
    expect("a variable is demanded", snakemake(folder, settings, passes=False), Counter())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
        check_given_events(Path(name))

"""Usage: gate_tracks.py METRICS LIMITS STATUS. Exits 1 unless the tracks keep every limit.

LIMITS is JSON, such as {"min_efficiency": 0.95}. What follows `min_` or `max_` is a key of
metrics.json, with dots between its levels. STATUS is that of `gainsmith merge`, and must be 0.
"""

import json
import sys
from pathlib import Path


def figure(metrics: object, key: str) -> float | None:
    for level in key.split("."):
        metrics = metrics.get(level) if isinstance(metrics, dict) else None
    return metrics if isinstance(metrics, int | float) else None


def check(metrics: object, name: str, limit: float) -> bool:
    side, key = name.split("_", 1)
    value = figure(metrics, key)
    if value is None:
        print(f"FAILED {name}: metrics.json has no number `{key}`. Scores need events with truth.")
        return False
    passed = value >= limit if side == "min" else value <= limit
    print(f"{'passed' if passed else 'FAILED'} {name}: {value:.6g}, and the limit is {limit:g}")
    return passed


def main(metrics_file: str, limits: str, status: str) -> None:
    metrics = json.loads(Path(metrics_file).read_text())
    verdicts = [check(metrics, name, limit) for name, limit in json.loads(limits).items()]
    if status != "0":
        print("FAILED: the tracks fail gainsmith's own checks: tracks.log gives the likely causes")
    sys.exit(0 if all(verdicts) and status == "0" else 1)


if __name__ == "__main__":
    main(*sys.argv[1:])

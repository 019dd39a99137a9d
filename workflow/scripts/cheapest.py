"""Usage: cheapest.py SWEEP. Prints the file of the cheapest model that passed, or exits 1."""

import json
import sys
from pathlib import Path


def main(sweep: Path) -> None:
    name = json.loads((sweep / "sweep.json").read_text())["cheapest"]
    if name is None:
        sys.exit(f"FAILED: no model of the sweep passes its gate: see {sweep / 'sweep.html'}")
    print(sweep / name / "model.safetensors")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

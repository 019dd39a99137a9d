"""Times ACTS and then gainsmith on one core, on like tracks in the same detector."""

import csv
import json
import subprocess
import tempfile
from pathlib import Path

import acts
import acts.examples
from fit_muons import RESOLUTIONS, Scenario, fitting_chain

SCENARIO = Scenario(tracks=10_000)
REPOSITORY = Path(__file__).resolve().parents[2]


def time_acts(scratch: Path) -> tuple[float, float]:
    """Fits per second, and tracks simulated and fitted per second. Also writes detectors.csv."""
    detector = acts.examples.GenericDetector(logLevel=acts.logging.ERROR)
    geometry = detector.trackingGeometry()
    sequencer = fitting_chain(SCENARIO, geometry, scratch)
    sequencer.addWriter(
        acts.examples.CsvTrackingGeometryWriter(
            acts.logging.ERROR,
            trackingGeometry=geometry,
            outputDir=str(scratch),
            writePerEvent=False,
            outputPrecision=9,
        )
    )
    sequencer.run()
    with (scratch / "timing.csv").open() as timing:
        rows = list(csv.DictReader(timing))

    def seconds(*names: str) -> float:
        chosen = (row for row in rows if any(name in row["identifier"] for name in names))
        return sum(float(row["time_total_s"]) for row in chosen)

    fit = seconds("TrackFitting")
    return SCENARIO.tracks / fit, SCENARIO.tracks / (fit + seconds("Fatras", "Digitization"))


def time_gainsmith(scratch: Path) -> dict[str, float]:
    lines = [
        f"tracks = {SCENARIO.tracks}",
        f"detector = '{scratch / 'detectors.csv'}'",
        f"field = '{SCENARIO.tesla}T'",
        f"gun.pt = [{SCENARIO.min_pt}, {SCENARIO.max_pt}]",
    ]
    for volume, sigmas in RESOLUTIONS.items():
        lines += (f"resolutions.volume{volume}.loc{i} = {sigma}" for i, sigma in enumerate(sigmas))
    recipe = scratch / "recipe.toml"
    recipe.write_text("\n".join(lines))
    command = ["cargo", "bench", "--quiet", "--bench", "tracking", "--", str(recipe)]
    rates: dict[str, float] = json.loads(subprocess.check_output(command, cwd=REPOSITORY))
    return rates


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        acts_fits, acts_generated = time_acts(Path(scratch))
        ours = time_gainsmith(Path(scratch))
    print(f"tracks per second, at {ours['hits_per_track']:.1f} hits each")
    for name, theirs, key in [
        ("fitted", acts_fits, "fits_per_second"),
        ("simulated and fitted", acts_generated, "generated_per_second"),
        ("the same, and written", acts_generated, "written_per_second"),
    ]:
        print(
            f"{name:22} ACTS {theirs:6.0f}  gainsmith {ours[key]:7.0f}  {ours[key] / theirs:.1f}x"
        )


if __name__ == "__main__":
    main()

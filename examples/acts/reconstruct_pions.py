"""Simulates collisions of pions in ACTS's Generic detector, and holds gainsmith's chain to limits.

pip install pyacts==48.1.0 numpy
python examples/acts/reconstruct_pions.py out --seed 7

It tunes on some events and reconstructs others. It exits 1 if too few particles are found, or if
too many tracks are fakes or duplicates. gainsmith must be on PATH.
"""

import argparse
import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import acts
import acts.examples
import acts.examples.json
import acts.json
from acts import UnitConstants as Units
from acts.examples import simulation
from fit_muons import Scenario, beam_spot, smearing

DETECTOR = Path(__file__).parents[2] / "samples/events/detectors.csv.gz"
EVENTS, COLLISIONS, PIONS = 3, 200, 30
# The range that each of the score's figures must lie in.
LIMITS = {
    "efficiency": (0.99, 1.0),
    "efficiency_low_pt": (0.98, 1.0),
    "fake_rate": (0.0, 0.003),
    "duplicate_rate": (0.0, 0.001),
}


def simulate(folder: Path, seed: int) -> None:
    """Writes events with their truth, through ACTS's CSV writers."""
    folder.mkdir(parents=True, exist_ok=True)
    scenario, level = Scenario(), acts.logging.FATAL
    detector = acts.examples.GenericDetector(logLevel=level)
    field = acts.ConstantBField(acts.Vector3(0, 0, scenario.tesla * Units.T))
    random = acts.examples.RandomNumbers(seed=seed)
    with tempfile.TemporaryDirectory() as scratch:
        sequencer = acts.examples.Sequencer(
            events=EVENTS, numThreads=1, trackFpes=False, logLevel=level, outputDir=scratch
        )
        pt = (0.15 * Units.GeV, 3 * Units.GeV)
        simulation.addParticleGun(
            sequencer,
            momentumConfig=simulation.MomentumConfig(*pt, transverse=True, logUniform=True),
            etaConfig=simulation.EtaConfig(-4.0, 4.0, uniform=True),
            phiConfig=simulation.PhiConfig(0.0, math.tau),
            particleConfig=simulation.ParticleConfig(PIONS, acts.PdgParticle.ePionPlus, True),
            multiplicity=COLLISIONS,
            vtxGen=beam_spot(),
            rnd=random,
        )
        world = (sequencer, detector.trackingGeometry(), field)
        simulation.addFatras(*world, rnd=random)
        config = smearing(scenario, Path(scratch))
        simulation.addDigitization(*world, rnd=random, digiConfigFile=config, outputDirCsv=folder)
        add_event_writers(sequencer, folder)
        sequencer.run()


def add_event_writers(sequencer: Any, folder: Path) -> None:
    """Writes the truth beside the measurements."""
    place = {"level": acts.logging.FATAL, "outputDir": str(folder)}
    hits = {"inputSimHits": "simhits", "outputStem": "hits"}
    particles = {"inputParticles": "particles_simulated", "outputStem": "particles"}
    sequencer.addWriter(acts.examples.CsvSimHitWriter(**place, **hits))
    sequencer.addWriter(acts.examples.CsvParticleWriter(**place, **particles))


def write_geometries(folder: Path) -> None:
    """Writes the detector's surfaces as JSON, which ACTS names `detector.csv`, and `gen3.json`."""
    level = acts.logging.FATAL
    detector = acts.examples.GenericDetector(logLevel=level)
    sequencer = acts.examples.Sequencer(events=1, logLevel=level, outputDir=str(folder))
    world = {"trackingGeometry": detector.trackingGeometry(), "outputDir": str(folder)}
    sequencer.addWriter(
        acts.examples.json.JsonSurfacesWriter(level=level, writeSensitive=True, **world)
    )
    sequencer.run()
    gen3 = acts.examples.GenericDetector(gen3=True, logLevel=level)
    context = acts.GeometryContext.dangerouslyDefaultConstruct()
    text = acts.json.TrackingGeometryJsonConverter().toJson(context, gen3.trackingGeometry())
    (folder / "gen3.json").write_text(text)


def check_geometries(out: Path, events: Path) -> bool:
    """Whether the JSON of the surfaces gives the CSV's tracks, and the Gen3 geometry good ones."""
    write_geometries(out)
    field = ("--field", f"{Scenario().tesla}T")
    for name, detector in {"csv": DETECTOR, "json": out / "detector.csv"}.items():
        gainsmith(
            "reconstruct", "--data", events, "--detector", detector, *field, "--out", out / name
        )
    csv, made = (json.loads((out / name / "metrics.json").read_text()) for name in ("csv", "json"))
    gen3 = ("--detector", out / "gen3.json", *field)
    gainsmith("simulate", *gen3, "--count", 1, "--pileup", 50, "--out", out / "gen3_events")
    gainsmith("reconstruct", "--data", out / "gen3_events", *gen3, "--out", out / "gen3")
    efficiency = json.loads((out / "gen3/metrics.json").read_text())["efficiency"]
    print(f"{made['tracks']} tracks from JSON, {csv['tracks']} from CSV; Gen3 finds {efficiency}")
    return bool(abs(made["tracks"] - csv["tracks"]) <= 2 and efficiency > 0.95)


def gainsmith(*words: object) -> bytes:
    return subprocess.check_output(["gainsmith", *map(str, words)])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("out", type=Path, help="the folder for events, tuning and tracks")
    parser.add_argument("--seed", type=int, default=1, help="default: 1")
    arguments = parser.parse_args()
    seen, unseen, tuning, tracks = (
        arguments.out / name for name in ("seen", "unseen", "tuning", "tracks")
    )
    simulate(seen, 2 * arguments.seed)
    simulate(unseen, 2 * arguments.seed + 1)

    setup = ("--detector", DETECTOR, "--field", f"{Scenario().tesla}T")
    gainsmith("tune", "--data", seen, *setup, "--out", tuning)
    gainsmith("reconstruct", "--data", unseen, *setup, "--tuning", tuning, "--out", tracks)
    score = json.loads(gainsmith("score", tracks / "track_hits.csv", "--data", unseen, "--json"))
    passed = {name: low <= score[name] <= high for name, (low, high) in LIMITS.items()}
    for name, (low, high) in LIMITS.items():
        verdict = "passed" if passed[name] else "FAILED"
        print(f"{verdict}: {name} is {score[name]:.4f}, and must be from {low} to {high}")
    sys.exit(not (all(passed.values()) and check_geometries(arguments.out, unseen)))


if __name__ == "__main__":
    main()

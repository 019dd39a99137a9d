"""Times ACTS's propagation with covariance on one core, and gainsmith's on like tracks beside it.

pip install pyacts==48.1.0 numpy
python examples/acts/time_propagation.py [--field-map samples/acts/solenoid_rz.txt]

Both shoot muons through the Generic detector, and both count the CPU time of their one thread.
gainsmith must be on PATH.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import acts
import acts.examples
from acts import UnitConstants as Units
from fit_muons import MUONS_PER_EVENT, Scenario, add_gun

# The least pT is that of gainsmith's gun.
SCENARIO = Scenario(tracks=10_000, min_pt=0.4)
RUNS = 5
QUIET = acts.logging.ERROR


class Clock(acts.examples.IAlgorithm):  # type: ignore[misc]
    """Adds up the CPU times at which the events pass it."""

    def __init__(self, name: str) -> None:
        super().__init__(name, QUIET)
        self.total = 0.0

    def execute(self, context: Any) -> Any:
        self.total += time.thread_time()
        return acts.examples.ProcessCode.SUCCESS


def add_seeds(sequencer: Any) -> None:
    """The gun's particles as `seeds` on the perigee, with a covariance."""
    random = acts.examples.RandomNumbers(seed=SCENARIO.seed)
    add_gun(sequencer, SCENARIO, random)
    extractor = acts.examples.ParticleTrackParamExtractor(
        QUIET, inputParticles="particles_generated", outputTrackParameters="true_parameters"
    )
    smearing = acts.examples.TrackParameterSmearing(
        QUIET,
        inputTrackParameters="true_parameters",
        outputTrackParameters="seeds",
        randomNumbers=random,
        initialSigmas=[Units.mm, Units.mm, Units.degree, Units.degree, 0, Units.ns],
        initialSigmaQoverPt=0.1 / Units.GeV,
        initialSigmaPtRel=0.1,
    )
    sequencer.addAlgorithm(extractor)
    sequencer.addAlgorithm(smearing)


def time_acts(geometry: Any, stepper: Any, covariance: bool) -> float:
    """Tracks per second. No step and no material is recorded."""
    events = SCENARIO.tracks // MUONS_PER_EVENT
    sequencer = acts.examples.Sequencer(
        events=events, numThreads=1, trackFpes=False, logLevel=QUIET
    )
    add_seeds(sequencer)
    propagator = acts.Propagator(stepper, acts.Navigator(trackingGeometry=geometry))
    propagation = acts.examples.PropagationAlgorithm(
        QUIET,
        propagatorImpl=acts.examples.ConcretePropagator(propagator),
        inputTrackParameters="seeds",
        covarianceTransport=covariance,
        sterileLogger=True,
        recordMaterialInteractions=False,
    )
    start, end = Clock("start"), Clock("end")
    for algorithm in (start, propagation, end):
        sequencer.addAlgorithm(algorithm)
    sequencer.run()
    return SCENARIO.tracks / (end.total - start.total)


def time_gainsmith(geometry: Any, field: str) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        sequencer = acts.examples.Sequencer(events=1, numThreads=1, logLevel=QUIET)
        writer = acts.examples.CsvTrackingGeometryWriter(
            QUIET, trackingGeometry=geometry, outputDir=scratch, outputPrecision=9
        )
        sequencer.addWriter(writer)
        sequencer.run()
        flags = ["--detector", f"{scratch}/detectors.csv", "--field", field, "--device", "cpu"]
        printed = subprocess.check_output(["gainsmith", "bench", "propagate", "--json", *flags])
    rate: dict[str, float] = json.loads(printed)["cpu"]
    return rate


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--field-map", type=Path, help="an r-z map in mm and tesla; default: 2 T")
    field_map = parser.parse_args().field_map
    steppers = [acts.EigenStepper, acts.SympyStepper, acts.AtlasStepper]
    if field_map:
        field = acts.MagneticFieldMapRz(str(field_map))
    else:
        field = acts.ConstantBField(acts.Vector3(0, 0, SCENARIO.tesla * Units.T))
        steppers.append(acts.HelixStepper)
    detector = acts.examples.GenericDetector(logLevel=QUIET)
    geometry = detector.trackingGeometry()

    print(f"{'tracks per second':20}{'with covariance':>16}{'without':>10}")
    for stepper in steppers:
        rates = [
            statistics.median(time_acts(geometry, stepper(field), covariance) for _ in range(RUNS))
            for covariance in (True, False)
        ]
        print(f"ACTS {stepper.__name__:15}{rates[0]:16.0f}{rates[1]:10.0f}")
    ours = time_gainsmith(geometry, str(field_map or f"{SCENARIO.tesla}T"))
    modules = f"at {ours['modules_per_track']:.1f} modules a track"
    print(f"{'gainsmith':20}{ours['tracks_per_second']:16.0f}  {modules}")


if __name__ == "__main__":
    main()

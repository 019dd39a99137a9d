"""Simulates muons in ACTS's Generic detector, fits them in ACTS, and records the fit for gainsmith.

pip install pyacts==48.1.0 numpy
python examples/acts/fit_muons.py states.csv --tracks 5000
gainsmith gate models/kalman_gain/model.safetensors --data states.csv
"""

import argparse
import json
import math
import tempfile
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import acts
import acts.examples
from acts import UnitConstants as Units
from acts.examples import reconstruction, simulation
from states_writer import StatesWriter

MUONS_PER_EVENT = 100
# The standard deviations of loc0 and loc1 in mm, by volume: pixels, short strips, long strips.
RESOLUTIONS = {
    **dict.fromkeys([7, 8, 9], (0.015, 0.015)),
    **dict.fromkeys([12, 13, 14], (0.043, 1.2)),
    **dict.fromkeys([16, 17, 18], (0.072,)),
}


@dataclass(frozen=True)
class Scenario:
    """What is simulated. Each field is also a flag."""

    tracks: int = 1000
    seed: int = 1
    tesla: float = 2.0
    min_pt: float = 0.5
    max_pt: float = 100.0
    resolution_scale: float = 1.0
    seed_width: float = 1.0
    material: int = 1


def fitting_chain(scenario: Scenario, geometry: Any, scratch: Path) -> Any:
    """A sequencer that leaves its fitted tracks in `kf_tracks`, and its timing in `scratch`."""
    sequencer = acts.examples.Sequencer(
        events=math.ceil(scenario.tracks / MUONS_PER_EVENT),
        numThreads=1,
        trackFpes=False,
        logLevel=acts.logging.FATAL,
        outputDir=str(scratch),
    )
    field = acts.ConstantBField(acts.Vector3(0, 0, scenario.tesla * Units.T))
    random = acts.examples.RandomNumbers(seed=scenario.seed)
    world = (sequencer, geometry, field)
    material = bool(scenario.material)

    add_gun(sequencer, scenario, random)
    simulation.addFatras(*world, rnd=random, enableInteractions=material)
    simulation.addDigitization(*world, rnd=random, digiConfigFile=smearing(scenario, scratch))
    enough_hits = simulation.ParticleSelectorConfig(measurements=(7, None), removeSecondaries=True)
    simulation.addDigiParticleSelection(sequencer, enough_hits)
    add_true_seeds(world, scenario, random)
    reconstruction.addKalmanTracks(*world, multipleScattering=material, energyLoss=material)
    return sequencer


def beam_spot() -> Any:
    return acts.examples.GaussianVertexGenerator(
        mean=acts.Vector4(0, 0, 0, 0), stddev=acts.Vector4(0.0125, 0.0125, 55.5, 0)
    )


def add_gun(sequencer: Any, scenario: Scenario, random: Any) -> None:
    pt = (scenario.min_pt * Units.GeV, scenario.max_pt * Units.GeV)
    simulation.addParticleGun(
        sequencer,
        momentumConfig=simulation.MomentumConfig(*pt, transverse=True, logUniform=True),
        etaConfig=simulation.EtaConfig(-3.0, 3.0, uniform=True),
        phiConfig=simulation.PhiConfig(0.0, math.tau),
        particleConfig=simulation.ParticleConfig(MUONS_PER_EVENT, acts.PdgParticle.eMuon, True),
        vtxGen=beam_spot(),
        rnd=random,
    )


def add_true_seeds(world: tuple[Any, ...], scenario: Scenario, random: Any) -> None:
    """Seeds on the true track, with the wide covariance that a fitter starts from."""
    widths = reconstruction.TrackSmearingSigmas
    reconstruction.addSeeding(
        *world,
        seedingAlgorithm=reconstruction.SeedingAlgorithm.TruthSmeared,
        trackSmearingSigmas=widths(**dict.fromkeys(widths._fields, 0)),
        initialSigmas=[Units.mm, Units.mm, Units.degree, Units.degree, 0, Units.ns],
        initialSigmaQoverPt=0.1 / Units.GeV,
        initialSigmaPtRel=0.1,
        initialVarInflation=6 * [scenario.seed_width**2],
        particleHypothesis=acts.ParticleHypothesis.muon,
        inputParticles="particles_generated",
        rnd=random,
    )


def smearing(scenario: Scenario, scratch: Path) -> Path:
    """Writes the digitisation config: Gaussian smearing by volume."""

    def gaussians(sigmas: tuple[float, ...]) -> list[dict[str, object]]:
        scaled = (sigma * scenario.resolution_scale for sigma in sigmas)
        return [{"type": "Gauss", "index": i, "stddev": sigma} for i, sigma in enumerate(scaled)]

    config = {
        "acts-geometry-hierarchy-map": {
            "value-identifier": "digitization-configuration",
            "format-version": 0,
        },
        "entries": [
            {"volume": volume, "value": {"smearing": gaussians(sigmas)}}
            for volume, sigmas in RESOLUTIONS.items()
        ],
    }
    path = scratch / "smearing.json"
    path.write_text(json.dumps(config))
    return path


def record(scenario: Scenario, path: Path) -> int:
    """Runs the scenario into a `states` file, and returns the number of fitted tracks."""
    detector = acts.examples.GenericDetector(logLevel=acts.logging.ERROR)
    unfinished = path.with_name(path.name + ".part")
    with tempfile.TemporaryDirectory() as scratch, unfinished.open("w", newline="") as out:
        sequencer = fitting_chain(scenario, detector.trackingGeometry(), Path(scratch))
        writer = StatesWriter(out, tracks="kf_tracks")
        sequencer.addAlgorithm(writer)
        sequencer.run()
    unfinished.replace(path)
    return writer.tracks_written


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("out", type=Path, help="the states file to write")
    for field in fields(Scenario):
        flag, default = "--" + field.name.replace("_", "-"), field.default
        parser.add_argument(flag, type=type(default), default=default, help=f"default: {default}")
    arguments = vars(parser.parse_args())
    out = arguments.pop("out")
    print(f"wrote {record(Scenario(**arguments), out)} tracks to {out}")


if __name__ == "__main__":
    main()

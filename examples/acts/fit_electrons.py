"""Puts gainsmith's header for electrons behind ACTS's Kalman filter, beside ACTS's GSF.

pip install pyacts==48.1.0 numpy
python examples/acts/fit_electrons.py out --bethe-heitler betheHeitler_geantSim_cdf_nC6_O5.json

It tunes on simulated electrons, which gives the header. It then fits other electrons in ACTS alone,
and hands each filter's states to `correct_electron.cpp`. The Gaussian-sum filter (GSF) runs if it
gets its approximation of the energy loss, which lies in `Examples/Configs` of ACTS's source. It
exits 1 unless the header halves the Kalman filter's error. gainsmith and g++ must be on PATH.
"""

import argparse
import ctypes
import math
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import acts
import acts.examples
import numpy as np
from acts import UnitConstants as Units
from acts.examples import reconstruction, simulation
from fit_muons import Scenario, beam_spot, smearing
from reconstruct_pions import DETECTOR, add_event_writers, gainsmith
from states_writer import Array, matrix

QUIET = acts.logging.FATAL
PER_EVENT = 200
STATE = np.dtype([("layer", "u4"), ("radius", "f4"), ("qop", "f4"), ("qop_variance", "f4")])
# Gives a track's perigee parameters and their covariance.
Reading = Callable[[Any, Any], tuple[Array, Array]]


def as_fitted(track: Any, _: Any) -> tuple[Array, Array]:
    return np.array([track.parameters[k] for k in range(5)]), matrix(track.covariance)[:5, :5]


class Corrector:
    """Calls the header on the states of one of ACTS's tracks."""

    def __init__(self, tuning: Path, scratch: Path) -> None:
        source, library = Path(__file__).with_name("correct_electron.cpp"), scratch / "correct.so"
        flags = ["-std=c++17", "-O2", "-shared", "-fPIC", f"-I{tuning}"]
        subprocess.run(["g++", *flags, source, "-o", library], check=True)
        self.correct = ctypes.CDLL(str(library)).correct_electron
        number, array = ctypes.c_float, np.ctypeslib.ndpointer()
        self.correct.argtypes = [array, ctypes.c_int, number, ctypes.c_uint, array, array]
        self.correct.restype = number

    def __call__(self, track: Any, geometry: Any) -> tuple[Array, Array]:
        hits = [state for state in track.trackStatesReversed if state.hasCalibrated][::-1]
        states = np.array([filtered(state, geometry) for state in hits], STATE)
        perigee, covariance = (part.astype("f4") for part in as_fitted(track, geometry))
        triangle = covariance[np.tril_indices(5)]
        # ACTS counts every measured coordinate as a degree of freedom.
        self.correct(states, len(states), track.chi2, max(track.nDoF - 5, 0), perigee, triangle)
        covariance[np.tril_indices(5)] = triangle
        return perigee.astype("f8"), covariance.astype("f8")


def filtered(state: Any, geometry: Any) -> tuple[int, float, float, float]:
    surface, parameters = state.referenceSurface, state.filtered
    local = acts.Vector2(parameters[0], parameters[1])
    position = surface.localToGlobal(geometry, local, acts.Vector3(0, 0, 1))
    layer = 4096 * surface.geometryId.volume + surface.geometryId.layer
    radius = math.hypot(position[0], position[1])
    return layer, radius, parameters[4], state.filteredCovariance[4, 4]


class Collector(acts.examples.IAlgorithm):  # type: ignore[misc]
    """Keeps the event, the perigee parameters and the error of q/p of each track."""

    def __init__(self, tracks: str, read: Reading) -> None:
        super().__init__("Collector", QUIET)
        self.container = acts.examples.ReadDataHandle(
            self, acts.examples.ConstTrackContainer, "tracks"
        )
        self.container.initialize(tracks)
        self.read = read
        self.rows: list[list[float]] = []

    def execute(self, context: Any) -> Any:
        for track in self.container(context.eventStore):
            if track.hasReferenceSurface:
                perigee, covariance = self.read(track, context.simGeoContext)
                self.rows.append([context.eventNumber, *perigee, abs(covariance[4, 4]) ** 0.5])
        return acts.examples.ProcessCode.SUCCESS


def simulated(world: tuple[Any, ...], folder: Path, seed: int) -> Any:
    """Adds electrons of 2 to 50 GeV to a sequencer. Returns their random numbers."""
    folder.mkdir(parents=True, exist_ok=True)
    sequencer, random = world[0], acts.examples.RandomNumbers(seed=seed)
    pt = (2 * Units.GeV, 50 * Units.GeV)
    simulation.addParticleGun(
        sequencer,
        momentumConfig=simulation.MomentumConfig(*pt, transverse=True, logUniform=True),
        etaConfig=simulation.EtaConfig(-2.5, 2.5, uniform=True),
        phiConfig=simulation.PhiConfig(0.0, math.tau),
        particleConfig=simulation.ParticleConfig(1, acts.PdgParticle.eElectron, True),
        multiplicity=PER_EVENT,
        vtxGen=beam_spot(),
        rnd=random,
    )
    simulation.addFatras(*world, rnd=random, pMin=0.1 * Units.GeV)
    config = smearing(Scenario(), folder)
    simulation.addDigitization(*world, rnd=random, digiConfigFile=config, outputDirCsv=folder)
    add_event_writers(sequencer, folder)
    return random


def add_fits(world: tuple[Any, ...], random: Any, bethe_heitler: Path | None) -> None:
    """Fits the true hits from smeared, wide seeds, into the containers `kf` and `gsf`."""
    sequencer, *detector = world
    enough_hits = simulation.ParticleSelectorConfig(measurements=(7, None), removeSecondaries=True)
    simulation.addDigiParticleSelection(sequencer, enough_hits)
    reconstruction.addSeeding(
        *world,
        seedingAlgorithm=reconstruction.SeedingAlgorithm.TruthSmeared,
        trackSmearingSigmas=reconstruction.TrackSmearingSigmas(
            0.1, 0, 0, 0.1, 0, 0, 0, 0.002, 0.002, 0.3
        ),
        initialSigmas=[Units.mm, Units.mm, Units.degree, Units.degree, 0, Units.ns],
        initialSigmaQoverPt=0.1 / Units.GeV,
        initialSigmaPtRel=0.5,
        initialVarInflation=6 * [1.0],
        particleHypothesis=acts.ParticleHypothesis.electron,
        inputParticles="particles_generated",
        rnd=random,
    )
    common = {"reverseFilteringCovarianceScaling": 100.0, "level": QUIET}
    fitters = {
        "kf": acts.examples.makeKalmanFitterFunction(
            *detector,
            multipleScattering=True,
            energyLoss=True,
            reverseFilteringMomThreshold=0.0,
            freeToBoundCorrection=acts.examples.FreeToBoundCorrection(False),
            chi2Cut=math.inf,
            useJosephFormulation=False,
            **common,
        )
    }
    if bethe_heitler:
        fitters["gsf"] = acts.examples.makeGsfFitterFunction(
            *detector,
            betheHeitlerApprox=acts.examples.loadBetheHeitlerApproxFromJson(
                str(bethe_heitler),
                clamp_to_range=True,
                no_change_limit=1e-4,
                single_gaussian_limit=2e-3,
            ),
            maxComponents=12,
            weightCutoff=1e-4,
            componentMergeMethod=acts.examples.ComponentMergeMethod.maxWeight,
            mixtureReductionAlgorithm=acts.examples.MixtureReductionAlgorithm.KLDistance,
            **common,
        )
    for name, fitter in fitters.items():
        fit = acts.examples.TrackFittingAlgorithm(
            level=QUIET,
            inputMeasurements="measurements",
            inputProtoTracks="truth_particle_tracks",
            inputInitialTrackParameters="estimatedparameters",
            outputTracks=name,
            pickTrack=-1,
            fit=fitter,
            calibrator=acts.examples.makePassThroughCalibrator(),
            referenceSurface=acts.Surface.createPerigee(acts.Vector3(0, 0, 0)),
        )
        sequencer.addAlgorithm(fit)


def errors(rows: Array, folder: Path) -> Array:
    """Each track's errors in momentum (relative), in d0, and in q/p over its standard deviation."""
    parts = []
    for event in np.unique(rows[:, 0]).astype(int):
        true = np.genfromtxt(folder / f"event{event:09}-particles.csv", delimiter=",", names=True)
        true = true[true["particle_id_gen"] == 0]
        pt, true_phi = np.hypot(true["px"], true["py"]), np.arctan2(true["py"], true["px"])
        _, d0, z0, phi, theta, qop, sigma = rows[rows[:, 0] == event].T
        # Each electron has a vertex of its own, so z0 and the direction tell which it is.
        distance = np.abs(np.angle(np.exp(1j * (phi[:, None] - true_phi))))
        distance += np.abs(theta[:, None] - np.arctan2(pt, true["pz"]))
        own = (distance + 0.01 * np.abs(z0[:, None] - true["vz"])).argmin(axis=1)
        true_qop = (true["q"] / np.hypot(pt, true["pz"]))[own]
        true_d0 = (true["vy"] * np.cos(true_phi) - true["vx"] * np.sin(true_phi))[own]
        parts.append(np.c_[true_qop / qop - 1, d0 - true_d0, (qop - true_qop) / sigma])
    return np.concatenate([np.abs(part) for part in parts])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("out", type=Path, help="the folder for the events and the tuning")
    parser.add_argument("--bethe-heitler", type=Path, help="the GSF's approximation, as JSON")
    parser.add_argument("--tuning-events", type=int, default=100, help=f"of {PER_EVENT} electrons")
    parser.add_argument("--events", type=int, default=25, help="the events to fit")
    arguments = parser.parse_args()
    seen, unseen, tuning = (arguments.out / name for name in ("seen", "unseen", "tuning"))
    detector, tesla = acts.examples.GenericDetector(logLevel=QUIET), Scenario().tesla
    field = acts.ConstantBField(acts.Vector3(0, 0, tesla * Units.T))

    with tempfile.TemporaryDirectory() as scratch:
        first, second = (
            acts.examples.Sequencer(
                events=events, numThreads=1, trackFpes=False, logLevel=QUIET, outputDir=scratch
            )
            for events in (arguments.tuning_events, arguments.events)
        )
        simulated((first, detector.trackingGeometry(), field), seen, seed=1)
        first.run()
        setup = ("--detector", DETECTOR, "--field", f"{tesla}T")
        gainsmith("tune", "--particle", "electron", "--data", seen, *setup, "--out", tuning)

        world = (second, detector.trackingGeometry(), field)
        add_fits(world, simulated(world, unseen, seed=2), arguments.bethe_heitler)
        fits = {
            "Kalman filter": Collector("kf", as_fitted),
            "with the header": Collector("kf", Corrector(tuning, Path(scratch))),
        }
        if arguments.bethe_heitler:
            fits["Gaussian-sum filter"] = Collector("gsf", as_fitted)
        for collector in fits.values():
            second.addAlgorithm(collector)
        second.run()

    print(f"{'':20}{'tracks':>8}{'68% of |Δp/p|':>15}{'95% of |Δd0|':>14}{'pull under 1':>15}")
    widths = []
    for name, collector in fits.items():
        momentum, d0, pull = errors(np.array(collector.rows), unseen).T
        widths.append(np.quantile(momentum, 0.68))
        print(
            f"{name:20}{len(pull):8}{widths[-1]:15.3f}"
            f"{1e3 * np.quantile(d0, 0.95):11.0f} µm{np.mean(pull < 1):15.1%}"
        )
    sys.exit(not widths[1] < 0.5 * widths[0])


if __name__ == "__main__":
    main()

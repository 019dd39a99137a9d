"""An ACTS algorithm that writes a Kalman fit in the `states` layout that gainsmith reads.

Add it to your own sequencer after the fitter, and run on one thread:

    with open("states.csv", "w", newline="") as out:
        sequencer.addAlgorithm(StatesWriter(out, tracks="kf_tracks"))
        sequencer.run()

It takes hits on planes that measure loc0, or loc0 and loc1.
"""

import csv
from itertools import combinations_with_replacement, product
from typing import Any, TextIO

import acts
import acts.examples
import numpy as np

SQUARE = list(product(range(6), repeat=2))
TRIANGLE = list(combinations_with_replacement(range(6), 2))

Cells = dict[str, float]


class StatesWriter(acts.examples.IAlgorithm):  # type: ignore[misc]
    """Writes one row for each measurement of each track in the container named `tracks`."""

    def __init__(self, out: TextIO, tracks: str) -> None:
        super().__init__("StatesWriter", acts.logging.WARNING)
        self.container = acts.examples.ReadDataHandle(
            self, acts.examples.ConstTrackContainer, "tracks"
        )
        self.container.initialize(tracks)
        self.table = csv.writer(out, lineterminator="\n")
        self.tracks_written = 0
        self.rows_written = 0

    def execute(self, context: Any) -> Any:
        for track in self.container(context.eventStore):
            self.write_track(list(track.trackStatesReversed)[::-1], context.simGeoContext)
            self.tracks_written += 1
        return acts.examples.ProcessCode.SUCCESS

    def write_track(self, states: list[Any], geometry: Any) -> None:
        # ACTS also keeps states for holes and material. Their Jacobians are chained, so that a
        # row's Jacobian leads from the previous measurement.
        since_last_hit = None
        for state in states:
            if since_last_hit is not None:
                step = state.jacobian
                since_last_hit = np.reshape([step[at] for at in SQUARE], (6, 6)) @ since_last_hit
            if not state.hasCalibrated:
                continue
            jacobian = np.eye(6) if since_last_hit is None else since_last_hit
            self.write_row(
                {
                    "track": self.tracks_written,
                    "geometry_id": state.referenceSurface.geometryId.value,
                }
                | hit_cells(state)
                | state_cells("pred", state.predicted, state.predictedCovariance)
                | state_cells("filt", state.filtered, state.filteredCovariance)
                | {f"f{i}{j}": float(jacobian[i, j]) for i, j in SQUARE}
                | {"chi2": state.chi2}
                | plane_cells(state.referenceSurface, geometry)
            )
            since_last_hit = np.eye(6)

    def write_row(self, cells: Cells) -> None:
        if self.rows_written == 0:
            self.table.writerow(cells)
        self.table.writerow(cells.values())
        self.rows_written += 1


def hit_cells(state: Any) -> Cells:
    dim = state.calibratedSize
    if dim > 2:
        raise ValueError(f"a measurement has {dim} dimensions; the layout holds one or two")
    z = np.pad(np.ravel(state.effectiveCalibrated), (0, 2 - dim)).tolist()
    v = np.pad(np.reshape(state.effectiveCalibratedCovariance, (dim, dim)), (0, 2 - dim)).tolist()
    return {"dim": dim, "z0": z[0], "z1": z[1], "v00": v[0][0], "v01": v[0][1], "v11": v[1][1]}


def state_cells(stage: str, parameters: Any, covariance: Any) -> Cells:
    cells = {f"{stage}_x{i}": parameters[i] for i in range(6)}
    return cells | {f"{stage}_p{i}{j}": covariance[i, j] for i, j in TRIANGLE}


def plane_cells(surface: Any, geometry: Any) -> Cells:
    if surface.type != acts.SurfaceType.Plane:
        raise ValueError(f"a hit lies on a surface of type {surface.type}; the layout holds planes")

    def point(loc0: float, loc1: float) -> Any:
        found = surface.localToGlobal(geometry, acts.Vector2(loc0, loc1), acts.Vector3(1, 0, 0))
        return np.array([found[axis] for axis in range(3)])

    origin = point(0, 0)
    vectors = {"origin": origin, "u": point(1, 0) - origin, "v": point(0, 1) - origin}
    return {
        f"{name}_{axis}": float(value)
        for name, vector in vectors.items()
        for axis, value in zip("xyz", vector, strict=True)
    }

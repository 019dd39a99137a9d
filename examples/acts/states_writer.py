"""An ACTS algorithm that writes a Kalman fit in the `states` layout that gainsmith reads.

Add it to your sequencer after the fitter, and run on one thread:

    with open("states.csv", "w", newline="") as out:
        sequencer.addAlgorithm(StatesWriter(out, tracks="kf_tracks"))
        sequencer.run()

It takes hits on planes, whatever parameters they measure. An outlier is passed over like a hole. A
hit of more than two dimensions, such as a pixel with time, becomes several rows on one surface.
"""

import csv
from collections.abc import Iterator
from itertools import combinations_with_replacement, product
from typing import Any, NamedTuple, TextIO

import acts
import acts.examples
import numpy as np
from numpy.typing import NDArray

SQUARE = list(product(range(6), repeat=2))
TRIANGLE = list(combinations_with_replacement(range(6), 2))

Cells = dict[str, float]
Array = NDArray[np.float64]


class State(NamedTuple):
    parameters: Array
    covariance: Array


class Hit(NamedTuple):
    indices: list[int]
    values: Array
    covariance: Array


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
        # ACTS also keeps states for holes, outliers and material. Their Jacobians are chained, so
        # that a row's Jacobian leads from the previous measurement.
        since_last_hit = None
        for state in states:
            if since_last_hit is not None:
                since_last_hit = matrix(state.jacobian) @ since_last_hit
            if not state.hasCalibrated or state.typeFlags.isOutlier:
                continue
            surface = state.referenceSurface
            for update in updates(state):
                jacobian = np.eye(6) if since_last_hit is None else since_last_hit
                self.write_row(
                    {"track": self.tracks_written, "geometry_id": surface.geometryId.value}
                    | update
                    | {f"f{i}{j}": float(jacobian[i, j]) for i, j in SQUARE}
                    | plane_cells(surface, geometry)
                )
                since_last_hit = np.eye(6)

    def write_row(self, cells: Cells) -> None:
        if self.rows_written == 0:
            self.table.writerow(cells)
        self.table.writerow(cells.values())
        self.rows_written += 1


def updates(state: Any) -> Iterator[Cells]:
    """The filter's update at a hit, in steps of at most two dimensions."""
    *first_parts, last_part = parts(state)
    before = State(vector(state.predicted), matrix(state.predictedCovariance))
    chi2_left = state.chi2
    for part in first_parts:
        after, chi2 = filtered(before, part)
        yield update_cells(part, before, after, chi2)
        before, chi2_left = after, chi2_left - chi2
    after = State(vector(state.filtered), matrix(state.filteredCovariance))
    yield update_cells(last_part, before, after, chi2_left)


def parts(state: Any) -> Iterator[Hit]:
    dim = state.calibratedSize
    indices = [int(index) for index in state.projectorSubspaceIndices][:dim]
    values = np.ravel(state.effectiveCalibrated)
    covariance = np.reshape(state.effectiveCalibratedCovariance, (dim, dim))
    for start in range(0, dim, 2):
        part = slice(start, start + 2)
        if covariance[part, part.stop :].any():
            raise ValueError(
                f"a hit measures the parameters {indices} with correlated errors; "
                "the layout holds correlations within a pair only"
            )
        yield Hit(indices[part], values[part], covariance[part, part])


def filtered(state: State, hit: Hit) -> tuple[State, float]:
    """The state after a Kalman update, and the update's chi2."""
    residual = hit.values - state.parameters[hit.indices]
    columns = state.covariance[:, hit.indices]
    weight = np.linalg.inv(columns[hit.indices] + hit.covariance)
    gain = columns @ weight
    after = State(state.parameters + gain @ residual, state.covariance - gain @ columns.T)
    return after, float(residual @ weight @ residual)


def update_cells(hit: Hit, before: State, after: State, chi2: float) -> Cells:
    dim = len(hit.indices)
    index = np.pad(hit.indices, (0, 2 - dim)).tolist()
    z = np.pad(hit.values, (0, 2 - dim)).tolist()
    v = np.pad(hit.covariance, (0, 2 - dim)).tolist()
    return (
        {"dim": dim, "z0": z[0], "z1": z[1], "v00": v[0][0], "v01": v[0][1], "v11": v[1][1]}
        | state_cells("pred", before)
        | state_cells("filt", after)
        | {"chi2": chi2, "index0": index[0], "index1": index[1]}
    )


def state_cells(stage: str, state: State) -> Cells:
    cells = {f"{stage}_x{i}": float(state.parameters[i]) for i in range(6)}
    return cells | {f"{stage}_p{i}{j}": float(state.covariance[i, j]) for i, j in TRIANGLE}


def vector(bound: Any) -> Array:
    return np.array([bound[i] for i in range(6)])


def matrix(bound: Any) -> Array:
    return np.reshape([bound[at] for at in SQUARE], (6, 6))


def plane_cells(surface: Any, geometry: Any) -> Cells:
    if surface.type != acts.SurfaceType.Plane:
        raise ValueError(f"a hit lies on a surface of type {surface.type}; the layout holds planes")

    def point(loc0: float, loc1: float) -> Any:
        found = surface.localToGlobal(geometry, acts.Vector2(loc0, loc1), acts.Vector3(1, 0, 0))
        return np.array([found[axis] for axis in range(3)])

    origin = point(0, 0)
    axes = {"origin": origin, "u": point(1, 0) - origin, "v": point(0, 1) - origin}
    return {
        f"{name}_{axis}": float(value)
        for name, values in axes.items()
        for axis, value in zip("xyz", values, strict=True)
    }

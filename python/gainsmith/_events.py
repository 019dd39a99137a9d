"""The jobs on whole events."""

from __future__ import annotations

import shutil
import tempfile
import weakref
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from ._call import Call, selection
from ._keywords import Acceptance, Beam, Events, PathLike, Place, Quiet, Search, Selector, Table
from ._results import Candidates, Tracks, Tuning

if TYPE_CHECKING:
    from typing_extensions import Unpack


def simulate(
    count: int,
    out: PathLike,
    *,
    particle: Literal["pion", "electron"] = "pion",
    pileup: int | None = None,
    seed: int | None = None,
    hit_efficiency: float | None = None,
    noise: float | None = None,
    secondaries: bool = False,
    dead: float | None = None,
    shift: float | None = None,
    tracks: tuple[int, int] | None = None,
    momentum: tuple[float, float] | None = None,
    shard: str | None = None,
    **keywords: Unpack[Beam],
) -> Path:
    """Simulates `count` events with truth into the folder `out`, in ACTS's layout.

    With `particle="electron"`, each event has 200 electrons, and no pile-up unless one is given.
    `secondaries` adds decays, conversions and nuclear interactions. `dead` is the share of the
    modules that give no hits, and `shift` their misalignment in mm.
    In a forward spectrometer, `tracks` and `momentum` give the range of the pions in an event.
    """
    if keywords.get("detector") == "forward" and "config" not in keywords:
        keywords.setdefault("field", "dipole")
    with Call("simulate", keywords, Beam) as call:
        call.run(
            count=count,
            out=out,
            particle=particle,
            pileup=pileup,
            seed=seed,
            hit_efficiency=hit_efficiency,
            noise=noise,
            secondaries=secondaries,
            dead=dead,
            shift=shift,
            tracks=tracks,
            momentum=momentum,
            shard=shard,
        )
        return Path(out)


def tune(
    events: Events, out: PathLike, *, selector: bool = True, **keywords: Unpack[Search]
) -> Tuning:
    """Derives the finder's tables, the material and, from events with truth, a selector.

    `events` are as `reconstruct` takes them, or a list of folders. With `particle="electron"` it
    also trains the network that corrects their fit.
    """
    with Call("tune", keywords, Search) as call:
        call.demand_setup()
        return Tuning(out, **call.run(data=call.folders(events), out=out, selector=selector)[0])


def candidates(
    events: Events,
    place: Place,
    out: PathLike,
    *,
    features: Sequence[str] | None = None,
    tuning: PathLike | None = None,
    selector: Selector | None = None,
    **keywords: Unpack[Search],
) -> Candidates:
    """Writes the candidates that come to a `place` of the chain, as CSV or Parquet.

    A row has the `features`, by default the place's whole catalogue, and then `label`, `weight` and
    `event`. A classifier of those features can take that place.
    """
    with Call("candidates", keywords, Search) as call:
        call.demand_setup()
        finder = {"tuning": tuning, "selector": selection(selector)}
        options = {"place": place, "features": features, "out": out, **finder}
        return Candidates(out, **call.run(None, data=call.folders(events), **options)[0])


def find(
    events: Events,
    *,
    out: PathLike | None = None,
    tuning: PathLike | None = None,
    selector: Selector | None = None,
    acceptance: Acceptance | None = None,
    device: str = "cpu",
    format: Literal["csv", "parquet"] = "csv",
    colliderml: bool = False,
    show: int | Sequence[int] = (),
    shard: str | None = None,
    **keywords: Unpack[Search],
) -> Tracks:
    """Finds and fits the tracks in the pixels of each event. It takes what `reconstruct` takes."""
    call = Call("find", keywords, Search)
    finder = {"tuning": tuning, "selector": selection(selector), "acceptance": acceptance}
    outputs = {"colliderml": colliderml, "show": np.atleast_1d(show), "shard": shard}
    return run_on_events(call, events, out, format, device=device, **outputs, **finder)


def reconstruct(
    events: Events,
    *,
    out: PathLike | None = None,
    tuning: PathLike | None = None,
    selector: Selector | None = None,
    gain: PathLike = "exact",
    states: bool = False,
    vertices: bool = False,
    acceptance: Acceptance | None = None,
    device: str = "cpu",
    kernel: str | None = None,
    format: Literal["csv", "parquet"] = "csv",
    colliderml: bool = False,
    show: int | Sequence[int] = (),
    shard: str | None = None,
    **keywords: Unpack[Search],
) -> Tracks:
    """Runs the whole chain, from each event's hits to its fitted tracks, in `detector` and `field`.

    `events` is a folder, or a table of ACTS's measurements or TrackML's hits, whose column `event`
    or `event_id` tells several events apart. It may also be a dictionary of such tables by the
    names of their files, such as "measurements" and "particles", or a list with one for each event.

    `tuning` is what `tune` gave, and `gain` is a model for the last fit. `selector` is "cuts", or
    a model in place of the tuning's, or a dictionary of models by their places. `show` are the
    events that the report draws. Without `out`, the files are temporary.
    """
    call = Call("reconstruct", keywords, Search)
    fit = {"gain": gain, "states": states, "vertices": vertices, "kernel": kernel}
    finder = {"tuning": tuning, "selector": selection(selector), "acceptance": acceptance}
    outputs = {"colliderml": colliderml, "show": np.atleast_1d(show), "shard": shard}
    return run_on_events(call, events, out, format, device=device, **outputs, **finder, **fit)


def score(
    tracks: Tracks | PathLike | Table,
    events: Events,
    *,
    out: PathLike | None = None,
    seeds: bool = False,
    detector: PathLike | None = None,
    vertices: PathLike | Table | None = None,
    acceptance: Acceptance | None = None,
    **keywords: Unpack[Quiet],
) -> dict[str, Any]:
    """The efficiency, fakes and duplicates of anybody's tracks, in events with truth.

    `tracks` has rows of `event`, `track` and `measurement_id`. With `seeds`, they are judged as
    n-tuplets in the pixels. `detector` is for the events of a forward spectrometer. `vertices` has
    rows of `event` and `z`, the hardest of each event first. `acceptance` says what counts.

    A list of several gives `scores`, with the figures of each. `out` gets a page with their plots.
    """
    with Call("score", keywords, Quiet) as call:
        files = [hits_of(call, one) for one in (tracks if isinstance(tracks, list) else [tracks])]
        listed = None if vertices is None else call.table(vertices)
        options = {"seeds": seeds, "detector": detector, "acceptance": acceptance, "out": out}
        return dict(
            call.run(None, tracks=files, vertices=listed, data=call.events(events), **options)[0]
        )


def hits_of(call: Call, tracks: Tracks | PathLike | Table) -> str:
    """The name by which a job reads the hits of some tracks."""
    if isinstance(tracks, Tracks):
        return str(tracks.file("track_hits"))
    return call.table(tracks)


def run_on_events(
    call: Call, events: Events, out: PathLike | None, format: str, **options: Any
) -> Tracks:
    """Runs a job that writes tracks, and ends its call."""
    with call:
        call.demand_setup()
        folder = out or tempfile.mkdtemp()
        with ExitStack() as cleanup:
            if not out:
                cleanup.callback(shutil.rmtree, folder)
            result, _ = call.run(data=call.events(events), out=folder, format=format, **options)
            tracks = Tracks(result, folder, format)
            weakref.finalize(tracks, cleanup.pop_all().close)
        return tracks

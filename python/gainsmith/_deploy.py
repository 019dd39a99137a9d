"""The jobs for embedding the chain, for timing it, and for joining the work of a farm."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._call import Call, selection
from ._keywords import Data, Events, PathLike, Quiet, Search, Selector
from ._results import Sweep, Tracks

if TYPE_CHECKING:
    from typing_extensions import Unpack

_ON_EVENTS = ("find", "reconstruct", "straws")


def headers(
    out: PathLike,
    *,
    tuning: PathLike | None = None,
    selector: Selector | None = None,
    data: Events | None = None,
    events: Events | None = None,
    gain: PathLike | None = None,
    vertices: bool = False,
    **keywords: Unpack[Search],
) -> list[Path]:
    """Writes the chain's C++ into `out`, with the tables of any `detector`, and gives the files.

    `data` are events to derive a tuning from. `events` add the standalone program and its sample.
    """
    with Call("headers", keywords, Search) as call:
        call.demand_setup()
        given = {"data": data, "events": events}
        folders = {key: call.events(value) for key, value in given.items() if value is not None}
        has_setup = any(keywords.get(key) is not None for key in ("detector", "field", "config"))
        options = {
            "tuning": tuning,
            "selector": selection(selector),
            "gain": gain,
            "vertices": vertices,
        }
        files, _ = call.run(None, out=out, has_setup=has_setup, **options, **folders)
        return [Path(file) for file in files]


def bench(
    subject: PathLike,
    data: Data | Events = None,
    *,
    device: str | None = None,
    tuning: PathLike | None = None,
    selector: Selector | None = None,
    gain: PathLike | None = None,
    kernel: str | None = None,
    vertices: bool | None = None,
    all_cores: bool | None = None,
    events: int | None = None,
    tracks: int | None = None,
    in_flight: int | None = None,
    out: PathLike | None = None,
    **keywords: Unpack[Search],
) -> dict[str, Any]:
    """Times a model's header, or `"fit"`, `"find"`, `"reconstruct"`, `"propagate"` or `"straws"`.

    It gives what the command prints with `--json`. A keyword that its subject lacks is an error.
    """
    with Call("bench", keywords, Search) as call:
        source: Any = None
        if subject in _ON_EVENTS:
            call.demand_setup()
            source = None if data is None else call.events(data)
        elif data is not None:
            source = call.rows(data, for_new_model=False)
        result, _ = call.run(
            subject=subject,
            data=source,
            device=device or ("auto" if subject in (*_ON_EVENTS, "propagate") else "cuda"),
            tuning=tuning,
            selector=selection(selector),
            gain=gain,
            kernel=kernel,
            vertices=vertices,
            all_cores=all_cores,
            events=events,
            tracks=tracks,
            in_flight=in_flight,
            out=out,
        )
        return dict(result)


def merge(
    shards: Sequence[PathLike], out: PathLike, **keywords: Unpack[Quiet]
) -> Path | Tracks | Sweep:
    """Joins the folders of a job's shards, and gives what that job gives without `shard`."""
    with Call("merge", keywords, Quiet) as call:
        result, _ = call.run(shards=list(shards), out=out)
    if result is None:
        return Path(out)
    if "findings" in result:
        return Sweep(result, out)
    return Tracks(result, out, "parquet" if Path(out, "tracks.parquet").is_file() else "csv")

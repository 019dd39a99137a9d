"""Lets a job read tables in memory, under names that stand for them, and ROOT's trees."""

from __future__ import annotations

import itertools
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import DataError
from ._keywords import Events
from ._tables import Columns, wire

_PARTS = {"measurements", "cells", "measurement-simhit-map", "hits", "particles", "truth"}
_lent: dict[str, Columns] = {}
_lock = threading.Lock()


class Source(Protocol):
    names: list[str]

    def batches(self, columns: Sequence[int]) -> Iterator[list[NDArray[Any]]]: ...


class Cursor:
    """One pass over a table."""

    def __init__(self, source: Source) -> None:
        self.names, self._source = source.names, source
        self._batches: Iterator[list[NDArray[Any]]] | None = None

    def next_batch(self, columns: list[int]) -> list[object] | None:
        self._batches = self._batches or self._source.batches(columns)
        batch = next(self._batches, None)
        return None if batch is None else [wire(column) for column in batch]


def open_table(name: str) -> Cursor:
    """The native module calls this for a name that is lent, and for a ROOT file."""
    if name in _lent:
        return Cursor(_lent[name])
    from ._root import Tree  # uproot takes a second to import.

    return Cursor(Tree(name))


@contextmanager
def lend(table: Columns, name: str | None = None) -> Iterator[str]:
    """Gives the name by which a job finds the table, and by which its messages call it."""
    with _lock:
        names = (f"<table {k}>" if k > 1 else "<table>" for k in itertools.count(1))
        name = name or next(free for free in names if free not in _lent)
        _lent[name] = table
    _native.set_lent(name, True)
    try:
        yield name
    finally:
        _native.set_lent(name, False)
        del _lent[name]


@contextmanager
def lend_events(events: Events) -> Iterator[str]:
    """Gives a folder whose files are empty, and stand for each event's rows of these tables."""
    with tempfile.TemporaryDirectory() as folder, ExitStack() as loans:
        for (number, part), table in _parts(events).items():
            file = Path(folder, f"event{number:09}-{part}.csv")
            file.touch()
            loans.enter_context(lend(table, str(file)))
        yield folder


def _parts(events: Events) -> dict[tuple[int, str], Columns]:
    is_list = isinstance(events, list | tuple)
    tables = [
        (position, part, table)
        for position, event in enumerate(events if is_list else [events])
        for part, table in _tables(event).items()
    ]
    parts: dict[tuple[int, str], Columns] = {}
    for position, part, table in tables:
        for number, rows in _by_event(table, position):
            if parts.setdefault((number, part), rows) is not rows:
                raise DataError(f"two tables hold the {part} of event {number}")
    if not parts:
        raise DataError("the events hold no hits")
    # An event with no row in one of the tables has an empty one.
    for number in {number for number, _ in parts}:
        for _, part, table in () if is_list else tables:
            parts.setdefault((number, part), table.select(np.arange(0)))
    return parts


def _tables(event: Events) -> dict[str, Columns]:
    if isinstance(event, Mapping) and event.keys() <= _PARTS:
        return {part: Columns.of(table) for part, table in event.items()}
    table = Columns.of(event)
    is_trackml = "hit_id" in table.names and "measurement_id" not in table.names
    return {"hits" if is_trackml else "measurements": table}


def _by_event(table: Columns, otherwise: int) -> Iterator[tuple[int, Columns]]:
    name = next((name for name in ("event", "event_id") if name in table.names), None)
    if name is None:
        yield otherwise, table
        return
    numbers = table.arrays[table.names.index(name)]
    if numbers.dtype.kind not in "iuf" or not np.all((numbers >= 0) & (numbers % 1 == 0)):
        raise DataError(f"the column `{name}` must hold whole numbers from 0")
    order = np.argsort(numbers, kind="stable")
    different, starts = np.unique(numbers[order], return_index=True)
    for number, rows in zip(different, np.split(order, starts[1:]), strict=False):
        yield int(number), table.select(rows)

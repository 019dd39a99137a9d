"""Arrays and frames as the named columns that a job reads."""

from __future__ import annotations

import decimal
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import DataError
from ._keywords import Table

BATCH_ROWS = 65_536


class Columns:
    """A table in memory. A matrix `X` among its columns becomes `X[0]`, `X[1]` and so on."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self.arrays: list[NDArray[Any]] = []
        #: Whether it was one array, whose columns have no names.
        self.is_bare = False
        self._matrices: dict[str, list[str]] = {}

    @classmethod
    def of(cls, table: Table) -> Columns:
        """The columns of any table. Those of a bare array are named by their positions."""
        if isinstance(table, Columns):
            return table
        if type(table).__name__ == "LazyFrame":
            table = table.collect()
        columns, named = cls(), _named_columns(table)
        if named is None:
            columns.is_bare, matrix = True, _array(table)
            if matrix.ndim not in (1, 2):
                raise DataError(f"this {type(table).__name__} of shape {matrix.shape} is no table")
            named = list(enumerate(matrix.T if matrix.ndim == 2 else [matrix]))
        for name, column in named:
            columns.add(str(name), column)
        return columns

    def __len__(self) -> int:
        return len(self.arrays[0]) if self.arrays else 0

    def add(self, name: str, column: Any) -> list[str]:
        """Appends a vector or a matrix, and gives the names that it gets."""
        array = _array(column)
        if array.ndim not in (1, 2):
            raise DataError(f"`{name}` has the shape {array.shape}, and is no vector or matrix")
        if self.arrays and len(array) != len(self):
            raise DataError(f"`{name}` has {len(array)} rows, and `{self.names[0]}` {len(self)}")
        names = [name]
        if array.ndim == 2:
            names = self._matrices[name] = [f"{name}[{k}]" for k in range(array.shape[1])]
        self.names += names
        self.arrays += list(array.T) if array.ndim == 2 else [array]
        return names

    def join(self, keyword: str, values: Table) -> list[str]:
        """Appends the columns that a keyword holds, and gives their names."""
        named = _named_columns(values)
        if named is None:
            name, array = getattr(values, "name", None), _array(values)
            usual = "y" if keyword == "targets" else keyword
            is_column = array.ndim == 2 and array.shape[1] == 1
            named = [(name or usual, array[:, 0] if is_column else array)]
        names = []
        for name, column in named:
            if str(name) in self.names:
                raise DataError(f"`{keyword}` holds `{name}`, which the data have too: name it")
            names += self.add(str(name), column)
        return names

    def expand(self, names: list[str]) -> list[str]:
        """The names, with the columns of each matrix in its place."""
        return [column for name in names for column in self._matrices.get(name, [name])]

    def select(self, rows: NDArray[Any]) -> Columns:
        """A table of the rows at these positions."""
        part = Columns()
        part.names, part.arrays = self.names, [array[rows] for array in self.arrays]
        return part

    def batches(self, columns: Sequence[int]) -> Iterator[list[NDArray[Any]]]:
        for start in range(0, len(self), BATCH_ROWS):
            yield [self.arrays[column][start : start + BATCH_ROWS] for column in columns]


def is_names(value: object) -> bool:
    """Whether a keyword names columns. An array or a series holds values, unless it is of text."""
    if isinstance(value, str | int | np.integer | range):
        return True
    if isinstance(value, list | tuple):
        are_positions = all(type(item) is int for item in value) and len(set(value)) == len(value)
        return are_positions or all(isinstance(item, str) for item in value)
    return type(value).__name__ in ("Index", "RangeIndex")


def wire(column: NDArray[Any]) -> tuple[str, bytes] | list[object]:
    """A column for the native module: its type's letter and its numbers' bytes, or objects."""
    kind = column.dtype.kind
    if kind in "mM":
        return list(column)
    if kind not in "fiub" or np.ma.is_masked(column):
        return [_scalar(value) for value in column.tolist()]
    letter = {"u": "Q", "f": "f" if column.dtype.itemsize <= 4 else "d"}.get(kind, "q")
    return letter, np.asarray(column, dtype=letter).tobytes()


def _scalar(value: object) -> object:
    if isinstance(value, decimal.Decimal):
        return float(value)
    if type(value).__name__ == "NAType":
        return None
    return value.item() if isinstance(value, np.number | np.bool_) else value


def _named_columns(table: Table) -> list[tuple[object, Any]] | None:
    if isinstance(table, Mapping) or (hasattr(table, "iloc") and hasattr(table, "columns")):
        return list(table.items())
    names = (
        getattr(getattr(table, "dtype", None), "names", None)  # Records of NumPy.
        or getattr(table, "column_names", None)  # Arrow.
        or getattr(table, "columns", None)  # Polars.
    )
    return [(name, table[name]) for name in names] if names else None


def _array(column: Any) -> NDArray[Any]:
    if hasattr(column, "detach"):
        column = column.detach().cpu()
    try:
        array: NDArray[Any] = np.asanyarray(column)
    except (TypeError, ValueError) as error:
        raise DataError(f"this {type(column).__name__} makes no array: {error}") from None
    return array

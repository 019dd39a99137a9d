"""A TTree or an RNTuple as a table, read through uproot a batch at a time.

Jagged branches are flattened: a row is one of their elements, and a branch with one value for
each entry is repeated beside them. The message of an exception here is a cause, to which the
native module adds the file's name.
"""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
import uproot
from numpy.typing import NDArray

from ._errors import FileError
from ._tables import BATCH_ROWS

_TREES = ("TTree", "TNtuple", "TNtupleD", "ROOT::RNTuple")


class Tree:
    """The tree that is named as `file.root:tree`, or else the only one of its file."""

    def __init__(self, name: str) -> None:
        path, _, key = (name, "", "") if os.path.isfile(name) else name.rpartition(":")
        with _reading():
            # A path object is never taken for a URL.
            file = uproot.open(Path(path), array_cache=None)
            size, whole = os.path.getsize(path), file.file.fEND
            if size < whole:
                raise FileError(f"this ROOT file is cut short: it has {size} of {whole} bytes")
            self._tree = file[_choose(file.classnames(cycle=False), key.strip("/"))]
            keys = self._tree.keys()
            separator = "/" if isinstance(self._tree, uproot.TTree) else "."
            parents = {key.rpartition(separator)[0] for key in keys}
            leaves = (key for key in keys if key not in parents)
            self._columns = [(key, field) for key in leaves for field in self._fields(key)]
        # A TTree's branch goes by its last name, without its length, unless another has that too.
        whole = [f"{key}.{field}" if field else key for key, field in self._columns]
        short = [re.sub(r".*/|\[\w*\]", "", name) for name in whole]
        uses = Counter(short)
        self.names = [a if uses[a] == 1 else b for a, b in zip(short, whole, strict=True)]

    def _fields(self, key: str) -> list[str]:
        """The leaves of a TTree's branch that has several, and otherwise one empty name."""
        leaves = self._tree[key].member("fLeaves") if isinstance(self._tree, uproot.TTree) else []
        return [leaf.member("fName") for leaf in leaves] if len(leaves) > 1 else [""]

    def batches(self, columns: Sequence[int]) -> Iterator[list[NDArray[Any]]]:
        names, start, step = [self.names[column] for column in columns], 0, 1024
        while names and start < self._tree.num_entries:
            stop = min(start + step, self._tree.num_entries)
            with _reading():
                branches = [self._read(*self._columns[column], start, stop) for column in columns]
            batch = _flatten(names, branches, np.arange(start, stop))
            yield batch
            # Entries with many elements are taken fewer at a time.
            limit = 4 * step * BATCH_ROWS // max(len(batch[0]), 1)
            start, step = stop, max(1, min(4 * step, limit))

    def _read(self, key: str, field: str, start: int, stop: int) -> Any:
        branch = self._tree[key].array(entry_start=start, entry_stop=stop)
        return branch[field] if field else branch


def _choose(classes: dict[str, str], key: str) -> str:
    trees = [name for name, kind in classes.items() if kind in _TREES]
    if key.partition(";")[0] in trees or (not key and len(trees) == 1):
        return key or trees[0]
    listed = ", ".join(f"`{name}`" for name in trees)
    if key in classes:
        raise FileError(f"`{key}` is a {classes[key]}, and no TTree or RNTuple")
    if not trees:
        raise FileError("holds no TTree or RNTuple")
    if key:
        raise FileError(f"has no tree `{key}`, but {listed}")
    raise FileError(f"holds the trees {listed}: name one, as in `file.root:{trees[0]}`")


def _flatten(names: list[str], branches: list[Any], entries: NDArray[Any]) -> list[NDArray[Any]]:
    """Makes rows of branches. Lists go side by side only if they are equally long in each entry."""
    while lists := [k for k, branch in enumerate(branches) if branch.ndim > 1]:
        counts = [ak.to_numpy(ak.num(branches[k], axis=1)) for k in lists]
        for k, lengths in zip(lists, counts, strict=True):
            for at in np.flatnonzero(lengths != counts[0])[:1]:
                raise FileError(
                    f"entry {entries[at]}: `{names[lists[0]]}` has {counts[0][at]} values and "
                    f"`{names[k]}` has {lengths[at]}, so they make no rows together"
                )
        parents = np.repeat(np.arange(len(counts[0])), counts[0])
        entries = entries[parents]
        branches = [
            ak.flatten(branch, axis=1) if k in lists else branch[parents]
            for k, branch in enumerate(branches)
        ]
    return [_column(branch) for branch in branches]


def _column(branch: Any) -> NDArray[Any]:
    """A flat branch as an array. Records and variants become objects that are no number."""
    is_plain = not branch.fields and not branch.layout.is_union
    column: NDArray[Any] = ak.to_numpy(branch) if is_plain else np.full(len(branch), object())
    return column


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except FileError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:300] or type(error).__name__
        raise FileError(f"uproot cannot read it, so it may be damaged: {cause}") from None

"""What the jobs give. In a notebook, a result that ends a cell shows its report."""

from __future__ import annotations

import hashlib
import html
import json
import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._call import Call
from ._errors import FileError
from ._keywords import Data, PathLike, Quiet, Rows
from ._predict import predict, records

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Report:
    """The figures of a job. Printing it gives what the command prints."""

    def __init__(self, result: dict[str, Any]) -> None:
        #: All of `metrics.json`.
        self.metrics: dict[str, Any] = json.loads(result["metrics"])
        #: The text of `report.html`.
        self.html: str = result["html"]
        self._summary: str = result["summary"]

    def __repr__(self) -> str:
        return self._summary

    def _repr_html_(self) -> str:
        return _framed(self.html)


def _framed(page: str) -> str:
    style = "width: 100%; height: 40em; border: 0; background: white"
    return f'<iframe sandbox style="{style}" srcdoc="{html.escape(page)}"></iframe>'


class Verdict(Report):
    """A model's figures on some data. It is true if the model passed the gate."""

    def __init__(self, result: dict[str, Any]) -> None:
        super().__init__(result)
        #: Whether every check passed.
        self.passed: bool = result["passed"]

    def __bool__(self) -> bool:
        return self.passed


class Model(os.PathLike[str]):
    """A `model.safetensors`. It serves wherever the path of one does."""

    def __init__(self, path: PathLike) -> None:
        #: The model's file.
        self.path = Path(path).absolute()
        self._digest = self._present_digest()

    def _present_digest(self) -> bytes:
        try:
            return hashlib.sha256(self.path.read_bytes()).digest()
        except OSError as error:
            raise FileError(f"{self.path}: cannot open: {error.strerror}") from None

    def __fspath__(self) -> str:
        if self._present_digest() != self._digest:
            raise FileError(f"{self.path}: another model has replaced it: give each its own `out`")
        return str(self.path)

    def __repr__(self) -> str:
        return f"Model({str(self.path)!r})"

    def predict(
        self, data: Data, *, mixture: bool = False, **keywords: Unpack[Rows]
    ) -> NDArray[np.void]:
        """What its header gives for each row, as `gainsmith.predict` describes it."""
        return predict(self, data, mixture=mixture, **keywords)


class Delivery(Verdict, Model):
    """A new model with its verdict on the test data. It has passed only if its header is sound."""

    def __init__(self, result: dict[str, Any], folder: PathLike) -> None:
        Verdict.__init__(self, result)
        Model.__init__(self, Path(folder, "model.safetensors"))
        #: The C++ header.
        self.header: Path = self.path.with_name(f"{self.metrics['header']}.cuh")


class Sweep:
    """The models that `sweep` tried. It is true if one of them passed the gate."""

    def __init__(self, result: dict[str, Any], folder: PathLike) -> None:
        findings = result["findings"]
        #: For each model: its `name`, its cost in `dp4a`, its `error` and the gate's `faults`.
        self.trials: list[dict[str, Any]] = findings["trials"]
        #: The cheapest model that passes, if one does.
        self.cheapest: Model | None = None
        if name := findings["cheapest"]:
            self.cheapest = Model(Path(folder, name, "model.safetensors"))
        #: The text of `sweep.html`.
        self.html: str = result["html"]

    def __bool__(self) -> bool:
        return self.cheapest is not None

    def __repr__(self) -> str:
        return f"Sweep({len(self.trials)} models, cheapest={self.cheapest!r})"

    def _repr_html_(self) -> str:
        return _framed(self.html)


class Tuning(os.PathLike[str]):
    """The folder that `tune` wrote. It serves wherever the path of one does."""

    def __init__(self, folder: PathLike, has_selector: bool, passed: bool) -> None:
        #: The folder's path.
        self.folder = Path(folder).absolute()
        files = [self.folder / f"{name}.safetensors" for name in ("selector", "triplets")]
        #: The last network of the first pass, if it has any.
        self.selector = Model(next(filter(Path.exists, files))) if has_selector else None
        #: Whether the first events, reconstructed with it, passed the self-check.
        self.passed = passed

    def __fspath__(self) -> str:
        return str(self.folder)

    def __repr__(self) -> str:
        return f"Tuning({str(self.folder)!r})"


@dataclass(frozen=True)
class Candidates(os.PathLike[str]):
    """The table that `candidates` wrote. It serves wherever the path of one does."""

    path: PathLike
    #: The names of its features, in the order of their columns.
    features: list[str] = field(repr=False)
    events: int
    rows: int
    #: The rows whose label is 1.
    true_rows: int

    def __fspath__(self) -> str:
        return os.fspath(self.path)


class Tracks(Verdict):
    """The tracks of some events. It is true if they passed the self-check.

    Each table is an array of records, read when first used. An empty cell is NaN, or -1 in a
    column of whole numbers.
    """

    def __init__(self, result: dict[str, Any], folder: PathLike, format: str) -> None:
        super().__init__(result)
        #: The folder of the files. A temporary one lasts as long as this object.
        self.folder = Path(folder).absolute()
        self._format = format

    @cached_property
    def tracks(self) -> NDArray[np.void]:
        """A row for each track, with its parameters at the perigee."""
        return self._read("tracks")

    @cached_property
    def hits(self) -> NDArray[np.void]:
        """A row for each hit of a track: `event`, `track` and `measurement_id`."""
        return self._read("track_hits")

    @cached_property
    def states(self) -> NDArray[np.void]:
        """Each hit's smoothed state and unbiased residual, if `states=True` was given."""
        return self._read("track_states")

    @cached_property
    def vertices(self) -> NDArray[np.void]:
        """The primary vertices, the hardest of each event first, if `vertices=True` was given."""
        return self._read("vertices")

    def to_root(self, path: PathLike) -> None:
        """Writes a new ROOT file with the trees `tracks`, `track_hits` and any `vertices`.

        A tree has an entry for each row. A file that exists is an error.
        """
        import awkward
        import uproot

        has_vertices = self.file("vertices").is_file()
        tables = {"tracks": self.tracks, "track_hits": self.hits}
        tables |= {"vertices": self.vertices} if has_vertices else {}
        if os.path.lexists(path):
            raise FileError(f"{path}: exists already: remove it, or give another name")
        with uproot.create(path) as file:
            for name, table in tables.items():
                columns = {key: table[key] for key in table.dtype.names or ()}
                words = [key for key, column in columns.items() if column.dtype.kind in "UO"]
                types = {key: "string" if key in words else columns[key].dtype for key in columns}
                columns |= {key: awkward.Array(columns[key].tolist()) for key in words}
                tree = file.mktree(name, types)
                if len(table):
                    tree.extend(columns)

    def file(self, stem: str) -> Path:
        """The path of one of its tables, such as `track_hits`."""
        return self.folder / f"{stem}.{self._format}"

    def _read(self, stem: str) -> NDArray[np.void]:
        file = self.file(stem)
        if not file.is_file():
            raise FileError(f"{file}: was not written")
        with Call("read", {"quiet": True}, Quiet) as call:
            return records(*call.run(path=file))

"""The keywords that several functions share. Each means what the flag of its name means."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypedDict

PathLike: TypeAlias = "str | os.PathLike[str]"
#: Columns by name or by position.
Names: TypeAlias = "str | int | Sequence[str | int]"
#: An array, a data frame, an Arrow table, or a dictionary of columns.
Table: TypeAlias = Any
#: A file or a table, or a list of them. A tree of a ROOT file is named as `file.root:tree`.
Data: TypeAlias = Any
#: A folder of events, or hits in memory as `gainsmith.reconstruct` describes them.
Events: TypeAlias = Any
#: A place in the chain at which a classifier may select.
Place: TypeAlias = Literal["triplets", "ntuplets", "later_ntuplets", "tracks"]
#: "cuts" for none of the tuning's classifiers, a model, a list of those, or models by their places.
Selector: TypeAlias = "PathLike | Sequence[PathLike] | Mapping[Place, PathLike]"
#: What a model's layers compute in. `auto` takes the cheapest mixture that is within the limit.
Precision: TypeAlias = Literal["auto", "int8", "fp16", "fp32"]


class Quiet(TypedDict, total=False):
    #: Show no progress. Warnings remain.
    quiet: bool


class Configured(Quiet, total=False):
    #: A TOML config, or a dictionary of its tables. Keywords override it.
    config: PathLike | Mapping[str, Mapping[str, Any]] | None


class Rows(Quiet, total=False):
    """How data are read. `targets`, `label` and `weight` name columns, or hold their values."""

    inputs: Names | None
    targets: Names | Table | None
    label: str | int | Table | None
    weight: str | int | Table | None
    skip_invalid: bool
    decimal: Literal["point", "comma"]
    first_row: Literal["names", "numbers"]


class Calibration(Rows, Configured, total=False):
    """How the columns of a table become a model."""

    ramps: int
    #: The class that counts as signal, or several.
    signal: int | Sequence[int]
    #: A CSV file of your own cuts, in place of `efficiency` and `bins`.
    cuts: PathLike
    efficiency: float
    #: Columns, or the edges of each one's bins.
    bins: str | Sequence[str] | Mapping[str, Sequence[float]]
    seed: int


class Setup(Configured, total=False):
    """A detector in a field."""

    detector: PathLike
    field: PathLike
    map_units: Sequence[str]
    mirror: Sequence[str]


class Generation(Setup, total=False):
    """The tracks that are generated for a gain."""

    tracks: int
    mass: float
    pt: tuple[float, float]
    eta: tuple[float, float]
    seed: int


class Course(Calibration, total=False):
    """What a network learns, and the course of its training."""

    log: Names
    bypass: bool
    #: Learn each target's distribution, and give a sigma with each value.
    uncertainty: bool
    components: int
    encoding: Literal["residual", "compact", "raw"]
    loss: Literal["filter", "gain", "plain"]
    float_steps: int
    qat_steps: int
    batch: int
    learning_rate: float
    qat_learning_rate: float
    schedule: Literal["linear", "cosine", "constant"]


class Training(Course, total=False):
    """The same, with the network's hidden layers."""

    widths: Sequence[int]


class Thresholds(Configured, total=False):
    """What passes the gate."""

    max_mse: float
    max_fallback: float
    max_sigma_ratio: float
    max_first_sigma_ratio: float
    max_rms: float
    max_absolute_rms: float
    max_coverage_error: float
    max_bin_coverage_error: float
    max_bias: float
    min_efficiency: float
    max_fake_rate: float


class Cells(Setup, total=False):
    """How the cells of events become hits."""

    #: The size of a cell in mm, for all modules or by volume.
    pitch: tuple[float, ...] | Mapping[int, tuple[float, ...]]
    ignore_cells: bool


class Beam(Setup, total=False):
    """Where the collisions are."""

    beam_spot: tuple[float, float]
    beam_centre: tuple[float, float, float]


class Search(Cells, Beam, total=False):
    """The tracks to find."""

    #: Electrons get a fit that a network corrects for bremsstrahlung.
    particle: Literal["pion", "electron"]
    min_pt: float
    max_d0: float
    #: A table of dead and noisy modules, with the columns `geometry_id` and `status`.
    bad_modules: PathLike


class Acceptance(TypedDict, total=False):
    """The cuts that define the efficiencies."""

    max_eta: float
    min_hits: int
    max_radius: float
    displaced_hits: int
    displaced_radii: tuple[float, float]
    displaced_pt: float
    vertex_distance: float


class Run(Training, Generation, Thresholds, total=False):
    """The keywords of `run`."""


class Sweeping(Course, Generation, Thresholds, total=False):
    """The keywords of `sweep`."""


class Fitting(Rows, Cells, total=False):
    """The keywords of `fit`."""


class Import(Calibration, Thresholds, total=False):
    """The keywords of `quantize`."""


class Gating(Rows, Thresholds, Cells, total=False):
    """The keywords of `gate`."""


#: The keys of the config that a keyword sets.
CONFIG_KEYS = {
    keyword: [f"{table}.{keyword}"]
    for table, keywords in {
        "table": "inputs targets log ramps bypass uncertainty components",
        "classifier": "label weight signal cuts efficiency bins",
        "surrogate": "encoding loss",
        "train": "widths float_steps qat_steps batch learning_rate qat_learning_rate schedule",
        "generate": "tracks detector field",
        "generate.gun": "mass pt eta",
        "gate": "max_fallback max_sigma_ratio max_first_sigma_ratio",
        "table_gate": "max_rms max_absolute_rms max_coverage_error max_bin_coverage_error max_bias",
        "classifier_gate": "min_efficiency max_fake_rate",
    }.items()
    for keyword in keywords.split()
} | {
    "seed": ["generate.seed", "train.seed"],
    "map_units": ["generate.map.units"],
    "mirror": ["generate.map.mirror"],
    "max_mse": ["gate.max_mse", "table_gate.max_mse"],
}

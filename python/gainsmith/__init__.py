"""Small INT8 networks for GPU track reconstruction, as verified C++ and CUDA headers.

Each function does what the command of its name does, and writes the same bytes. Its keywords are
that command's flags. Where the command takes a file of rows, the function also takes an array, a
data frame or a dictionary of columns.

    made = gainsmith.run(frame, inputs=["p", "x0"], targets=["angle"], name="highland")
    made.passed, made.header, made.predict(frame)["angle"]
"""

from ._deploy import bench, headers, merge
from ._errors import (
    DataError,
    DeviceError,
    Error,
    FileError,
    GainsmithWarning,
    SettingError,
    TrainingError,
)
from ._events import candidates, find, reconstruct, score, simulate, tune
from ._fit import fit
from ._models import export, gate, generate, inspect, quantize, run, sweep, train, verify
from ._native import __version__
from ._predict import predict
from ._results import Candidates, Delivery, Model, Report, Sweep, Tracks, Tuning, Verdict

__all__ = [
    "Candidates",
    "DataError",
    "Delivery",
    "DeviceError",
    "Error",
    "FileError",
    "GainsmithWarning",
    "Model",
    "Report",
    "SettingError",
    "Sweep",
    "Tracks",
    "TrainingError",
    "Tuning",
    "Verdict",
    "__version__",
    "bench",
    "candidates",
    "export",
    "find",
    "fit",
    "gate",
    "generate",
    "headers",
    "inspect",
    "merge",
    "predict",
    "quantize",
    "reconstruct",
    "run",
    "score",
    "simulate",
    "sweep",
    "train",
    "tune",
    "verify",
]

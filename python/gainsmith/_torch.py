"""A live `torch.nn.Module` as the function that a job imitates."""

from __future__ import annotations

import contextlib
import functools
import io
import threading
import warnings
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np

from ._errors import DataError

#: A module's files, best first, whether it is a classifier, and its function of rows of doubles.
Live: TypeAlias = tuple[list[bytes], bool, Callable[[bytes, int], bytes]]

_BATCH_ROWS = 8192
#: The operations that only move numbers, as autograd's names for them begin.
_MOVES = ("Squeeze", "Unsqueeze", "View", "UnsafeView", "Reshape", "Select", "Clone", "ToCopy")


@contextlib.contextmanager
def live(module: Any, inputs: int | None) -> Iterator[Live]:
    """Lends a module to a job, in evaluation mode so that Dropout and BatchNorm stand still."""
    if not any(base.__module__.startswith("torch.nn") for base in type(module).__mro__):
        raise DataError(f"this {type(module).__name__} is neither a file nor a torch.nn.Module")
    import torch

    like = next(module.parameters(), torch.zeros(1))
    # A job that is stopped may outlive its call, and must not run a module that trains again.
    in_use, is_returned = threading.Lock(), False

    def forward(values: bytes, width: int) -> bytes:
        rows = torch.tensor(np.frombuffer(values).reshape(-1, width))
        with in_use, torch.no_grad():
            if is_returned:
                raise RuntimeError("the job was stopped")
            outputs = [_run(module, batch.to(like)) for batch in torch.split(rows, _BATCH_ROWS)]
        return torch.cat(outputs).cpu().double().numpy().tobytes()

    modes = {part: part.training for part in module.modules()}
    module.eval()
    try:
        first = next((tensor.shape[1] for tensor in module.parameters() if tensor.ndim == 2), None)
        probes = [like.new_ones(2, width, requires_grad=True) for width in (inputs, first) if width]
        with torch.enable_grad():
            is_classifier = any(_ends_in_probabilities(module, probe) for probe in probes)
        yield _saved(module, probes), is_classifier, forward
    finally:
        with in_use:
            is_returned = True
        for part, mode in modes.items():
            part.training = mode


def _run(module: Any, rows: Any) -> Any:
    outputs = module(rows)
    if isinstance(outputs, tuple | list) and all(hasattr(head, "reshape") for head in outputs):
        import torch

        outputs = torch.cat([head.reshape(len(rows), -1) for head in outputs], 1)
    if getattr(outputs, "shape", ())[:1] != (len(rows),):
        shape = tuple(getattr(outputs, "shape", ())) or type(outputs).__name__
        raise ValueError(f"it must give a tensor with a row for each of {len(rows)}, not {shape}")
    return outputs.reshape(len(rows), -1)


def _ends_in_probabilities(module: Any, probe: Any) -> bool:
    try:
        outputs = _run(module, probe)
    except Exception:
        return False  # The probe's width is a guess. The real rows will show what is wrong.
    step = outputs.grad_fn
    while step is not None and step.name().startswith(_MOVES):
        step = step.next_functions[0][0]
    name = "" if step is None else step.name()
    return name.startswith("Softmax") or (name.startswith("Sigmoid") and outputs.shape[1] == 1)


def _saved(module: Any, probes: list[Any]) -> list[bytes]:
    """The module in each form that it can be saved in: as a graph, whole, and as its weights."""
    import torch

    def as_graph(probe: Any) -> Callable[[Any], object]:
        return lambda file: torch.onnx.export(
            module,
            (probe.detach(),),
            file,
            dynamo=False,
            input_names=["x"],
            dynamic_axes={"x": [0]},
        )

    writers: list[Callable[[Any], object]] = [
        *map(as_graph, probes),
        functools.partial(torch.save, module),
        functools.partial(torch.save, module.state_dict()),
    ]
    files = []
    for write in writers:
        with contextlib.suppress(Exception), warnings.catch_warnings(), io.BytesIO() as file:
            warnings.simplefilter("ignore")
            write(file)
            files.append(file.getvalue())
    return files

"""The jobs that make, gate and use a model."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from . import _torch
from ._call import Call, is_path
from ._errors import GainsmithWarning
from ._keywords import (
    Data,
    Gating,
    Generation,
    Import,
    PathLike,
    Place,
    Precision,
    Quiet,
    Rows,
    Run,
    Sweeping,
    Training,
)
from ._results import Delivery, Model, Sweep, Verdict

if TYPE_CHECKING:
    from typing_extensions import Unpack


def run(
    data: Data = None,
    *,
    out: PathLike = "out",
    name: str | None = None,
    device: str = "auto",
    precision: Precision | None = None,
    **keywords: Unpack[Run],
) -> Delivery:
    """Trains a model, verifies its header on `device`, gates it, and writes four files to `out`.

    With `inputs` and `targets` it learns a function of a table's columns, and with `inputs` and
    `label` a classifier. `targets`, `label` and `weight` may be arrays beside the data, whose
    columns are then all inputs. With none of these it learns the Kalman gain, from the tracks of
    `data` or from generated ones. `name` is the header's namespace. The model is of INT8, unless
    `precision` says otherwise.

    After an interruption, the same call goes on from its checkpoint.
    """
    with Call("run", keywords, Run) as call:
        files = call.rows(data, for_new_model=True)
        result, _ = call.run(data=files, out=out, name=name, device=device, precision=precision)
        return Delivery(result, out)


def train(data: Data, *, out: PathLike = "out", **keywords: Unpack[Training]) -> Model:
    """Trains as `run` does, and writes only `model.safetensors` to `out`."""
    with Call("train", keywords, Training) as call:
        return Model(call.run(data=call.rows(data, for_new_model=True), out=out)[0])


def quantize(
    network: Any,
    data: Data,
    *,
    out: PathLike = "out",
    name: str | None = None,
    device: str = "auto",
    precision: Precision | None = None,
    key: str | None = None,
    activations: str | None = None,
    widths: Sequence[int] | None = None,
    float_steps: int | None = None,
    qat_steps: int | None = None,
    qat_learning_rate: float | None = None,
    **keywords: Unpack[Import],
) -> Delivery:
    """Makes your model the cheapest header that follows it on the rows of `data`.

    `network` is a `torch.nn.Module`, or the path of ONNX, of XGBoost's or LightGBM's model, of a
    file of `torch.save` or of safetensors. A module's `forward` is the truth: its graph is taken if
    that gives the same, and otherwise it is distilled. A final sigmoid or softmax makes a
    classifier. `metrics["fidelity"]` has the error against your model. If that is past its limit,
    the check `fidelity` fails and the result has not `passed`.

    A state dict records neither activations nor wiring. It is taken if `targets` or `label` confirm
    its reading, or if its keys are a `Sequential`'s and `activations` are given.

    `key` chooses among a file's state dicts or outputs. `widths` forces a distillation, and
    `precision` one precision for all layers.
    """
    with Call("quantize", keywords, Import) as call:
        files, live = call.rows(data, for_new_model=True), None
        if not is_path(network):
            live = call.enter_context(_torch.live(network, len(call.keywords.get("inputs", ()))))
            network = type(network).__name__
        result, _ = call.run(
            live,
            network=network,
            data=files,
            out=out,
            name=name,
            device=device,
            precision=precision,
            key=key,
            activations=activations,
            widths=widths,
            float_steps=float_steps,
            qat_steps=qat_steps,
            qat_learning_rate=qat_learning_rate,
        )
    made = Delivery(result, out)
    if failed := [check["name"] for check in made.metrics["checks"] if not check["passed"]]:
        warnings.warn(f"`gate` would fail {', '.join(failed)}", GainsmithWarning, stacklevel=2)
    return made


def sweep(
    data: Data = None,
    *,
    widths: Sequence[int | Sequence[int]] = (16, 24, 32),
    losses: Sequence[str] = (),
    seeds: Sequence[int] = (),
    jobs: int | None = None,
    out: PathLike = "sweep",
    shard: str | None = None,
    **keywords: Unpack[Sweeping],
) -> Sweep:
    """Trains and gates a model for each network, loss and seed, on the data that `run` takes.

    In `widths`, 32 makes every hidden layer that wide, and `(32, 16)` is two layers.
    """
    with Call("sweep", keywords, Sweeping) as call:
        files = call.rows(data, for_new_model=True)
        layers = [np.atleast_1d(network) for network in widths]
        grid = {"widths": layers, "losses": losses, "seeds": seeds, "jobs": jobs, "shard": shard}
        return Sweep(call.run(None, data=files, out=out, **grid)[0], out)


def inspect(model: PathLike, data: Data = None, **keywords: Unpack[Rows]) -> dict[str, Any]:
    """A model's card, and what each of its layers loses to rounding on these rows or on others."""
    with Call("inspect", keywords, Rows) as call:
        return dict(call.run(model=model, data=call.rows(data, for_new_model=False))[0])


def generate(out: PathLike, **keywords: Unpack[Generation]) -> Path:
    """Simulates and filters tracks into the dataset file `out`, to train or gate a gain on."""
    with Call("generate", keywords, Generation) as call:
        call.run(out=out)
        return Path(out)


def gate(
    model: PathLike,
    data: Data,
    *,
    baseline: PathLike | None = None,
    against: PathLike | None = None,
    out: PathLike | None = None,
    junit: PathLike | None = None,
    markdown: PathLike | None = None,
    tuning: PathLike | None = None,
    place: Place | None = None,
    device: str | None = None,
    **keywords: Unpack[Gating],
) -> Verdict:
    """Judges a model on data, of which the rows that it was trained on are left out.

    A gate that fails raises nothing: see `passed`. `baseline` is an earlier model, which this one
    may not be much worse than. `against` is the file that the model was imported from, which it
    must still follow. `out` is a folder for `metrics.json` and `report.html`.

    With `detector` and `field`, `data` are events with truth, and a selector or a gain is judged
    by the tracks of the whole chain, which runs on `device` with `tuning`. `place` is a selector's,
    unless its inputs show it.
    """
    with Call("gate", keywords, Gating) as call:
        if in_chain := bool(call.keywords.keys() & {"detector", "field"}):
            call.demand_setup()
            for keyword in ("max_sigma_ratio", "max_fallback"):
                call.config_keys[keyword] = [f"chain_gate.{keyword}"]
        files = call.folders(data) if in_chain else call.rows(data, for_new_model=False)
        result, _ = call.run(
            model=model,
            data=files,
            baseline=baseline,
            against=against,
            out=out,
            junit=junit,
            markdown=markdown,
            in_chain=in_chain,
            tuning=tuning,
            place=place,
            device=device,
        )
        return Verdict(result)


def export(
    model: PathLike,
    out: PathLike,
    *,
    format: Literal["header", "onnx"] = "header",
    name: str | None = None,
    check: bool = False,
) -> bool:
    """Writes a model's C++ header, or the ONNX graph of its integer network, to `out`.

    With `check` it writes nothing. It returns whether the file is up to date afterwards.
    """
    with Call("export", {}, Quiet) as call:
        return bool(call.run(model=model, out=out, format=format, name=name, check=check)[0])


def verify(
    model: PathLike,
    data: Data,
    *,
    header: PathLike | None = None,
    device: str = "auto",
    **keywords: Unpack[Rows],
) -> dict[str, Any]:
    """Compiles and runs a header on `device`. `passed` tells whether it equals its model."""
    with Call("verify", keywords, Rows) as call:
        files = call.rows(data, for_new_model=False)
        return dict(call.run(model=model, data=files, header=header, device=device)[0])

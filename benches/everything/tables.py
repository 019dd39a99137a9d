"""The jobs on tables, models and recorded tracks."""

import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import pyarrow
import torch
import xgboost
from numpy.typing import NDArray
from torch import nn

import gainsmith

from .job import Job, Reference, make, own_cpu_time, read, timed, write

NAMES = [f"x{k}" for k in range(12)]
COLUMNS = f"--inputs {','.join(NAMES)} --targets y"
WIDTHS, STEPS = [32, 32], {"float_steps": 2000, "qat_steps": 1000}
QUIET: dict[str, Any] = {"quiet": True}


def perceptron() -> nn.Module:
    torch.manual_seed(0)
    first, second = WIDTHS
    layers = [nn.Linear(len(NAMES), first), nn.Linear(first, second), nn.Linear(second, 1)]
    return nn.Sequential(layers[0], nn.ReLU(), layers[1], nn.ReLU(), layers[2])


def inputs_of(table: Any) -> NDArray[np.float32]:
    return np.column_stack([table[name] for name in NAMES]).astype(np.float32, copy=False)


def train_in_pytorch(path: str) -> nn.Module:
    """As many steps of as many rows, all of them in float."""
    table, network = read(path), perceptron()
    x, y = torch.from_numpy(inputs_of(table)), torch.tensor(np.asarray(table["y"], np.float32))
    optimiser = torch.optim.Adam(network.parameters(), 0.003, fused=True)
    for batch in torch.randint(len(x), (sum(STEPS.values()), 512)):
        optimiser.zero_grad()
        torch.autograd.backward(nn.functional.mse_loss(network(x[batch])[:, 0], y[batch]))
        optimiser.step()
    return network


def write_inputs(rows: int) -> None:
    x = np.random.default_rng(rows).normal(size=(rows, len(NAMES))).astype(np.float32)
    y = np.sin(x[:, 0]) * x[:, 1] + np.abs(x[:, 2:].sum(1)) / 3
    for name in ["rows.csv", "rows.parquet"]:
        write(pyarrow.table([*x.T, y], [*NAMES, "y"]), name)
    write(
        pyarrow.table([*x[:20_000].T + np.float32(0.01), y[:20_000]], [*NAMES, "y"]),
        "other.parquet",
    )
    network, batch = train_in_pytorch("other.parquet").eval(), {0: torch.export.Dim("rows")}
    torch.onnx.export(
        network, (torch.ones(2, len(NAMES)),), "net.onnx", dynamic_shapes=[batch], verbose=False
    )
    xgboost.XGBRegressor(n_estimators=200, max_depth=6).fit(x[:20_000], y[:20_000]).save_model(
        "forest.json"
    )


def in_onnxruntime(x: NDArray[np.float32]) -> Any:
    session = onnxruntime.InferenceSession("net.onnx")
    parts = (x[start : start + 8192] for start in range(0, len(x), 8192))
    return np.concatenate([session.run(None, {"input": part})[0][:, 0] for part in parts])


def in_xgboost(x: NDArray[np.float32]) -> Any:
    return xgboost.Booster(model_file="forest.json").inplace_predict(x)


def compiling(model: str) -> Reference:
    use = f"void use(const float (&x)[12], float (&y)[1]) {{ (void){model}::infer(x, y); }}"
    Path("use.cpp").write_text(f'#include "{model}/{model}.cuh"\n{use}\nint main() {{}}')
    return timed(
        "compiling the header",
        lambda: subprocess.run(["c++", "-std=c++17", "-O2", "use.cpp", "-o", "out"], check=True),
    )


def on_model(
    name: str, source: str, peer: str, evaluate: Callable[[Any], Any], size: str
) -> Iterator[Job]:
    make(name, f"quantize {source} --data other.parquet {COLUMNS} --name {name} --device cpu")
    model, frame = f"{name}/model.safetensors", read("rows.parquet").to_pandas()

    def predict(path: str) -> Job:
        out = path.replace("rows", "out")
        reference = timed(
            f"{peer} with pyarrow",
            lambda: write(pyarrow.table({"y": evaluate(inputs_of(read(path)))}), out),
        )
        return Job(
            f"predict, {name}",
            f"{size}, {path[5:]}",
            f"predict {model} --data {path} --out {out}",
            lambda: gainsmith.predict(model, path, **QUIET),
            reference,
        )

    yield from map(predict, ["rows.csv", "rows.parquet"])
    yield Job(
        f"predict, {name}",
        f"{size}, a frame",
        None,
        lambda: gainsmith.predict(model, frame, **QUIET),
        timed(peer, lambda: evaluate(inputs_of(frame))),
    )
    size, data = f"{size}, parquet", "rows.parquet"
    once = timed(f"{peer} with pyarrow", lambda: evaluate(inputs_of(read(data))))
    # These evaluate the header's model and its source.
    twice = Reference(f"twice {once.name}", lambda: 2 * once.seconds())
    yield Job(
        f"gate, {name}",
        size,
        f"gate {model} --data {data}",
        lambda: gainsmith.gate(model, data, **QUIET),
        twice,
    )
    yield Job(f"report, {name}", size, f"report {model} --data {data} --out out", None, twice)
    yield Job(
        f"inspect, {name}",
        size,
        f"inspect {model} --data {data}",
        lambda: gainsmith.inspect(model, data, **QUIET),
        twice,
    )
    checked = twice + compiling(name)
    yield Job(
        f"verify, {name}",
        size,
        f"verify {model} --data {data} --device cpu",
        lambda: gainsmith.verify(model, data, device="cpu", **QUIET),
        checked,
    )
    yield Job(
        f"quantize, {name}",
        size,
        f"quantize {source} --data {data} {COLUMNS} --device cpu --out out",
        lambda: gainsmith.quantize(source, data, inputs=NAMES, targets="y", device="cpu", **QUIET),
        checked,
    )
    loading = timed(f"loading it in {peer}", lambda: evaluate(np.ones((1, len(NAMES)), np.float32)))
    yield Job(
        f"export, {name}",
        "its model",
        f"export {model} --out out.cuh",
        lambda: gainsmith.export(model, "out.cuh"),
        loading,
    )


def training(size: str) -> Iterator[Job]:
    data, size = "rows.parquet", f"{size}, parquet"
    steps = "--float-steps {float_steps} --qat-steps {qat_steps}".format(**STEPS)
    flags = f"--data {data} {COLUMNS} {steps} --out out"
    keywords: dict[str, Any] = {"inputs": NAMES, "targets": "y", "out": "out"} | STEPS | QUIET
    pytorch = timed("PyTorch", lambda: train_in_pytorch(data))
    yield Job(
        "train",
        size,
        f"train {flags} --widths 32,32",
        lambda: gainsmith.train(data, widths=WIDTHS, **keywords),
        pytorch,
    )
    yield Job(
        "run",
        size,
        f"run {flags} --widths 32,32 --device cpu",
        lambda: gainsmith.run(data, widths=WIDTHS, device="cpu", **keywords),
        pytorch + compiling("net"),
    )
    four = Reference("PyTorch four times", lambda: 4 * pytorch.seconds())
    yield Job(
        "sweep",
        size,
        f"sweep {flags} --widths 32-32 --seeds 1,2,3,4",
        lambda: gainsmith.sweep(data, widths=[WIDTHS], seeds=[1, 2, 3, 4], **keywords),
        four,
    )


def on_tracks(count: int) -> Iterator[Job]:
    size, generate = f"{count:,} tracks", f"generate --tracks {count} --seed 7"
    make("tracks", generate)
    yield Job(
        "generate",
        size,
        f"{generate} --out out",
        lambda: gainsmith.generate("out", tracks=count, seed=7, **QUIET),
        own_cpu_time(f"{generate} --out out"),
    )
    fit = "fit --data tracks --out out.parquet"
    yield Job("fit", size, fit, lambda: gainsmith.fit("tracks", **QUIET), own_cpu_time(fit))
    gain = Path(__file__).resolve().parents[2] / "models/kalman_gain/model.safetensors"
    gate = f"gate {gain} --data tracks"
    yield Job(
        "gate, gain",
        size,
        gate,
        lambda: gainsmith.gate(gain, "tracks", **QUIET),
        own_cpu_time(gate),
    )


def jobs(is_large: bool) -> Iterator[Job]:
    rows = 2_000_000 if is_large else 2_000
    if not Path("forest.json").exists():
        write_inputs(rows)
    yield from on_model("net", "net.onnx", "ONNX Runtime", in_onnxruntime, f"{rows:,} rows")
    yield from on_model("forest", "forest.json", "XGBoost", in_xgboost, f"{rows:,} rows")
    yield from training(f"{rows:,} rows")
    yield from on_tracks(100_000 if is_large else 1_000)

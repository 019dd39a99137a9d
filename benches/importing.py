"""Imports classifiers with default settings, and holds each score against ONNX Runtime's.

The networks are made to be hard: they decide sharply, and some inputs have heavy tails. It needs
`gainsmith` on PATH, and prints a Markdown table. Names of activations choose among its rows.
"""

import re
import resource
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from numpy.typing import NDArray
from torch import nn

#: The activation, the inputs, the hidden layers, the width of the log-normal tails, and the rows.
CASES: list[tuple[type[nn.Module], int, list[int], float, int]] = [
    (nn.ReLU, 8, [32, 32], 1.0, 1000),
    (nn.ReLU, 20, [64, 64, 64], 0.0, 5000),
    (nn.ReLU, 10, [256, 256], 1.0, 5000),
    (nn.LeakyReLU, 16, [64, 64, 64], 0.0, 5000),
    (nn.GELU, 10, [64, 64], 0.5, 5000),
    (nn.SiLU, 6, [32, 32], 0.5, 5000),
    (nn.ELU, 6, [16, 16], 0.5, 5000),
    (nn.Tanh, 12, [64, 64], 0.5, 5000),
    (nn.Sigmoid, 6, [32], 0.5, 5000),
]
TRAINING_ROWS, NEW_ROWS = 20_000, 10_000


def sample(inputs: int, tails: float) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    rng = np.random.default_rng(inputs)
    x = rng.normal(size=(TRAINING_ROWS + NEW_ROWS, inputs))
    a, b, c, d = (x @ rng.normal(size=(inputs, 4)) / np.sqrt(inputs)).T
    if tails:
        x[:, ::3] = 100 * np.exp(tails * x[:, ::3])
    return x.astype(np.float32), a * b + np.sin(2 * c) + d + rng.normal(0, 0.1, len(x)) > 0


def trained(
    activation: type[nn.Module], widths: list[int], x: torch.Tensor, y: torch.Tensor
) -> nn.Module:
    torch.manual_seed(0)
    network = nn.Sequential(nn.BatchNorm1d(x.shape[1], momentum=None))
    for before, width in zip([x.shape[1], *widths], widths, strict=False):
        network.extend([nn.Linear(before, width), nn.BatchNorm1d(width), activation()])
    network.append(nn.Linear(widths[-1], 1))
    optimiser = torch.optim.Adam(network.parameters(), 5e-3)
    for rows in torch.randint(len(x), (600, 128)):
        optimiser.zero_grad()
        loss = nn.functional.binary_cross_entropy_with_logits(network(x[rows])[:, 0], y[rows])
        torch.autograd.backward(loss)
        optimiser.step()
    return network.append(nn.Sigmoid()).eval()


def gainsmith(folder: Path, line: str) -> str:
    words = ["gainsmith", *line.split()]
    return subprocess.run(words, cwd=folder, check=True, capture_output=True, text=True).stdout


def measure(
    activation: type[nn.Module], inputs: int, widths: list[int], tails: float, rows: int
) -> list[object]:
    x, y = sample(inputs, tails)
    old, new = torch.tensor(x[:TRAINING_ROWS]), x[TRAINING_ROWS:]
    network = trained(activation, widths, old, torch.tensor(y[:TRAINING_ROWS]).float())
    with tempfile.TemporaryDirectory() as name:
        folder, graph = Path(name), f"{name}/net.onnx"
        axes = {"x": [0]}
        torch.onnx.export(
            network, (old[:2],), graph, input_names=["x"], dynamic_axes=axes, dynamo=False
        )
        truth = onnxruntime.InferenceSession(graph).run(None, {"x": new})[0][:, 0]
        np.save(folder / "table.npy", x[:rows])
        np.save(folder / "new.npy", new)
        before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
        gainsmith(folder, "quantize net.onnx --data table.npy --device cpu")
        seconds = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before
        printed = gainsmith(folder, "predict out/model.safetensors --data new.npy").splitlines()
        header = (folder / "out/classifier.cuh").read_text()
    errors = np.loadtxt(printed[1:], delimiter=",", usecols=0) - truth
    return [
        f"{'-'.join(map(str, [inputs, *widths, 1]))}, {activation.__name__}",
        f"{rows:,}",
        ", ".join(re.findall(r"-> \d+ in (\w+)", header)) or "INT8, trained",
        f"{np.sqrt(np.mean(errors**2)):.4f}",
        f"{seconds:.1f}",
    ]


def main() -> None:
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    print("| network | rows | layers | rms error of the score | CPU seconds |")
    print("|---" * 5 + "|")
    for case in CASES:
        if case[0].__name__ in sys.argv[1:] or len(sys.argv) == 1:
            print("|", " | ".join(map(str, measure(*case))), "|", flush=True)


if __name__ == "__main__":
    main()

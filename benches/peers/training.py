"""Times training on one core, by gainsmith and by PyTorch, on the same network and batch.

python benches/peers/training.py

Both sides draw each batch at random from one table in memory, and are timed in CPU seconds. PyTorch
steps with fused Adam. gainsmith steps with SOAP, which costs more, and in QAT it rounds its weights
with error feedback. On the gain it also makes up each batch afresh, which the last column includes.
"""

import argparse
import os
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

WIDTHS, BATCH, ROUNDS = (16, 32, 32, 32, 12), 512, 3
ROWS = 40_000
LOG = Path(__file__).resolve().parents[2] / "samples/acts/updates.csv.gz"


def rounded(values: Tensor) -> Tensor:
    """Rounds the values, and lets gradients pass straight through."""
    return values + (values.round() - values).detach()


def pytorch_step(qat: bool, compiled: bool) -> Callable[[], None]:
    layers = [nn.Linear(inputs, outputs) for inputs, outputs in pairwise(WIDTHS)]
    parameters = [parameter for layer in layers for parameter in layer.parameters()]
    optimiser = torch.optim.Adam(parameters, 1e-3, fused=True)

    def loss(values: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
        for layer in layers:
            matrix: Tensor = layer.weight
            if qat:
                scale = matrix.detach().abs().amax(1, keepdim=True) / 127
                matrix = rounded(matrix / scale) * scale
            values = nn.functional.linear(values, matrix, layer.bias)
            if layer is not layers[-1]:
                values = rounded((values * 128).clamp(0, 255)) / 128 if qat else values.relu()
        return ((values - targets).square() * weights).mean()

    forward = torch.compile(loss) if compiled else loss
    table = [torch.rand(ROWS, width) for width in (WIDTHS[0], WIDTHS[-1], WIDTHS[-1])]

    def step() -> None:
        rows = torch.randint(ROWS, (BATCH,))
        optimiser.zero_grad()
        torch.autograd.backward(forward(*(part.index_select(0, rows) for part in table)))
        optimiser.step()

    return step


def pytorch_rate(step: Callable[[], None]) -> float:
    start = time.process_time()
    for _ in range(2000):
        step()
    return 2000 * BATCH / (time.process_time() - start)


def gainsmith_seconds(train: list[str], float_steps: int, qat_steps: int) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with tempfile.TemporaryDirectory() as folder:
        steps = ["--float-steps", str(float_steps), "--qat-steps", str(qat_steps)]
        command = [*train, "--out", folder, *steps]
        environment = os.environ | {"RAYON_NUM_THREADS": "1"}
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=environment)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def gainsmith_rates(train: list[str]) -> list[float]:
    """Samples a second in each stage, from the time that 10,000 more steps add to a training."""
    short = gainsmith_seconds(train, 500, 500)
    longer = [gainsmith_seconds(train, 10_500, 500), gainsmith_seconds(train, 500, 10_500)]
    return [10_000 * BATCH / (seconds - short) for seconds in longer]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gainsmith", default="target/release/gainsmith")
    program = parser.parse_args().gainsmith
    torch.set_num_threads(1)
    steps = [[pytorch_step(qat, compiled) for compiled in (False, True)] for qat in (False, True)]
    for step in (step for stage in steps for step in stage):
        step()
    with tempfile.NamedTemporaryFile(suffix=".npz") as file:
        # Four inputs of four codes each.
        points = np.random.default_rng(0).random((ROWS, 4))
        np.savez(file.name, X=points, Y=np.sin(points @ np.linspace(-2, 2, 48).reshape(4, 12)))
        train = [program, "--quiet", "train", "--data"]
        on_table = [*train, file.name, "--inputs", "X", "--targets", "Y"]
        rounds = []
        for _ in range(ROUNDS):
            by_table, by_gain = gainsmith_rates(on_table), gainsmith_rates([*train, str(LOG)])
            stages = zip(by_table, by_gain, steps, strict=True)
            rounds.append([[a, b, *map(pytorch_rate, stage)] for a, b, stage in stages])
    print(f"M samples/s, the best of {ROUNDS} rounds, PyTorch {torch.__version__}")
    print("stage  eager  compiled  gainsmith  over eager  over compiled  on the gain")
    for name, rates in zip(("float", "QAT"), torch.tensor(rounds).amax(0).tolist(), strict=True):
        table, gain, eager, compiled = (rate / 1e6 for rate in rates)
        ratios = f"{table / eager:11.2f} {table / compiled:14.2f}"
        print(f"{name:<5} {eager:6.2f} {compiled:9.2f} {table:10.2f} {ratios} {gain:12.2f}")


if __name__ == "__main__":
    main()

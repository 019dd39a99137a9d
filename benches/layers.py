"""Times the standalone program of each back end beside native code, and plots them.

    python benches/layers.py native --data events --detector D --field B --tuning T > rates.jsonl
    python benches/layers.py programs chain build/standalone_* >> rates.jsonl
    python benches/layers.py plot rates.jsonl layers.svg

`chain` is what `gainsmith headers --events` wrote for the same events. A shared host's
speed drifts, so append several rounds of the first two commands: the plot takes the medians.
"""

import json
import os
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

CORES = sorted(os.sched_getaffinity(0))
IN_FLIGHT = 8
GPU_ALONE, GPU_BUSY = "GPU, one event", f"GPU, {IN_FLIGHT} events in flight"
ONE_CORE, ALL_ALONE, ALL_BUSY = "CPU, one core", "all cores, one event", "all cores, an event each"
NAMES = {
    "native": "native",
    "cuda": "CUDA",
    "hip": "HIP",
    "serial": "serial",
    "openmp": "OpenMP",
    "alpaka": "Alpaka",
    "kokkos": "Kokkos",
    "stdpar": "std::execution::par",
    "sycl": "SYCL",
    "openmp_target": "OpenMP target",
}


def output_of(*words: object, **environment: str) -> Any:
    """The JSON that a command prints. A program whose tracks are wrong fails here."""
    text = subprocess.check_output(list(map(str, words)), env=os.environ | environment)
    return json.loads(text)


def emit(setting: str, **row: object) -> None:
    print(json.dumps({"setting": setting, **row}), flush=True)


def native(*flags: str) -> None:
    """gainsmith itself: its native CUDA launches on a GPU, and Rust on the CPU."""
    command = ["gainsmith", "bench", "reconstruct", "--kernel", "tuned", "--all-cores", "--json"]
    # The standalone program sets this for itself.
    speed = output_of(*command, "--in-flight", IN_FLIGHT, *flags, CUDA_DEVICE_MAX_CONNECTIONS="32")
    devices = [(ALL_ALONE, ALL_BUSY, speed["all_cores"])]
    devices += [(GPU_ALONE, GPU_BUSY, gpu) for gpu in speed["cuda"] if not gpu["network"]]
    for setting, timing in [(ONE_CORE, speed["cpu"]), *((s, d["alone"]) for s, _, d in devices)]:
        emit(setting, layer="native", events_per_second=1e3 / timing["ms_per_event"], **timing)
    for _, setting, timing in devices:
        emit(setting, layer="native", **timing)


def programs(folder: str, *paths: str) -> None:
    for path in paths:
        command = [path, folder, "--json"]
        alone = output_of(*command)
        if alone["gpu"]:
            emit(GPU_ALONE, **alone)
            emit(GPU_BUSY, **output_of(*command, "--in-flight", IN_FLIGHT))
            continue
        if alone["layer"] == "serial":
            emit(ONE_CORE, **alone)
        else:
            emit(ALL_ALONE, **alone)
            emit(ONE_CORE, **output_of("taskset", "--cpu-list", CORES[-1], *command))
        emit(ALL_BUSY, **output_of(*command, "--in-flight", len(CORES), OMP_NUM_THREADS="1"))


def plot(rows: str, picture: str) -> None:
    from matplotlib import pyplot

    rates: dict[str, dict[str, list[float]]] = {}
    for row in map(json.loads, Path(rows).read_text().splitlines()):
        rounds = rates.setdefault(row["setting"], {}).setdefault(row["layer"], [])
        rounds.append(row["events_per_second"])
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 9})
    layout: Any = [
        [GPU_ALONE] * 3 + [GPU_BUSY] * 3,
        [ONE_CORE] * 2 + [ALL_ALONE] * 2 + [ALL_BUSY] * 2,
    ]
    figure, panels = pyplot.subplot_mosaic(layout, figsize=(10, 5), layout="constrained")
    for setting, panel in panels.items():
        rate = {layer: statistics.median(each) for layer, each in rates.get(setting, {}).items()}
        layers = [layer for layer in reversed(NAMES) if layer in rate]
        colours = ["#8c8c8c" if layer == "native" else "#1f6fb2" for layer in layers]
        bars = panel.barh([NAMES[k] for k in layers], [rate[k] for k in layers], color=colours)
        panel.bar_label(bars, [f"{rate[k] / rate['native']:.0%}" for k in layers], padding=3)
        panel.set(title=setting, xlabel="events/s")
        panel.margins(x=0.25)
        panel.spines[["top", "right"]].set_visible(False)
    figure.savefig(picture, metadata={"Date": None})


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["native", *flags]:
            native(*flags)
        case ["programs", folder, *paths] if paths:
            programs(folder, *paths)
        case ["plot", rows, picture]:
            plot(rows, picture)
        case _:
            sys.exit(__doc__)

"""Times batch inference on one core, by gainsmith and by ONNX Runtime on the exported graph.

python benches/peers/onnx_cpu.py models/kalman_gain/model.safetensors
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import onnxruntime

BATCHES = (128, 512, 2048, 8192, 32768)
ROUNDS = 3


def open_session(program: str, model: str) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    with tempfile.TemporaryDirectory() as folder:
        graph = Path(folder) / "network.onnx"
        export = [program, "--quiet", "export", model, "--format", "onnx", "--out", str(graph)]
        subprocess.check_output(export)
        return onnxruntime.InferenceSession(graph.read_bytes(), options, ["CPUExecutionProvider"])


def runtime_rate(session: onnxruntime.InferenceSession, rows: int) -> float:
    """Rows a second in the fastest of many runs, on bound buffers so that nothing is copied."""
    inputs, outputs = session.get_inputs()[0].shape[1], session.get_outputs()[0].shape[1]
    codes = np.random.default_rng(0).integers(0, 256, (rows, inputs), dtype=np.uint8)
    result = onnxruntime.OrtValue.ortvalue_from_numpy(np.empty((rows, outputs), np.float32))
    binding = session.io_binding()
    binding.bind_cpu_input("codes", codes)
    binding.bind_ortvalue_output("outputs", result)
    best, end = float("inf"), time.perf_counter() + 0.25
    while (start := time.perf_counter()) < end:
        session.run_with_iobinding(binding)
        best = min(best, time.perf_counter() - start)
    return rows / best


def gainsmith_rate(program: str, model: str) -> tuple[float, str]:
    """Rows a second on the instructions that gainsmith picks, and their name."""
    bench = [program, "--quiet", "bench", model, "--device", "cpu", "--json"]
    kernels = json.loads(subprocess.check_output(bench))["kernels"]
    picked = kernels[[kernel["name"] for kernel in kernels].index("network") + 1]
    return picked["gains_per_second"], picked["name"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--gainsmith", default="target/release/gainsmith")
    arguments = parser.parse_args()
    session = open_session(arguments.gainsmith, arguments.model)
    rates, peer_rates = [], []
    for _ in range(ROUNDS):
        rates.append(gainsmith_rate(arguments.gainsmith, arguments.model))
        peer_rates += [(runtime_rate(session, rows), rows) for rows in BATCHES]
    (ours, instructions), (theirs, rows) = max(rates), max(peer_rates)
    print(f"gainsmith with {instructions}: {ours / 1e6:.2f} M rows/s")
    print(
        f"ONNX Runtime {onnxruntime.__version__}, best at {rows} rows: {theirs / 1e6:.2f} M rows/s"
    )
    print(f"ratio: {ours / theirs:.2f}")


if __name__ == "__main__":
    main()

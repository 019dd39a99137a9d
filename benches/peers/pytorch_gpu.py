"""Times a network from memory to memory, on gainsmith's tensor-core kernel and in PyTorch fp16.

python benches/peers/pytorch_gpu.py models/kalman_gain/model.safetensors
"""

import argparse
import json
import statistics
import subprocess

import torch
from safetensors.torch import load_file

ROWS = 1 << 24
# In the smaller chunks the hidden activations stay in the GPU's cache.
CHUNKS = (1 << 18, ROWS)
MODES = ("default", "max-autotune-no-cudagraphs")


def load_network(model: str) -> torch.nn.Sequential:
    """The model's float network. Zeros pad each width to the 8 that tensor cores need."""
    tensors = load_file(model)
    layers: list[torch.nn.Module] = []
    while (name := f"float.{len(layers) // 2}") + ".weight" in tensors:
        weight, bias = tensors[f"{name}.weight"], tensors[f"{name}.bias"]
        more_outputs, more_inputs = (-width % 8 for width in weight.shape)
        weight = torch.nn.functional.pad(weight, (0, more_inputs, 0, more_outputs))
        layer = torch.nn.Linear(weight.shape[1], weight.shape[0])
        bias = torch.nn.functional.pad(bias, (0, more_outputs))
        layer.load_state_dict({"weight": weight, "bias": bias})
        layers += [layer, torch.nn.ReLU()]
    return torch.nn.Sequential(*layers[:-1]).half().cuda().eval()


@torch.inference_mode()
def pytorch_rate(network: torch.nn.Sequential, mode: str, chunk: int) -> float:
    """Rows a second, with the launches replayed from a CUDA graph so that Python costs nothing."""
    inputs = next(network.parameters()).shape[1]
    chunks = torch.split(torch.rand(ROWS, inputs, dtype=torch.half, device="cuda"), chunk)
    torch.compiler.reset()
    compiled = torch.compile(network, mode=mode, dynamic=False, fullgraph=True)
    for _ in range(3):
        compiled(chunks[0])
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        outputs = [compiled(rows) for rows in chunks]

    milliseconds = []
    for _ in range(14):
        start, end = torch.Event(enable_timing=True), torch.Event(enable_timing=True)
        start.record()
        graph.replay()
        end.record()
        end.synchronize()
        milliseconds.append(start.elapsed_time(end))
    torch.testing.assert_close(outputs[-1], network(chunks[-1]), atol=0.1, rtol=0.02)
    return float(1e3 * ROWS / statistics.median(milliseconds[3:]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--gainsmith", default="target/release/gainsmith")
    arguments = parser.parse_args()
    bench = [arguments.gainsmith, "--quiet", "bench", arguments.model, "--json"]
    benchmark = json.loads(subprocess.check_output(bench))
    ours = {kernel["name"]: kernel["gains_per_second"] for kernel in benchmark["kernels"]}
    network = load_network(arguments.model)
    peer = {
        f"PyTorch, {mode}, chunks of {chunk}": pytorch_rate(network, mode, chunk)
        for mode in MODES
        for chunk in CHUNKS
    }
    print(f"{benchmark['device_name']}, PyTorch {torch.__version__}: G rows/s")
    for name, rate in (ours | peer).items():
        print(f"{rate / 1e9:7.2f}  {name}")
    print(f"batch_mma over batch_dp4a: {ours['batch_mma'] / ours['batch_dp4a']:.2f}")
    print(f"batch_mma over PyTorch's best: {ours['batch_mma'] / max(peer.values()):.2f}")


if __name__ == "__main__":
    main()

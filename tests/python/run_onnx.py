"""Runs GRAPH on the codes in ROWS, which `predict --network` printed, and demands its outputs."""

import sys

import numpy as np
import onnx
import onnxruntime as ort

graph, rows = sys.argv[1], np.loadtxt(sys.argv[2], delimiter=",", skiprows=1, dtype=np.float32)
onnx.checker.check_model(graph, full_check=True)
levels = ort.GraphOptimizationLevel
for level in (levels.ORT_DISABLE_ALL, levels.ORT_ENABLE_ALL):
    options = ort.SessionOptions()
    options.graph_optimization_level = level
    session = ort.InferenceSession(graph, options)
    inputs = session.get_inputs()[0].shape[1]
    (outputs,) = session.run(["outputs"], {"codes": rows[:, :inputs].astype(np.uint8)})
    np.testing.assert_array_equal(outputs, rows[:, inputs:])
print(len(rows) > 1000, session.get_outputs()[0].shape)

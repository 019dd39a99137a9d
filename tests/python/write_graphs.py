"""Writes ONNX's own node tests, and seeded random graphs with what ONNX Runtime gives for them.

Beside each model, `NAME.rows` has a line of inputs and a line of outputs, row after row.
"""

import warnings
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper
from onnx.backend.test.case.node import collect_testcases

warnings.simplefilter("ignore")


def save(name, model, inputs, outputs):
    onnx.save(model, f"{name}.onnx")
    lines = [
        " ".join(map(repr, np.ravel(part).astype(float).tolist())) for part in (inputs, outputs)
    ]
    Path(f"{name}.rows").write_text("\n".join(lines))


def on_rows(nodes, stored, batch, widths, opsets):
    x, y = [
        helper.make_tensor_value_info(name, TensorProto.FLOAT, [batch, width])
        for name, width in zip(["row_in", "row_out"], widths, strict=True)
    ]
    tensors = [numpy_helper.from_array(np.asarray(array), name) for name, array in stored.items()]
    graph = helper.make_graph(nodes, "graph", [x], [y], tensors)
    return helper.make_model(graph, opset_imports=opsets, ir_version=10)


def node_test(case):
    """Makes the first operand a row, the others constants, and the first result a row again."""
    graph, (operands, results) = case.model.graph, case.data_sets[0]
    if not operands or not all(
        isinstance(x, np.ndarray | np.generic) for x in [*operands, *results]
    ):
        return
    first, result = np.asarray(operands[0]), np.asarray(results[0])
    if case.name in ("test_erf", "test_mish"):  # These have more numbers than a row may.
        first, result = first.ravel()[::10], result.ravel()[::10]
    if first.dtype.kind not in "fiub" or result.dtype.kind not in "fiub":
        return
    if not (0 < first.size <= 1024 and 0 < result.size <= 1024):
        return
    if not (np.isfinite(result).all() and (first.astype("f4") == first).all()):
        return
    stored = dict(zip([port.name for port in graph.input[1:]], operands[1:], strict=True))
    stored |= {"to_shape": np.array(first.shape, "i8"), "to_row": [1, result.size]}
    element = helper.np_dtype_to_tensor_dtype(first.dtype)
    typed = helper.make_node("Cast", ["row_in"], ["typed"], to=element)
    if first.dtype.kind in "iu" and first.itemsize <= 2:
        stored |= {"unit_step": np.float32(1), "no_offset": first.dtype.type(0)}
        typed = helper.make_node("QuantizeLinear", ["row_in", "unit_step", "no_offset"], ["typed"])
    nodes = [
        typed,
        helper.make_node("Reshape", ["typed", "to_shape"], [graph.input[0].name]),
        *graph.node,
        helper.make_node("Cast", [graph.output[0].name], ["real"], to=TensorProto.FLOAT),
        helper.make_node("Reshape", ["real", "to_row"], ["flat"]),
        # A final softmax would make a classifier.
        helper.make_node("Neg", ["flat"], ["row_out"]),
    ]
    model = on_rows(nodes, stored, 1, [first.size, result.size], case.model.opset_import)
    operator = graph.node[0].op_type if len(graph.node) == 1 else "several"
    save(f"nodes/{operator}.{case.name}", model, first, -result.astype(float))


ACTIVATIONS = "Relu LeakyRelu Elu Selu Tanh Sigmoid Softplus Softsign Gelu Mish HardSwish Abs Erf"


def random_graph(seed):
    rng, nodes, stored = np.random.default_rng(seed), [], {}

    def node(operator, *operands, **attributes):
        names = [x if isinstance(x, str) else f"c{len(nodes)}_{k}" for k, x in enumerate(operands)]
        stored.update(
            {n: x for n, x in zip(names, operands, strict=True) if not isinstance(x, str)}
        )
        nodes.append(helper.make_node(operator, names, [f"v{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    def weights(*shape):
        return (rng.normal(size=shape) / np.sqrt(shape[0])).astype("f4")

    def dense(x, width, outputs):
        return node("Gemm", x, weights(width, outputs), weights(outputs)), outputs

    def grow(x, width, other, other_width):
        match rng.integers(10):
            case 0 | 1:
                return dense(x, width, int(rng.integers(1, 20)))
            case 2 | 3:
                return node(rng.choice(ACTIVATIONS.split()), x), width
            case 4:
                operator = rng.choice(["Add", "Sub", "Mul", "Min", "Max"])
                return node(operator, x, dense(other, other_width, width)[0]), width
            case 5:
                return node("Concat", x, other, axis=1), width + other_width
            case 6:
                picks = rng.integers(-width, width, 5)
                return node("Clip", node("Gather", x, picks, axis=1), *np.float32([-1, 2])), 5
            case 7:
                wide, _ = dense(x, width, 8)
                return node("LayerNormalization", wide, weights(8), weights(8)), 8
            case 8:
                return node(rng.choice(["Softmax", "LogSoftmax"]), x), width
        image = node("Reshape", dense(x, width, 12)[0], [-1, 2, 6])
        image = node("Conv", image, weights(3, 2, 3), weights(3), pads=[1, 1])
        image = node(rng.choice(["MaxPool", "AveragePool"]), image, kernel_shape=[2], strides=[2])
        return node("Flatten", image), 9

    values = [("row_in", int(rng.integers(1, 12)))]
    for _ in range(rng.integers(3, 14)):
        values.append(grow(*values[-1], *values[rng.integers(len(values))]))
    nodes.append(helper.make_node("Neg", [values[-1][0]], ["row_out"]))
    widths = [values[0][1], values[-1][1]]
    model = on_rows(nodes, stored, "rows", widths, [helper.make_opsetid("", 20)])
    rows = rng.normal(size=(40, widths[0])).astype("f4")
    session = onnxruntime.InferenceSession(model.SerializeToString())
    save(f"random/{seed}", model, rows, session.run(None, {"row_in": rows})[0])


for folder in ("nodes", "random"):
    Path(folder).mkdir()
np.random.seed(0)
for case in collect_testcases():
    node_test(case)
for seed in range(200):
    random_graph(seed)

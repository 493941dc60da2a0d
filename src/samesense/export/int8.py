"""A graph's products with weights, in int8.

Each output of a weight has a scale of its own, and so has each token's row of activations. ONNX Runtime's own dynamic
int8 has one scale for a whole batch, which makes a text's result depend on its neighbours.
"""

from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from samesense.arrays import Floats
from samesense.export.nodes import CONTRIB, Nodes
from samesense.runtime.session import OUTPUTS

_LARGEST, _ZERO = 127, 128  # activations are unsigned, as the processors' fast products want them
_FEWEST_OUTPUTS = 16  # a narrower product is a head, which costs nothing and is worth its precision
_SCALES = ".scales"


def quantized_rows(matrix: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Whole numbers, and for each row the scale that restores it."""
    scales = (np.abs(matrix).max(axis=1) / _LARGEST).astype(np.float32).clip(min=1e-30)
    return np.rint(matrix / scales[:, None]).astype(np.int8), scales


def saturation_probe() -> bytes:
    """The graph that `runtime.session.saturates` runs. It is saved with a model, so that scoring need not build it."""
    weights = np.zeros((64, 2), np.int8)
    weights[:62, 0] = 4
    weights[:2, 1] = 124
    nodes = Nodes("probe")
    one = nodes.constant(np.array(1, np.float32))
    nodes.add("MatMulIntegerToFloat", "row", nodes.constant(weights), one, one, output=OUTPUTS, domain=CONTRIB)
    row = onnx.helper.make_tensor_value_info("row", onnx.TensorProto.UINT8, [1, 64])
    sums = onnx.helper.make_tensor_value_info(OUTPUTS, onnx.TensorProto.FLOAT, [1, 2])
    return bytes(nodes.model([row], [sums]).SerializeToString())


def named_weights(model: onnx.ModelProto) -> dict[str, NDArray[Any]]:
    """A graph's weights by name, with those in int8 restored to within their rounding."""
    weights = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    for name in [name for name in weights if name + _SCALES in weights]:
        weights[name] = weights[name].T * weights.pop(name + _SCALES)[:, None]
    for node in model.graph.node:  # of equal weights torch's exporter stores one, and derives the others from it
        if node.op_type == "Identity" and node.input[0] in weights:
            weights[node.output[0]] = weights[node.input[0]]
    return weights


def to_int8(model: onnx.ModelProto) -> None:
    """Changes the model in place."""
    graph = model.graph
    rewriter = _Rewriter(graph)
    for node in graph.node:
        rewriter.take(node)
    kept = [tensor for tensor in graph.initializer if tensor.name not in rewriter.quantized]
    nodes = [node for node in rewriter.nodes.nodes if rewriter.transposed.get(node.output[0]) not in rewriter.quantized]
    model.graph.CopyFrom(
        onnx.helper.make_graph(nodes, graph.name, graph.input, graph.output, kept + rewriter.nodes.constants)
    )
    if all(opset.domain != CONTRIB for opset in model.opset_import):
        model.opset_import.append(onnx.helper.make_opsetid(CONTRIB, 1))


class _Rewriter:
    """A linear layer is `Gemm(x, weight)` for flat rows, and `MatMul(x, Transpose(weight))` for any others."""

    def __init__(self, graph: onnx.GraphProto) -> None:
        self.nodes = Nodes("int8")
        copied = {node.input[0] for node in graph.node if node.op_type in ("Identity", "Gather")}
        self.weights = {
            tensor.name: tensor
            for tensor in graph.initializer
            if len(tensor.dims) == 2 and tensor.dims[0] >= _FEWEST_OUTPUTS and tensor.name not in copied
        }
        self.transposed = {node.output[0]: node.input[0] for node in graph.node if node.op_type == "Transpose"}
        self.quantized: set[str] = set()
        self._rows: dict[str, tuple[str, str]] = {}
        self._last_axis = self.nodes.integers(-1)
        self._one = self.nodes.constant(np.array(1, np.float32))
        self._step = self.nodes.constant(np.array(1 / _LARGEST, np.float32))
        self._zero = self.nodes.constant(np.array(_ZERO, np.uint8))

    def take(self, node: onnx.NodeProto) -> None:
        nodes = self.nodes
        settings = {attribute.name: onnx.helper.get_attribute_value(attribute) for attribute in node.attribute}
        is_plain_gemm = node.op_type == "Gemm" and settings.get("transB") == 1 and not settings.get("transA")
        if is_plain_gemm and node.input[1] in self.weights:
            inputs, weight, *bias = node.input
            product = self._product(inputs, weight, is_flat=True)
            nodes.add("Add" if bias else "Identity", product, *bias, output=node.output[0])
        elif node.op_type == "MatMul" and self.transposed.get(node.input[1]) in self.weights:
            product = self._product(node.input[0], self.transposed[node.input[1]], is_flat=False)
            leading = nodes.add("Shape", node.input[0], end=-1)
            nodes.add("Reshape", product, nodes.add("Concat", leading, self._last_axis, axis=0), output=node.output[0])
        else:
            nodes.nodes.append(node)

    def _product(self, inputs: str, weight: str, *, is_flat: bool) -> str:
        nodes = self.nodes
        if weight not in self.quantized:
            whole, scales = quantized_rows(onnx.numpy_helper.to_array(self.weights[weight]))
            nodes.constant(np.ascontiguousarray(whole.T), weight)
            nodes.constant(scales, weight + _SCALES)
            self.quantized.add(weight)
        if inputs not in self._rows:  # a layer's queries, keys and values share theirs
            self._rows[inputs] = self._quantize_rows(inputs if is_flat else nodes.add("Flatten", inputs, axis=-1))
        rows, row_scales = self._rows[inputs]
        product = nodes.add(
            "MatMulIntegerToFloat", rows, weight, self._one, weight + _SCALES, self._zero, domain=CONTRIB
        )
        return nodes.add("Mul", product, row_scales)

    def _quantize_rows(self, rows: str) -> tuple[str, str]:
        nodes = self.nodes
        largest = nodes.add("ReduceMax", nodes.add("Abs", rows), self._last_axis, keepdims=0)
        scales = nodes.add("Mul", largest, self._step)
        zeros = nodes.add("Expand", self._zero, nodes.add("Shape", scales))
        return nodes.add("QuantizeLinear", rows, scales, zeros, axis=0), nodes.add("Unsqueeze", scales, self._last_axis)

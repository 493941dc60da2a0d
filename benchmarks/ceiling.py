"""How fast this machine multiplies matrices, and how much multiplying a net needs."""

import time
from collections.abc import Sequence

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from torch import nn

import samesense
from samesense.nets.base import Sizes
from samesense.nets.catalogue import CATALOGUE
from samesense.runtime.session import OUTPUTS, Graph
from samesense.text.vocabulary import positions

SIZE = 2048


def matrix_product_flops(threads: int) -> float:
    """The best of NumPy's and ONNX Runtime's, in fp32."""
    a, b = np.random.default_rng(0).random((2, SIZE, SIZE), np.float32)
    ends = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, [SIZE, SIZE])] for name in ("a", OUTPUTS)]
    product = helper.make_graph(
        [helper.make_node("MatMul", ["a", "b"], [OUTPUTS])], "", *ends, [numpy_helper.from_array(b, "b")]
    )
    model = helper.make_model(product, ir_version=8, opset_imports=[helper.make_opsetid("", 18)])
    graph, best = Graph(model.SerializeToString(), threads), np.inf
    for multiply in [lambda: graph({"a": a})] * 8 + [lambda: a @ b] * 8:
        started = time.perf_counter()
        multiply()
        best = min(best, time.perf_counter() - started)
    return 2 * SIZE**3 / best


def useful_flops(matcher: samesense.Matcher, pairs: Sequence[tuple[str, str]]) -> float:
    """For a mean pair, in `swift` or `esim`: the matrix products on real positions, and nothing else."""
    net_class, settings = CATALOGUE[matcher.config["net"]], matcher.config["settings"]
    net = net_class(net_class.settings_class.parse(settings), Sizes(**matcher.config["sizes"]))
    each_position = each_pair = 0
    for name, module in net.named_modules():
        if isinstance(module, nn.Linear | nn.LSTM):
            weights = sum(weight.numel() for weight in module.parameters() if weight.dim() == 2)
            if "head" in name or name.endswith("linear"):
                each_pair += weights
            else:  # ESIM's projection is folded to three quarters of its size
                each_position += weights * (0.75 if name == "infer.project" else 1)
    lengths = np.array([[len(positions(matcher.segmenter.words(text))) for text in pair] for pair in pairs])
    alignment = 3 * 2 * settings["units"] * lengths.prod(axis=1).mean()
    return 2 * (each_position * lengths.sum(axis=1).mean() + each_pair + alignment)

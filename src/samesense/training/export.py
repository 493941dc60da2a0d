"""A torch module to its ONNX graph, checked against the module."""

import io
import warnings
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from samesense.arrays import Ints, Named
from samesense.nets.base import Net, Tokens
from samesense.nets.layers.inference import Alignment
from samesense.runtime.session import ALIGNMENT, OUTPUTS, Graph
from samesense.text.vocabulary import Corpus

_TOLERANCE = 1e-3  # on raw outputs: a frozen axis is off by far more, and rounding by far less
_CHECKED_LENGTH = 300


class _ByName(nn.Module):
    """A net that takes its arrays one by one, and gives its first alignment's scores too if it has any."""

    def __init__(self, net: Net, names: list[str]) -> None:
        super().__init__()
        self.net, self.names = net, names

    def forward(self, *arrays: Tensor) -> tuple[Tensor, ...]:
        inputs, seen = dict(zip(self.names, arrays, strict=True)), []
        aligners = [module.scores for module in self.net.modules() if isinstance(module, Alignment)]
        hooks = [scores.register_forward_hook(lambda _, __, found: seen.append(found)) for scores in aligners]
        outputs = self.net(Tokens.side("left", inputs), Tokens.side("right", inputs))
        for hook in hooks:
            hook.remove()
        return outputs, *seen[:1]


def exported_weights(model: bytes) -> dict[str, Tensor]:
    """The weights and buffers that a net's graph uses, under the net's own names."""
    import onnx

    graph = onnx.load_from_string(model).graph
    found = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    # Of equal weights the exporter stores one, and derives the others from it.
    found |= {n.output[0]: found[n.input[0]] for n in graph.node if n.op_type == "Identity" and n.input[0] in found}
    return {name.removeprefix("net."): torch.tensor(array) for name, array in found.items() if name.startswith("net.")}


def export(net: Net, corpus: Corpus, texts: Ints) -> bytes:
    texts = texts[corpus.lengths[texts].argsort(kind="stable")]
    texts = texts[: max(1, np.count_nonzero(corpus.lengths[texts] <= _CHECKED_LENGTH))]

    def example(*pairs: tuple[float, float]) -> Named:
        left, right = texts[(np.array(pairs) * (len(texts) - 1)).astype(int)].T
        return net.limits.arrays(corpus, left, right)

    examples = [
        example((0.4, 0.3), (0.2, 0.7)),
        example((0, 0.1)),
        example((1, 0), (0, 0.9), (0.5, 0.5)),
        example((0, 1)),
    ]
    axes = {
        name: dict(enumerate(["batch", f"{name.split('_')[0]}_length", f"{name}_count"][: array.ndim]))
        for name, array in examples[0].items()
    }
    return checked_graph(_ByName(net, list(axes)), examples, axes)


@torch.no_grad()
def checked_graph(module: nn.Module, examples: Sequence[Named], axes: Mapping[str, Mapping[int, str]]) -> bytes:
    """Traced on the first example. The others, which have other sizes, must give the module's outputs."""

    def run(arrays: Named) -> tuple[Tensor, ...]:
        found = module(*map(torch.from_numpy, arrays.values()))
        return found if isinstance(found, tuple) else (found,)

    module.eval()
    names = [OUTPUTS, ALIGNMENT][: len(run(examples[0]))]
    output_axes = {OUTPUTS: {0: "batch"}, ALIGNMENT: {0: "batch", 1: "left_length", 2: "right_length"}}
    stream = io.BytesIO()
    with warnings.catch_warnings():
        # The tracing exporter is deprecated and warns freely, but it is several times faster than its successor,
        # which freezes the time axis of a hand-made BiLSTM. The check below catches what the warnings are about.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            module,
            tuple(map(torch.from_numpy, examples[0].values())),
            stream,  # type: ignore[arg-type]
            input_names=list(axes),
            output_names=names,
            dynamic_axes={**axes, **{name: output_axes[name] for name in names}},
            opset_version=18,
            dynamo=False,
            do_constant_folding=False,  # ONNX Runtime folds as it loads; unfolded, the weights keep their names
        )
    graph = Graph(model := stream.getvalue())
    for arrays in examples[1:]:
        if not np.allclose(graph(arrays), run(arrays)[0].numpy(), rtol=_TOLERANCE, atol=_TOLERANCE):
            raise RuntimeError("the exported ONNX graph does not give the outputs of the net that it came from")
    return model

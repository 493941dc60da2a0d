"""A net to its ONNX graph, and back."""

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from samesense.arrays import Ints, Named
from samesense.export.int8 import named_weights
from samesense.export.tracing import checked_graph
from samesense.nets.base import Net, Tokens
from samesense.nets.encoder import Encoder
from samesense.nets.layers.inference import Alignment
from samesense.text.vocabulary import Corpus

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
    weights = named_weights(onnx.load_from_string(model))
    return {name.removeprefix("net."): torch.tensor(weights[name]) for name in weights if name.startswith("net.")}


class _Head(nn.Module):
    """It gives the head's weights the names that `exported_weights` looks for."""

    def __init__(self, net: nn.Module) -> None:
        super().__init__()
        self.net = net

    def forward(self, *arrays: Tensor) -> Tensor:
        outputs: Tensor = self.net(*arrays)
        return outputs


def export_head(net: Encoder) -> bytes:
    rng = np.random.default_rng(0)

    def example(*lengths: tuple[int, int]) -> Named:
        arrays = {}
        for side, sizes in zip(("left", "right"), np.array(lengths).T, strict=True):
            mask = np.arange(sizes.max()) < sizes[:, None]
            arrays[side] = rng.standard_normal((*mask.shape, net.model.config.hidden_size), np.float32)
            arrays[f"{side}_mask"] = mask
        return arrays

    examples = [example((4, 3), (2, 7)), example((1, 2)), example((9, 1), (1, 8), (5, 5))]
    axes = {name: {0: "batch", 1: f"{name.split('_')[0]}_length"} for name in examples[0]}
    return checked_graph(_Head(net.head), examples, axes)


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

"""A net to its ONNX graph, checked against the net."""

import io
import warnings

import numpy as np
import torch
from torch import Tensor, nn

from samesense.arrays import Ints
from samesense.nets.base import Net, Tokens
from samesense.runtime import Graph
from samesense.text.vocabulary import Corpus
from samesense.training.loop import run_net

_TOLERANCE = 1e-3  # on raw outputs: a frozen axis is off by far more, and rounding by far less
_CHECKED_LENGTH = 300


class _ByName(nn.Module):
    def __init__(self, net: Net, names: list[str]) -> None:
        super().__init__()
        self.net, self.names = net, names

    def forward(self, *arrays: Tensor) -> Tensor:
        inputs = dict(zip(self.names, arrays, strict=True))
        outputs: Tensor = self.net(Tokens.side("left", inputs), Tokens.side("right", inputs))
        return outputs


@torch.no_grad()
def export(net: Net, corpus: Corpus, texts: Ints) -> bytes:
    texts = texts[corpus.lengths[texts].argsort(kind="stable")]
    texts = texts[: max(1, np.count_nonzero(corpus.lengths[texts] <= _CHECKED_LENGTH))]

    def pick(*quantiles: float) -> Ints:
        return texts.take([int(quantile * (len(texts) - 1)) for quantile in quantiles])

    example = net.limits.arrays(corpus, pick(0.4, 0.2), pick(0.3, 0.7))
    axes = {
        name: dict(enumerate(["batch", f"{name.split('_')[0]}_length", f"{name}_count"][: array.ndim]))
        for name, array in example.items()
    }
    model = io.BytesIO()
    with warnings.catch_warnings():
        # The tracing exporter is deprecated and warns freely, but it is several times faster than its successor,
        # which freezes the time axis of a hand-made BiLSTM. The check below catches what the warnings are about.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            _ByName(net, list(example)).eval(),
            tuple(map(torch.from_numpy, example.values())),
            model,  # type: ignore[arg-type]
            input_names=list(example),
            output_names=["outputs"],
            dynamic_axes=axes | {"outputs": {0: "batch"}},
            opset_version=18,
            dynamo=False,
        )
    graph = Graph(model.getvalue())
    for left, right in ((pick(0), pick(0.1)), (pick(1, 0, 0.5), pick(0, 0.9, 0.5)), (pick(0), pick(1))):
        arrays = net.limits.arrays(corpus, left, right)
        expected, found = run_net(net, arrays).numpy(), graph(arrays)
        if not np.allclose(found, expected, rtol=_TOLERANCE, atol=_TOLERANCE):
            raise RuntimeError(f"the ONNX graph of {type(net).__name__} gives {found}, and the net gives {expected}")
    return model.getvalue()

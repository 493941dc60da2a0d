"""A torch module to its ONNX graph, checked against the module."""

import io
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from samesense.arrays import Floats, Named
from samesense.export.bert import Head
from samesense.runtime.session import ALIGNMENT, OUTPUTS, Graph

_TOLERANCE = 1e-3  # on raw outputs: a frozen axis is off by far more, and rounding by far less
TRACED_PREFIX = "model."
"""What `traced_transformer` puts before the weights' own names."""


class _Headed(nn.Module):
    def __init__(self, model: Any, head: Head) -> None:
        super().__init__()
        self.model, self.head = model, head

    def forward(self, tokens: Tensor, types: Tensor) -> Tensor:
        segments = {"token_type_ids": types} if getattr(self.model.config, "type_vocab_size", 0) > 1 else {}
        outputs: Tensor = self.model(inputs_embeds=tokens, attention_mask=torch.ones_like(types), **segments)[0]
        if self.head == "classifier":
            return outputs
        if self.head == "tokens":
            return outputs.flatten(0, 1)
        return outputs[:, 0] if self.head == "first" else outputs.mean(1)


@torch.no_grad()
def traced_transformer(model: Any, head: Head) -> tuple[onnx.ModelProto, Floats]:
    """For an architecture that `bert_graph` does not build: a graph with the same inputs, and the token table."""
    embed = model.eval().get_input_embeddings()
    table = embed(torch.arange(embed.num_embeddings))
    ids = torch.arange(5, 9)[None]
    if not torch.allclose(model(input_ids=ids)[0], model(inputs_embeds=table[ids])[0], atol=1e-4):
        raise ValueError("it reads more of a token than its vector")

    def example(texts: int, length: int) -> Named:
        ids = np.random.default_rng(0).integers(len(table), size=(texts, length))
        return {"tokens": table.numpy()[ids], "types": np.zeros_like(ids)}

    axes = {name: {0: "batch", 1: "length"} for name in ("tokens", "types")}
    graph = checked_graph(_Headed(model, head), [example(2, 5), example(1, 9), example(3, 12)], axes)
    return onnx.load_from_string(graph), table.numpy()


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

"""The graph of a BERT or an XLM-R, built straight from its weights.

It takes `tokens`, the token vectors `[B, L, D]`, and their segments `types`. All texts of a batch have one length, so
there is no padding and no mask. The weights keep the names that transformers gives them, for `--init`.
"""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
import onnx

from samesense.arrays import Floats
from samesense.export.nodes import CONTRIB, Nodes
from samesense.runtime.session import OUTPUTS

Head = Literal["mean", "first", "classifier", "tokens"]
"""The last gives every token's state, `[B × L, D]`."""
TOKEN_TABLE = "embeddings.word_embeddings.weight"
_ROBERTAS = "roberta", "xlm-roberta", "camembert"


def is_bert(config: Mapping[str, Any]) -> bool:
    return (
        config.get("model_type") in ("bert", *_ROBERTAS)
        and config.get("hidden_act", "gelu") == "gelu"
        and config.get("position_embedding_type") in ("absolute", None)
        and not config.get("is_decoder")
    )


def first_position(config: Mapping[str, Any]) -> int:
    """RoBERTa and its kin count positions from after their padding token's number."""
    return int(config.get("pad_token_id", 1)) + 1 if config.get("model_type") in (*_ROBERTAS, "mpnet") else 0


def bert_graph(config: Mapping[str, Any], weights: Mapping[str, Floats], head: Head) -> onnx.ModelProto:
    return _Bert(config, weights).graph(head)


class _Bert:
    """Between the attentions, a batch is `[B × L, D]`."""

    def __init__(self, config: Mapping[str, Any], weights: Mapping[str, Floats]) -> None:
        self.config, self.weights, self.nodes = config, weights, Nodes("bert")
        self.width = int(config["hidden_size"])
        self.prefix = next(name for name in weights if name.endswith(TOKEN_TABLE)).removesuffix(TOKEN_TABLE)

    def graph(self, head: Head) -> onnx.ModelProto:
        nodes, layers = self.nodes, int(self.config["num_hidden_layers"])
        shape = nodes.add("Shape", "tokens")
        states = self.flat(self.embed())
        for layer in range(layers):
            only_first = head in ("first", "classifier") and layer == layers - 1
            states = self.layer(f"{self.prefix}encoder.layer.{layer}", states, shape, only_first=only_first)
        if head == "mean":
            states = nodes.add("ReduceMean", nodes.add("Reshape", states, shape), nodes.integers(1), keepdims=0)
        elif head == "classifier":
            states = self.classify(states)
        nodes.add("Identity", states, output=OUTPUTS)
        describe = onnx.helper.make_tensor_value_info
        inputs = [
            describe("tokens", onnx.TensorProto.FLOAT, ["batch", "length", self.width]),
            describe("types", onnx.TensorProto.INT64, ["batch", "length"]),
        ]
        return nodes.model(inputs, [describe(OUTPUTS, onnx.TensorProto.FLOAT, ["batch", None])])

    def embed(self) -> str:
        nodes, name = self.nodes, f"{self.prefix}embeddings"
        start = nodes.integers(first_position(self.config))
        end = nodes.add("Add", start, nodes.add("Shape", "tokens", start=1, end=2))
        positions = nodes.add("Slice", self.weight(f"{name}.position_embeddings.weight"), start, end)
        segments = nodes.add("Gather", self.weight(f"{name}.token_type_embeddings.weight"), "types")
        return self.norm(f"{name}.LayerNorm", nodes.add("Add", nodes.add("Add", "tokens", segments), positions))

    def layer(self, name: str, states: str, shape: str, *, only_first: bool) -> str:
        """With `only_first`, the other positions are attended to but not finished: the head does not read them."""
        nodes = self.nodes
        # A key's bias adds the same to all of a query's scores, which the softmax takes out again.
        keys = nodes.add("Reshape", self.linear(f"{name}.attention.self.key", states, bias=False), shape)
        values = nodes.add("Reshape", self.linear(f"{name}.attention.self.value", states), shape)
        if only_first:
            states = nodes.add("Gather", nodes.add("Reshape", states, shape), nodes.constant(np.array(0)), axis=1)
            shape = nodes.integers(-1, 1, self.width)
        queries = nodes.add("Reshape", self.linear(f"{name}.attention.self.query", states), shape)
        heads = self.config["num_attention_heads"]
        attended = self.flat(nodes.add("MultiHeadAttention", queries, keys, values, domain=CONTRIB, num_heads=heads))
        states = self.residual(f"{name}.attention.output", attended, states)
        expanded = nodes.add("Gelu", self.linear(f"{name}.intermediate.dense", states))
        return self.residual(f"{name}.output", expanded, states)

    def classify(self, first: str) -> str:
        if self.config["model_type"] in _ROBERTAS:
            hidden, last = "classifier.dense", "classifier.out_proj"
        else:
            hidden, last = f"{self.prefix}pooler.dense", "classifier"
        return self.linear(last, self.nodes.add("Tanh", self.linear(hidden, first)))

    def residual(self, name: str, inputs: str, skipped: str) -> str:
        return self.norm(f"{name}.LayerNorm", self.nodes.add("Add", self.linear(f"{name}.dense", inputs), skipped))

    def linear(self, name: str, inputs: str, *, bias: bool = True) -> str:
        biases = [self.weight(f"{name}.bias")] if bias else []
        return self.nodes.add("Gemm", inputs, self.weight(f"{name}.weight"), *biases, transB=1)

    def norm(self, name: str, inputs: str) -> str:
        scale, shift = self.weight(f"{name}.weight"), self.weight(f"{name}.bias")
        epsilon = float(self.config.get("layer_norm_eps", 1e-12))
        return self.nodes.add("LayerNormalization", inputs, scale, shift, epsilon=epsilon)

    def flat(self, states: str) -> str:
        return self.nodes.add("Reshape", states, self.nodes.integers(-1, self.width))

    def weight(self, name: str) -> str:
        return self.nodes.constant(self.weights[name].astype(np.float32, copy=False), name)

"""A pretrained or fine-tuned transformer to the files that `encoders.transformer` runs."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from importlib.util import find_spec
from math import prod
from typing import Any

import numpy as np
import onnx
from safetensors import safe_open

from samesense.arrays import Floats
from samesense.encoders import transformer as saved
from samesense.encoders.hub import DownloadError, Pretrained
from samesense.encoders.recipe import read_recipe
from samesense.encoders.sentence import NAMES
from samesense.encoders.transformer import FileNames, TransformerConfig, array_file
from samesense.errors import InputError
from samesense.export.bert import TOKEN_TABLE, Head, bert_graph, first_position, is_bert
from samesense.export.int8 import quantized_rows, saturation_probe, to_int8
from samesense.store import Files, to_json
from samesense.text.subwords import XlmrTokenizer

MOST_GRAPH_BYTES = (2 << 30) - (32 << 20)
"""ONNX's limit, less room for the nodes."""
_MOST_TOKENS = 512
_TABLE_ROWS = 1 << 14  # quantised at a time
_TOKENIZER_PROBES = ["Hello, World's 1,200 ½!", "ＡＢＣ 著作權归谁？ 🦊 ꙮꙮ", "Ça coûte ﬁ 5€", "a_b\\c <d> x²"]


@dataclass(frozen=True)
class Network:
    """A transformer's graph in float32, and the token table that is looked up outside it."""

    graph: onnx.ModelProto
    table: Floats

    @property
    def parameters(self) -> int:
        return self.table.size + sum(prod(weight.dims) for weight in self.graph.graph.initializer)


def network_files(network: Network, config: TransformerConfig, names: FileNames) -> dict[str, bytes]:
    files = {names[saved.CONFIG]: to_json(asdict(config), 2)}
    if config.int8:
        to_int8(network.graph)
        files[names[saved.PROBE]] = saturation_probe()
        starts = range(0, len(network.table), _TABLE_ROWS)
        blocks = [quantized_rows(network.table[start : start + _TABLE_ROWS].astype(np.float32)) for start in starts]
        whole, scales = map(np.concatenate, zip(*blocks, strict=True))
        files |= {names[saved.TABLE]: array_file(whole), names[saved.TABLE_SCALES]: array_file(scales)}
    else:
        files[names[saved.TABLE]] = array_file(network.table.astype(np.float32, copy=False))
    return files | {names[saved.GRAPH]: network.graph.SerializeToString()}


def pretrained_network(pretrained: Pretrained, head: Head) -> Network:
    config = pretrained.config
    if not is_bert(config) and not (find_spec("torch") and find_spec("transformers")):
        raise InputError(
            f"{pretrained.name} is of the type {config.get('model_type')}, and only BERT and XLM-R models convert "
            f"without torch; choose another {pretrained.option}, or in samesense's folder run: pip install ."
        )
    refuse_too_large(pretrained)
    with pretrained.blamed():
        if is_bert(config):
            return _bert_network(config, _read_weights(pretrained), head)
        kind = "AutoModelForSequenceClassification" if head == "classifier" else "AutoModel"
        return torch_network(pretrained.torch_model(kind), head)


def torch_network(model: Any, head: Head) -> Network:
    """From a model of transformers'."""
    config = model.config.to_dict()
    if is_bert(config):
        return _bert_network(config, {name: tensor.cpu().numpy() for name, tensor in model.state_dict().items()}, head)
    from samesense.export.tracing import traced_transformer

    return Network(*traced_transformer(model, head))


def refuse_too_large(pretrained: Pretrained) -> None:
    vocabulary = pretrained.config.get("vocab_size")
    weights = sum(prod(shape) for shape in pretrained.weight_shapes() if shape[:1] != [vocabulary])
    if 4 * weights > MOST_GRAPH_BYTES:
        raise pretrained.unusable(f"its layers take {4 * weights / 2**30:.1f} GiB, and an ONNX graph holds 2 GiB")


def _bert_network(config: Mapping[str, Any], weights: Mapping[str, Floats], head: Head) -> Network:
    tables = [weights[name] for name in weights if name.endswith(TOKEN_TABLE)]
    if not tables:
        raise KeyError(TOKEN_TABLE)
    return Network(bert_graph(config, weights, head), tables[0])


def _read_weights(pretrained: Pretrained) -> dict[str, Floats]:
    """The earliest BERTs call a layer norm's weights gamma and beta."""
    weights = {}
    for path in pretrained.weight_files():
        with safe_open(path, "np") as file:
            for name in file.keys():  # noqa: SIM118
                usual = name.replace("LayerNorm.gamma", "LayerNorm.weight").replace("LayerNorm.beta", "LayerNorm.bias")
                weights[usual] = file.get_tensor(name)
    return weights


def most_tokens(pretrained: Pretrained, asked: int | None = None) -> int:
    config = pretrained.config
    positions = config.get("max_position_embeddings", _MOST_TOKENS) - first_position(config)
    meant_for = asked or pretrained.settings("tokenizer_config.json").get("model_max_length") or _MOST_TOKENS
    return int(min(meant_for, positions, _MOST_TOKENS))


@dataclass(frozen=True)
class Tokenizing:
    files: Files
    specials: list[list[int]]
    types: list[int]
    """The segment of each stretch: of the special tokens and of the texts, in turn."""

    @classmethod
    def of(cls, pretrained: Pretrained, names: FileNames, *, texts: int) -> "Tokenizing":
        """How the model's tokenizer reads one text or a pair."""
        tokenizer = pretrained.tokenizer()
        example = tokenizer.encode(*["a"] * texts)
        stretches: list[list[int]] = [[] for _ in range(2 * texts + 1)]
        types = [0] * len(stretches)
        at = 0
        for token, kind, text in zip(example.ids, example.type_ids, example.sequence_ids, strict=True):
            at = at + at % 2 if text is None else 2 * text + 1
            stretches[at].append(token)
            types[at] = kind
        if texts == 2 and not stretches[0]:
            raise pretrained.unusable("it is no BERT-like encoder")
        pieces = _equal_sentencepiece(pretrained, tokenizer)
        files = (
            {names[saved.XLMR_TOKENIZER]: pieces}
            if pieces
            else {names[saved.HUB_TOKENIZER]: tokenizer.to_str().encode()}
        )
        return cls(files, stretches[::2], types)

    def description(self, config: Mapping[str, Any]) -> dict[str, Any]:
        """What the `transformer` net is built from, given the model's config.json."""
        return {"config": portable_config(config), "specials": self.specials, "types": self.types}


def portable_config(config: Mapping[str, Any]) -> dict[str, Any]:
    """A model's config.json, less paths and code."""
    return {key: value for key, value in config.items() if key not in ("_name_or_path", "auto_map")}


def _equal_sentencepiece(pretrained: Pretrained, tokenizer: Any) -> bytes | None:
    """The SentencePiece model that an XLM-R's tokenizer was made from, if the two still agree."""
    if type(tokenizer.model).__name__ != "Unigram":
        return None
    try:
        path = pretrained.file("sentencepiece.bpe.model")
    except DownloadError:
        return None
    if path is None or not all(token.special for token in tokenizer.get_added_tokens_decoder().values()):
        return None
    original = XlmrTokenizer(path.read_bytes())
    numbers = range(3, original.pieces.get_piece_size())  # after its special tokens
    has_same_pieces = all(tokenizer.id_to_token(n + original.OFFSET) == original.pieces.id_to_piece(n) for n in numbers)
    probed = (original.ids(text) == tokenizer.encode(text, add_special_tokens=False).ids for text in _TOKENIZER_PROBES)
    return path.read_bytes() if has_same_pieces and all(probed) else None


def pair_config(name: str | None, description: Mapping[str, Any], most: int, *, float32: bool) -> TransformerConfig:
    """For a cross-encoder, from a `Tokenizing.description`."""
    has_segments = description["config"].get("type_vocab_size", 0) > 1
    types = description["types"] if has_segments else []
    return TransformerConfig(
        name=name, int8=not float32, most_tokens=most, specials=description["specials"], types=types
    )


def encoder_files(pretrained: Pretrained, *, float32: bool) -> Files:
    """A sentence encoder, read as sentence-transformers reads it. A step that would be left out is refused."""
    with pretrained.blamed():
        recipe = read_recipe(pretrained)
    network = pretrained_network(pretrained, recipe.head)
    tokenizing = Tokenizing.of(pretrained, NAMES, texts=1)
    config = TransformerConfig(
        name=pretrained.name,
        int8=not float32,
        most_tokens=most_tokens(pretrained, recipe.most_tokens),
        specials=tokenizing.specials,
        prompts=recipe.prompts,
        lower_case=recipe.lower_case,
        dimensions=recipe.dimensions,
    )
    return {**network_files(network, config, NAMES), **tokenizing.files}

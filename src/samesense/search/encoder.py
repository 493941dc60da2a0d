"""A pretrained sentence encoder, run by ONNX Runtime."""

import json
import logging
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from samesense.arrays import Floats, Ints
from samesense.errors import counted
from samesense.runtime.session import Graph
from samesense.store import Files
from samesense.text.batching import like_length_batches
from samesense.text.packing import stable_hash
from samesense.text.segmenter import Segmenter
from samesense.text.subwords import open_tokenizer, valid_unicode

GRAPH, TOKEN_TABLE, TOKENIZER = "encoder.onnx", "tokens.safetensors", "tokenizer.json"

_CHUNK = 16_384
log = logging.getLogger(__name__)


class Encoder:
    def __init__(self, files: Files, segmenter: Segmenter, threads: int) -> None:
        self.files = {name: files[name] for name in (GRAPH, TOKEN_TABLE, TOKENIZER)}
        self._fold, self._threads = segmenter.spelling, threads

    @cached_property
    def _graph(self) -> Graph:
        return Graph(self.files[GRAPH], threads=self._threads)

    @cached_property
    def _table(self) -> Floats:
        """Most of a multilingual model. It is read in place, where ONNX Runtime and safetensors would copy it."""
        content = self.files[TOKEN_TABLE]
        start = 8 + int.from_bytes(content[:8], "little")
        return np.frombuffer(content, "<f4", offset=start).reshape(json.loads(content[8:start])["tokens"]["shape"])

    @cached_property
    def _opened(self) -> tuple[Any, int]:
        return open_tokenizer(self.files[TOKENIZER])

    def encode(self, texts: Sequence[str]) -> Floats:
        """`[N, D]` at unit length, for at least one text."""
        vectors = self._encode_chunk(texts[:_CHUNK])
        if len(texts) > _CHUNK:
            vectors = np.resize(vectors, (len(texts), vectors.shape[1]))
            for start in range(_CHUNK, len(texts), _CHUNK):
                log.info("encoded %s of %s", f"{start:,}", counted(len(texts), "text"))
                vectors[start : start + _CHUNK] = self._encode_chunk(texts[start : start + _CHUNK])
        return vectors

    def _encode_chunk(self, texts: Sequence[str]) -> Floats:
        plain = [valid_unicode(self._fold(text)) for text in texts]
        tokenizer, unknown = self._opened
        tokens = [tokenizer.encode(text) for text in plain]
        if cut := sum(bool(encoded.overflowing) for encoded in tokens):
            most = tokenizer.truncation["max_length"]
            log.warning("the encoder reads the first %d tokens of a text; cut %s", most, counted(cut, "text"))
        lengths = np.array([len(encoded) for encoded in tokens])
        graph = self._graph

        def run(batch: Ints) -> Floats:
            mask = np.arange(lengths[batch].max()) < lengths[batch, None]
            ids = np.zeros(mask.shape, np.int64)
            ids[mask] = [number for row in batch for number in tokens[row].ids]
            return graph({"tokens": self._table[ids], "mask": mask.astype(np.int64)})

        batches = list(like_length_batches(lengths, 0 * lengths, rows=64, tokens=1024))
        vectors = np.concatenate([run(batch) for batch in batches])[np.concatenate(batches).argsort()]
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        for vector, text, encoded in zip(vectors, plain, tokens, strict=True):
            if unknown in encoded.ids:
                _tell_unknowns_apart(vector, text, encoded, unknown)
        return vectors


def _tell_unknowns_apart(vector: Floats, text: str, encoded: Any, token: int) -> None:
    """The tokenizer makes all unknown strings alike. Their share of the vector becomes a direction of their own."""
    spans = zip(encoded.ids, encoded.offsets, strict=True)
    unknown = [text[start:end] for number, (start, end) in spans if number == token]
    share = len(unknown) / max(len(unknown), len(encoded) - sum(encoded.special_tokens_mask))
    own = np.sum([np.random.RandomState(stable_hash(u) % 2**32).standard_normal(len(vector)) for u in unknown], 0)
    vector[:] = (1 - share) ** 0.5 * vector + share**0.5 * own / np.linalg.norm(own)
    vector /= np.linalg.norm(vector)

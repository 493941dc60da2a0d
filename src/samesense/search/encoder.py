"""A pretrained sentence encoder, run by ONNX Runtime."""

import json
import logging
import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from samesense.arrays import Floats, Ints
from samesense.errors import counted
from samesense.runtime import Graph
from samesense.store import Files
from samesense.text.batching import like_length_batches
from samesense.text.packing import stable_hash
from samesense.text.scripts import HAN
from samesense.text.segmenter import Segmenter

GRAPH, TOKEN_TABLE, TOKENIZER = "encoder.onnx", "tokens.safetensors", "tokenizer.json"
ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_STRAY_SPACE = re.compile(rf"(?<=[{HAN}]) | (?=[{HAN}])|[\ud800-\udfff]")
_ENGLISH_WORDS = re.compile(r"\b(?:the|to|of|is|are|i|my|you|does|how|what|can|for|it|and|with|when|why|not)\b")
_FOREIGN_WORDS = re.compile(
    r"\b(?:el|la|los|las|que|por|para|una|mi|le|les|des|est|je|pas|un|der|das|und|ich|ist|nicht|wie|mein|meine|il|che"
    r"|di|não|uma|como|meu|het|een|ik|mijn|saya|yang|apa|nie|jak|och|jag|bir|nasıl)\b"
)
_CHUNK = 16_384
log = logging.getLogger(__name__)


def default_encoder(texts: Sequence[str]) -> str:
    """The English encoder for English texts, and the five times larger multilingual one for any others."""
    sample = [text.lower() for text in texts[:: max(1, len(texts) // 2000)]]
    other_script = sum(any(letter > "\u024f" and letter.isalpha() for letter in text) for text in sample)
    joined = " ".join(sample)
    english, foreign = (len(common.findall(joined)) for common in (_ENGLISH_WORDS, _FOREIGN_WORDS))
    is_english = other_script <= 0.01 * len(sample) and english >= max(10 * foreign, 0.05 * len(joined.split()))
    return ENGLISH if is_english else MULTILINGUAL


class Encoder:
    def __init__(self, files: Files, segmenter: Segmenter, threads: int) -> None:
        self.files = {name: files[name] for name in (GRAPH, TOKEN_TABLE, TOKENIZER)}
        self._fold, self._threads = segmenter.fold, threads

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
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_buffer(self.files[TOKENIZER])
        tokenizer.encode_special_tokens = True  # "[SEP]" in a user's text is only text
        return tokenizer

    @cached_property
    def _unknown(self) -> set[int]:
        return {self._tokenizer.token_to_id(token) for token in ("[UNK]", "<unk>")} - {None}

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
        plain = [_STRAY_SPACE.sub("", " ".join(self._fold(text).split())) for text in texts]
        tokens = [self._tokenizer.encode(text) for text in plain]
        if cut := sum(bool(encoded.overflowing) for encoded in tokens):
            most = self._tokenizer.truncation["max_length"]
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
            if not self._unknown.isdisjoint(encoded.ids):
                self._tell_unknowns_apart(vector, text, encoded)
        return vectors

    def _tell_unknowns_apart(self, vector: Floats, text: str, encoded: Any) -> None:
        """The tokenizer makes all unknown strings alike. Their share of the vector becomes a direction of their own."""
        spans = zip(encoded.ids, encoded.offsets, strict=True)
        unknown = [text[start:end] for number, (start, end) in spans if number in self._unknown]
        share = len(unknown) / max(len(unknown), len(encoded) - sum(encoded.special_tokens_mask))
        own = np.sum([np.random.RandomState(stable_hash(u) % 2**32).standard_normal(len(vector)) for u in unknown], 0)
        vector[:] = (1 - share) ** 0.5 * vector + share**0.5 * own / np.linalg.norm(own)
        vector /= np.linalg.norm(vector)

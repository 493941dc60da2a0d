"""Texts to a pretrained tokenizer's numbers."""

import re
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any, Protocol

import numpy as np

from samesense.arrays import Bools, Ints
from samesense.text.packing import stable_hash
from samesense.text.remembering import Remembered
from samesense.text.segmenter import Words
from samesense.text.vocabulary import Corpus

_SURROGATE = re.compile("[\ud800-\udfff]")


def valid_unicode(text: str) -> str:
    """A tokenizer refuses a lone surrogate."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


class Tokenizer(Protocol):
    unknown: int
    """The unknown token's number, or -1."""

    def ids(self, text: str) -> list[int]:
        """Without special tokens, and uncut."""

    def unknown_strings(self, text: str) -> list[str]:
        """What each unknown token stands for."""


class HubTokenizer:
    """From a tokenizer.json."""

    def __init__(self, content: bytes) -> None:
        import tokenizers

        self._tokenizer: Any = tokenizers.Tokenizer.from_buffer(content)
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # "[SEP]" in a user's text is only text
        unknown = (self._tokenizer.token_to_id(token) for token in ("[UNK]", "<unk>"))
        self.unknown: int = next((number for number in unknown if number is not None), -1)
        added = self._tokenizer.get_added_tokens_decoder().values()
        splits_as_bert = isinstance(self._tokenizer.pre_tokenizer, tokenizers.pre_tokenizers.BertPreTokenizer)
        self._ends_at_spaces = splits_as_bert and not any(" " in token.content for token in added)
        self._between_spaces = Remembered(self._encode).__getitem__

    def ids(self, text: str) -> list[int]:
        if self._ends_at_spaces and text.isascii():  # the strings between spaces repeat far more than texts do
            return list(chain.from_iterable(map(self._between_spaces, text.split(" "))))
        return self._encode(text)

    def unknown_strings(self, text: str) -> list[str]:
        text = valid_unicode(text)
        encoded = self._tokenizer.encode(text, add_special_tokens=False)
        spans = zip(encoded.ids, encoded.offsets, strict=True)
        return [text[start:end] for number, (start, end) in spans if number == self.unknown]

    def _encode(self, text: str) -> list[int]:
        ids: list[int] = self._tokenizer.encode(valid_unicode(text), add_special_tokens=False).ids
        return ids


class XlmrTokenizer:
    """XLM-R's own SentencePiece model. It is faster than its tokenizer.json, and takes a sixth of the memory."""

    unknown = 3
    OFFSET = 1
    """The transformer's numbers are SentencePiece's plus this, but for the unknown token, which is its 0."""

    def __init__(self, content: bytes) -> None:
        import sentencepiece

        self.pieces: Any = sentencepiece.SentencePieceProcessor(model_proto=content)

    def ids(self, text: str) -> list[int]:
        return [number + self.OFFSET if number else self.unknown for number in self.pieces.encode(valid_unicode(text))]

    def unknown_strings(self, text: str) -> list[str]:
        text = valid_unicode(text)
        pieces = zip(self.pieces.encode(text), self.pieces.encode(text, out_type=str), strict=True)
        return [piece for number, piece in pieces if not number]


class Subwords:
    """Stands in for `Vocabulary`. A position is one token, and the net adds the special ones."""

    unit = "tokens"
    whole_words = False

    def __init__(self, tokenizer: Tokenizer, joined: Callable[[Words], str]) -> None:
        self.tokenizer, self._joined = tokenizer, joined

    def ids(self, text: Words) -> list[int]:
        """A text of which the tokenizer leaves nothing is one unknown token."""
        return self.tokenizer.ids(self._joined(text)) or [max(self.tokenizer.unknown, 0)][: len(text)]

    def encode(self, texts: Sequence[Words]) -> Corpus:
        tokens = list(map(self.ids, texts))
        lengths = np.array([len(text) for text in tokens], np.int64)
        used, rows = np.unique(np.fromiter(chain.from_iterable(tokens), np.int64), return_inverse=True)
        table = np.zeros((1 + len(used), 4), np.int64)
        table[1:, 0] = used
        table[1:, 1] = used + 1
        positions = np.append(rows + 1, 0).astype(np.int32)
        return Corpus(texts, table, positions, lengths.cumsum() - lengths, lengths, self.unknown_hashes(tokens))

    def unknown_hashes(self, tokens: Sequence[list[int]]) -> Ints:
        """For a text with the unknown token, a hash of its tokens; zero for the others."""
        unknown = self.tokenizer.unknown
        return np.array([stable_hash(str(text)) if unknown in text else 0 for text in tokens], np.int64)


def alike_as_unknowns(unknown_hashes: Ints, left: Ints, right: Ints) -> Bools:
    """Pairs of different texts that a tokenizer makes identical by its unknown token."""
    alike: Bools = (left != right) & (unknown_hashes[left] != 0) & (unknown_hashes[left] == unknown_hashes[right])
    return alike

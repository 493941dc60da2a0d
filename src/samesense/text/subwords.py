"""Normalised words to a pretrained tokenizer's numbers."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from samesense.arrays import Ints
from samesense.text.packing import stable_hash
from samesense.text.segmenter import Words
from samesense.text.vocabulary import Corpus

_SURROGATE = re.compile("[\ud800-\udfff]")


def valid_unicode(text: str) -> str:
    """A tokenizer refuses a lone surrogate."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def open_tokenizer(content: bytes) -> tuple[Any, int]:
    """The `tokenizers` object, and its unknown token's number or -1."""
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_buffer(content)
    tokenizer.no_padding()
    tokenizer.encode_special_tokens = True  # "[SEP]" in a user's text is only text
    unknown = (tokenizer.token_to_id(token) for token in ("[UNK]", "<unk>"))
    return tokenizer, next((number for number in unknown if number is not None), -1)


class Subwords:
    """Stands in for `Vocabulary`. A position is one token, and the net adds the special ones."""

    unit = "tokens"
    whole_words = False

    def __init__(self, tokenizer: bytes, joined: Callable[[Words], str] = " ".join) -> None:
        self.tokenizer, self._joined = tokenizer, joined
        self._tokenizer, self.unknown = open_tokenizer(tokenizer)
        self._tokenizer.no_truncation()

    def ids(self, text: str) -> list[int]:
        found: list[int] = self._tokenizer.encode(valid_unicode(text), add_special_tokens=False).ids
        return found

    def encode(self, texts: Sequence[Words]) -> Corpus:
        tokens = [self.ids(self._joined(text)) or [max(self.unknown, 0)][: len(text)] for text in texts]
        lengths = np.array([len(text) for text in tokens], np.int64)
        used, rows = np.unique(np.array([number for text in tokens for number in text], np.int64), return_inverse=True)
        table = np.zeros((1 + len(used), 4), np.int64)
        table[1:, 0], table[1:, 1] = used, used + 1
        blurred: Ints = np.array([stable_hash(str(text)) if self.unknown in text else 0 for text in tokens], np.int64)
        return Corpus(
            texts, table, np.append(rows + 1, 0).astype(np.int32), lengths.cumsum() - lengths, lengths, blurred
        )

"""Normalised words to numbers."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, count
from struct import Struct
from typing import Any

import numpy as np

from samesense.arrays import Ints, Named, runs
from samesense.text.packing import Packed, stable_hash
from samesense.text.scripts import is_han
from samesense.text.segmenter import Words

PADDING, UNKNOWN, RESERVED = 0, 1, 2
MOST_PIECES = 12
_BLOCK = 1 << 16  # texts
_ROW = Struct(f"={3 + MOST_PIECES}q")  # a position's word id, key, count of pieces, and pieces


def positions(words: Iterable[str], *, whole_words: bool = False) -> list[str]:
    """What a net steps through: spaced words, and the characters of Chinese ones."""
    if whole_words:
        return list(words)
    return [position for word in words for position in (word if is_han(word) else [word])]


@dataclass(frozen=True)
class Corpus:
    """Encoded texts. A position (a Chinese character or a spaced word) costs four bytes: its row in `table`.

    Row 0 is padding.
    """

    words: Sequence[Words]
    table: Ints
    positions: Ints
    starts: Ints
    lengths: Ints
    unknown_hashes: Ints | None = None
    """For a text with a pretrained tokenizer's unknown token, a hash of its tokens; zero for the others."""

    def arrays(self, texts: Ints, longest: Ints | int | None) -> Named:
        """What a net receives for one side of a batch, padded on the right and cut at `longest`."""
        lengths = self.lengths[texts] if longest is None else np.minimum(self.lengths[texts], longest)
        steps = np.arange(max(1, int(lengths.max())))
        mask = steps < lengths[:, None]
        rows = self.positions.take(self.starts[texts, None] + steps, mode="clip") * mask
        found = self.table.take(rows, axis=0)
        pieces = max(1, int(found[..., 2].max()))
        return {"ids": found[..., 0], "pieces": found[..., 3 : 3 + pieces], "keys": found[..., 1], "mask": mask}


class Vocabulary:
    unit = "words or Chinese characters"

    def __init__(self, words: Sequence[str], characters: Sequence[str], *, whole_words: bool = False) -> None:
        """With `whole_words`, a Chinese word is one position; otherwise each of its characters is."""
        self.words, self.characters, self.whole_words = list(words), list(characters), whole_words
        self._words = {word: number for number, word in enumerate(words, RESERVED)}
        self._characters = {character: number for number, character in enumerate(characters, RESERVED)}
        self._rows = lru_cache(maxsize=1 << 16)(self._make_rows)
        self._row = lru_cache(maxsize=1 << 16)(self._make_row)

    @property
    def state(self) -> dict[str, Any]:
        """The arguments that rebuild this vocabulary."""
        return {"words": self.words, "characters": self.characters, "whole_words": self.whole_words}

    def encode(self, texts: Sequence[Words]) -> Corpus:
        packed = Packed.of(texts)
        # Words share rows, or a large file's rare Chinese words would fill the memory with copies of their characters.
        places: dict[bytes, int] = defaultdict(count(1).__next__)
        rows = list(map(self._rows, packed.lexicon))
        spellings = np.fromiter(map(places.__getitem__, chain.from_iterable(rows)), np.int32)
        table = np.frombuffer(b"".join([bytes(_ROW.size), *places]), np.int64).reshape(-1, 3 + MOST_PIECES)
        if 0 < len(spellings) == len(rows):  # no word has several positions
            return Corpus(texts, table, spellings[packed.words], packed.starts, packed.lengths)
        sizes = np.fromiter(map(len, rows), np.int32, len(rows))
        firsts = sizes.cumsum() - sizes
        all_positions, lengths = array("i"), []
        for start in range(0, max(1, len(packed)), _BLOCK):
            counts = packed.lengths[start : start + _BLOCK]
            words = packed.words[runs(packed.starts[start : start + _BLOCK], counts)]
            all_positions.frombytes(spellings[runs(firsts[words], spans := sizes[words])].tobytes())
            lengths.append(np.concatenate(([0], spans.cumsum()))[counts.cumsum()])
            lengths[-1][1:] -= lengths[-1][:-1].copy()
        all_positions.append(0)
        joined = np.concatenate(lengths)
        return Corpus(texts, table, np.asarray(all_positions), joined.cumsum() - joined, joined)

    def _make_rows(self, word: str) -> tuple[bytes, ...]:
        number = self._words.get(word, UNKNOWN)
        return tuple(self._row(number, position) for position in positions([word], whole_words=self.whole_words))

    def _make_row(self, number: int, position: str) -> bytes:
        pieces = [
            self._characters.get(character, UNKNOWN) if self._characters else ord(character) + RESERVED
            for character in position[:MOST_PIECES]
        ]
        padding = [PADDING] * (MOST_PIECES - len(pieces))
        return _ROW.pack(number, stable_hash(position), len(pieces), *pieces, *padding)

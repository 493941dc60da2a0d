"""Texts as TF-IDF vectors over word and character n-grams."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from samesense.arrays import Floats, Ints
from samesense.text.segmenter import Words
from samesense.text.vocabulary import stable_hash

Sparse = Any  # a SciPy sparse array; SciPy ships no types
_BITS = 22
SLOTS = 1 << _BITS
_WORD_SLOTS = SLOTS // 2  # word n-grams take the lower half of the slots, character n-grams the upper
_MIX = np.uint64(0x9E3779B97F4A7C15)
_LONGEST_GRAM = 4
_HAN_SPAN = 2  # a Chinese character says as much as several letters, so it fills more of an n-gram
_BLOCK = 8192
_word_hash = lru_cache(maxsize=1 << 16)(stable_hash)


def count_grams(texts: Sequence[Words]) -> Sparse:
    """`[N, SLOTS]`: one plus the logarithm of each n-gram's count."""
    blocks = [_count_block(texts[start : start + _BLOCK]) for start in range(0, max(1, len(texts)), _BLOCK)]
    return blocks[0] if len(blocks) == 1 else vstack(blocks, format="csr")


def _count_block(texts: Sequence[Words]) -> Sparse:
    numbers = np.arange(len(texts), dtype=np.uint64) << np.uint64(_BITS)

    def keys(rows: Ints, hashes: Ints, first_slot: int) -> Ints:
        found: Ints = rows + (hashes * _MIX >> np.uint64(65 - _BITS)) + np.uint64(first_slot)
        return found

    words = np.array([_word_hash(word) for text in texts for word in text], np.uint64)
    rows = numbers.repeat([len(text) for text in texts])
    bigrams = rows[1:] == rows[:-1]
    found = [keys(rows, words, 0), keys(rows[1:], words[:-1] * _MIX + words[1:], 0)[bigrams]]

    spelled = [f" {' '.join(text)} " if text else "" for text in texts]
    codes = np.frombuffer("".join(spelled).encode("utf-32-le", "surrogatepass"), np.uint32).astype(np.uint64)
    rows = numbers.repeat([len(text) for text in spelled])
    # Where jieba put its spaces must not matter here: these n-grams are the cure for its mistakes.
    wide = codes >= 0x3000
    kept = (codes != 32) | ~(np.roll(wide, 1) | np.roll(wide, -1))
    codes, rows, spans = codes[kept], rows[kept], np.where(wide[kept], _HAN_SPAN, 1)
    hashes, span = codes, spans
    for extra in range(_LONGEST_GRAM):
        if extra:
            hashes, span = (
                (hashes[:-1] * _MIX ^ hashes[:-1] >> np.uint64(29)) + codes[extra:],
                span[:-1] + spans[extra:],
            )
        usable = (span >= 2) & (span <= _LONGEST_GRAM) & (rows[: len(hashes)] == rows[extra:])
        found.append(keys(rows[extra:], hashes, _WORD_SLOTS)[usable])

    cells, counts = np.unique(np.concatenate(found), return_counts=True)
    bounds = np.append(cells.searchsorted(numbers), len(cells)).astype(np.int32)
    values = 1 + np.log(counts, dtype=np.float32)
    return csr_array((values, (cells % np.uint64(SLOTS)).astype(np.int32), bounds), shape=(len(texts), SLOTS))


@dataclass(frozen=True)
class Weighting:
    """The slots that a collection uses, in order, and their IDF. One more IDF follows, for n-grams that it lacks."""

    slots: Ints
    idf: Floats

    @classmethod
    def fit(cls, counts: Sparse, power: float) -> "Weighting":
        texts = np.zeros(SLOTS, np.int32)
        np.add.at(texts, counts.indices, 1)
        slots = np.flatnonzero(texts).astype(np.int32)
        idf = np.log((counts.shape[0] + 1) / (np.append(texts[slots], 0) + 1)) + 1
        return cls(slots, (idf**power).astype(np.float32))

    def apply(self, counts: Sparse) -> Sparse:
        """`[N, len(slots)]` at unit length, half of it for words and half for characters.

        N-grams that the collection lacks count towards the length, so a text full of them resembles nothing.
        """
        if counts.shape[0] > _BLOCK:
            starts = range(0, counts.shape[0], _BLOCK)
            return vstack([self.apply(counts[start : start + _BLOCK]) for start in starts], format="csr")
        columns = self.slots.searchsorted(counts.indices)
        known = self.slots.take(columns, mode="clip") == counts.indices
        values = counts.data * self.idf[np.where(known, columns, -1)]
        halves = 2 * np.arange(counts.shape[0]).repeat(np.diff(counts.indptr)) + (counts.indices >= _WORD_SLOTS)
        values /= np.sqrt(2 * np.bincount(halves, values * values))[halves]
        bounds = np.append(0, known.cumsum())[counts.indptr].astype(np.int32)
        return csr_array((values[known], columns[known].astype(np.int32), bounds), (counts.shape[0], len(self.slots)))

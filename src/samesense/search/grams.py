"""Texts as TF-IDF vectors over word and character n-grams."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from samesense.arrays import Floats, Ints, inverse_frequency, slices_within
from samesense.text.packing import stable_hash
from samesense.text.segmenter import Words

Sparse = Any  # a SciPy sparse array; SciPy ships no types
_BITS = 22
SLOTS = 1 << _BITS
_WORD_SLOTS = SLOTS // 2  # word n-grams take the lower half of the slots, character n-grams the upper
_MIX = np.uint64(0x9E3779B97F4A7C15)
_LONGEST_GRAM = 4
_HAN_SPAN = 2  # a Chinese character says as much as several letters, so it fills more of an n-gram
_BLOCK_WORDS = 1 << 16
BLOCK_GRAMS = 1 << 21
"""N-grams that are worked on at a time, however many or few texts hold them."""
_word_hash = lru_cache(maxsize=1 << 16)(stable_hash)


def count_grams(texts: Sequence[Words]) -> Sparse:
    """`[N, SLOTS]`: one plus the logarithm of each n-gram's count."""
    return _count_block(texts) if len(texts) <= 1 else stack(count_blocks(texts))


def count_blocks(texts: Sequence[Words]) -> Iterator[Sparse]:
    # A word may be thousands of letters long, so a text costs its words and a share of its characters.
    costs = np.fromiter((1 + len(text) + len("".join(text)) // 16 for text in texts), np.int64, len(texts))
    return (_count_block(texts[block]) for block in slices_within(costs, _BLOCK_WORDS))


def stack(blocks: Iterable[Sparse]) -> Sparse:
    """As SciPy's `vstack`, which would hold every block and its copy at once."""
    values, columns, lengths = bytearray(), bytearray(), [np.zeros(1, np.int64)]
    for block in blocks:
        values += block.data.tobytes()
        columns += block.indices.astype(np.int32).tobytes()
        lengths.append(np.diff(block.indptr))
    bounds = np.concatenate(lengths).cumsum()
    bounds = bounds.astype(np.int32 if bounds[-1] < 2**31 else np.int64)
    arrays = np.frombuffer(values, np.float32), np.frombuffer(columns, np.int32), bounds
    return csr_array(arrays, (len(bounds) - 1, block.shape[1]))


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
    kept = np.ones(len(codes), bool)
    kept[1:] = ~wide[:-1]
    kept[:-1] &= ~wide[1:]
    kept |= codes != 32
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

    @cached_property
    def _columns(self) -> Ints:
        columns = np.full(SLOTS, -1, np.int32)
        columns[self.slots] = np.arange(len(self.slots))
        return columns

    @classmethod
    def fit(cls, blocks: Sequence[Sparse], power: float) -> "Weighting":
        texts = np.zeros(SLOTS, np.int32)
        for block in blocks:
            np.add.at(texts, block.indices, np.int32(1))
        slots = np.flatnonzero(texts).astype(np.int32)
        idf = inverse_frequency(np.append(texts[slots], 0), sum(block.shape[0] for block in blocks))
        return cls(slots, (idf**power).astype(np.float32))

    def widened(self, blocks: Sequence[Sparse]) -> "Weighting":
        """With columns for these texts' n-grams too. They keep the IDF of one that the collection lacks."""
        is_used = np.zeros(SLOTS, bool)
        for slots in (self.slots, *(block.indices for block in blocks)):
            is_used[slots] = True
        slots = np.flatnonzero(is_used).astype(np.int32)
        return Weighting(slots, self.idf[np.append(self._columns[slots], -1)])

    def apply(self, counts: Sparse) -> Sparse:
        """`[N, len(slots)]` at unit length, half of it for words and half for characters.

        N-grams that the collection lacks count towards the length, so a text full of them resembles nothing.
        """
        if counts.nnz > BLOCK_GRAMS and counts.shape[0] > 1:
            return stack(self.apply(counts[block]) for block in slices_within(np.diff(counts.indptr), BLOCK_GRAMS))
        columns = self._columns[counts.indices]
        known = columns >= 0
        values = counts.data * self.idf[columns]
        halves = 2 * np.arange(counts.shape[0]).repeat(np.diff(counts.indptr)) + (counts.indices >= _WORD_SLOTS)
        values /= np.sqrt(2 * np.bincount(halves, values * values))[halves]
        bounds = np.append(0, known.cumsum())[counts.indptr].astype(np.int32)
        return csr_array((values[known], columns[known], bounds), (counts.shape[0], len(self.slots)))

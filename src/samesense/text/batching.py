"""Pairs of encoded texts to batches with little padding."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import isqrt, sqrt

import numpy as np

from samesense.arrays import Floats, Ints, Named
from samesense.text.segmenter import Words
from samesense.text.vocabulary import Corpus

MOST_CELLS = 1024 * 1024
"""A pair's two lengths multiplied. Most nets compare every position with every other, which takes that many cells."""
_BATCH_CELLS = 4 * MOST_CELLS


@dataclass(frozen=True)
class Limits:
    """How much of a pair a net reads, in positions."""

    longest: int | None = None
    joined: bool = False
    """Whether the net reads a pair as one text, so that only the sum of the two lengths costs anything."""
    cells: int = MOST_CELLS

    def lengths(self, corpus: Corpus, left: Ints, right: Ints) -> tuple[Ints, Ints]:
        """What is read of each side. Past `cells`, the longer text is cut first."""
        a, b = corpus.lengths[left], corpus.lengths[right]
        if self.longest:
            a, b = np.minimum(a, self.longest), np.minimum(b, self.longest)
        if (a * b).max() <= self.cells:
            return a, b
        most = np.maximum(isqrt(self.cells), self.cells // np.minimum(a, b).clip(min=1))
        return np.minimum(a, most), np.minimum(b, most)

    def costs(self, left: Ints, right: Ints) -> tuple[Ints, Ints]:
        """From the two sides' lengths, those that a batch should have alike."""
        return (left + right, 0 * right) if self.joined else (left, right)

    def count_cut(self, corpus: Corpus, left: Ints, right: Ints) -> int:
        """In texts."""
        sides = zip((left, right), self.lengths(corpus, left, right), strict=True)
        return sum(int(np.count_nonzero(corpus.lengths[texts] > read)) for texts, read in sides)

    def described(self, unit: str) -> str:
        if self.longest:
            return f"the first {self.longest:,} {unit} of a text"
        return f"{isqrt(self.cells):,} {unit} of each of two long texts, and more of one where the other is shorter"

    def arrays(self, corpus: Corpus, left: Ints, right: Ints) -> Named:
        """A graph's inputs by name: `left_ids`, `right_mask` and so on."""
        sides = zip(("left", "right"), (left, right), self.lengths(corpus, left, right), strict=True)
        return {
            f"{side}_{name}": array
            for side, texts, lengths in sides
            for name, array in corpus.arrays(texts, lengths).items()
        }


def canonical_order(words: Sequence[Words], lengths: Ints, left: Ints, right: Ints) -> tuple[Ints, Ints]:
    """Each pair with its shorter text on the left, or with the one that sorts first where they are equally long."""
    excess = lengths[left] - lengths[right]
    swap = excess > 0
    tied = np.flatnonzero(excess == 0)
    swap[tied] = [words[a] > words[b] for a, b in zip(left[tied].tolist(), right[tied].tolist(), strict=True)]
    return np.where(swap, right, left), np.where(swap, left, right)


def like_length_batches(left: Ints | Floats, right: Ints | Floats, *, rows: int, tokens: int) -> Iterator[Ints]:
    """Batches of row numbers, given the lengths of both sides: strips by the left length, cut up by the right one.

    No batch has more than `rows` rows nor, unless it is a single row, more than `tokens` padded positions
    or the cells of a few of the longest pairs.
    """

    def within_budget(batch: Ints) -> Iterator[Ints]:
        a, b = left[batch].max(), right[batch].max()
        if len(batch) == 1 or (len(batch) * (a + b) <= tokens and len(batch) * a * b <= _BATCH_CELLS):
            yield batch
            return
        side = max(left[batch], right[batch], key=lambda lengths: float(lengths.max() - lengths.mean()))
        for half in np.array_split(batch[side.argsort(kind="stable")], 2):
            yield from within_budget(half)

    order = left.argsort(kind="stable")
    strip_rows = rows * max(1, round(sqrt(len(left) / rows)))
    for start in range(0, len(order), strip_rows):
        strip = order[start : start + strip_rows]
        strip = strip[right[strip].argsort(kind="stable")]
        for first in range(0, len(strip), rows):
            yield from within_budget(strip[first : first + rows])

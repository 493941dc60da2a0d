"""Pairs of encoded texts to batches with little padding."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import sqrt

import numpy as np

from samesense.arrays import Floats, Ints, Named
from samesense.text.vocabulary import Corpus


@dataclass(frozen=True)
class Limits:
    """The longest input that a net takes, in positions."""

    longest: int | None = None
    joined: bool = False
    """Whether the net reads a pair as one text, so that only the sum of the two lengths costs anything."""

    def costs(self, left: Ints, right: Ints) -> tuple[Ints, Ints]:
        """From the two sides' lengths, those that a batch should have alike."""
        return (left + right, 0 * right) if self.joined else (left, right)

    def lengths(self, corpus: Corpus, texts: Ints) -> Ints:
        return np.minimum(corpus.lengths[texts], self.longest) if self.longest else corpus.lengths[texts]

    def count_cut(self, corpus: Corpus, texts: Ints) -> int:
        return int(np.count_nonzero(corpus.lengths[texts] > self.longest)) if self.longest else 0

    def arrays(self, corpus: Corpus, left: Ints, right: Ints) -> Named:
        """A graph's inputs by name: `left_ids`, `right_mask` and so on."""
        return {
            f"{side}_{name}": array
            for side, texts in (("left", left), ("right", right))
            for name, array in corpus.arrays(texts, self.longest).items()
        }


def canonical_order(corpus: Corpus, left: Ints, right: Ints) -> tuple[Ints, Ints]:
    """Each pair with its shorter text on the left, or with the one that sorts first where they are equally long."""
    excess = corpus.lengths[left] - corpus.lengths[right]
    swap = excess > 0
    tied = np.flatnonzero(excess == 0)
    words = corpus.words
    swap[tied] = [words[a] > words[b] for a, b in zip(left[tied].tolist(), right[tied].tolist(), strict=True)]
    return np.where(swap, right, left), np.where(swap, left, right)


def like_length_batches(left: Ints | Floats, right: Ints | Floats, *, rows: int, tokens: int) -> Iterator[Ints]:
    """Batches of row numbers, given the lengths of both sides: strips by the left length, cut up by the right one.

    No batch has more than `rows` rows nor, unless it is a single row, more than `tokens` padded positions.
    """

    def within_budget(batch: Ints) -> Iterator[Ints]:
        if len(batch) == 1 or len(batch) * (left[batch].max() + right[batch].max()) <= tokens:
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

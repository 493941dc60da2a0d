"""Examples as numbers: equal texts share one number."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from samesense.arrays import Bools, Floats, Ints

Text = TypeVar("Text")


@dataclass(frozen=True)
class Grouped:
    """Texts that match exactly those that share a group with them. A text may stand in several groups."""

    texts: Ints
    groups: Ints

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, rows: Ints | Bools) -> "Grouped":
        return Grouped(self.texts[rows], self.groups[rows])

    def distinct_texts(self) -> Ints:
        return np.unique(self.texts)


@dataclass(frozen=True)
class Pairs:
    left: Ints
    right: Ints
    targets: Floats
    """1 or 0 for a match or none; a class's number; or a grade."""

    @classmethod
    def joined(cls, parts: Sequence["Pairs"]) -> "Pairs":
        return cls(*map(np.concatenate, zip(*((part.left, part.right, part.targets) for part in parts), strict=True)))

    def __len__(self) -> int:
        return len(self.left)

    def __getitem__(self, rows: Ints | Bools) -> "Pairs":
        return Pairs(self.left[rows], self.right[rows], self.targets[rows])

    def distinct_texts(self) -> Ints:
        return np.flatnonzero(np.bincount(np.concatenate([self.left, self.right])))

    def codes(self, *, symmetric: bool) -> Ints:
        """A number for each pair that equal pairs share."""
        return (unordered_codes if symmetric else pair_codes)(self.left, self.right)

    def components(self, count: int) -> Ints:
        """For each of `count` texts, a number that it shares with all that a chain of these pairs joins it to."""
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        graph = coo_array((np.ones(len(self), bool), (self.left, self.right)), shape=(count, count))
        found: Ints = connected_components(graph, directed=False)[1]
        return found

    def as_groups(self) -> Grouped:
        texts = self.distinct_texts()
        return Grouped(texts, self.components(int(texts[-1]) + 1)[texts])


def pair_codes(left: Ints, right: Ints) -> Ints:
    codes: Ints = (left.astype(np.int64) << 32) | right
    return codes


def unordered_codes(first: Ints, second: Ints) -> Ints:
    """The same for a pair either way round."""
    return pair_codes(np.minimum(first, second), np.maximum(first, second))


def split_codes(codes: Ints) -> tuple[Ints, Ints]:
    return codes >> 32, codes & 0xFFFFFFFF


def compacted(texts: Sequence[Text], left: Ints, right: Ints) -> tuple[Sequence[Text], Ints, Ints]:
    """The same pairs, over only the texts that they use if that leaves many out."""
    if len(texts) <= 2 * len(left):
        return texts, left, right
    used, places = np.unique(np.concatenate([left, right]), return_inverse=True)
    return [texts[at] for at in used.tolist()], places[: len(left)], places[len(left) :]

"""Which words of one text go with which of the other."""

from dataclasses import dataclass

import numpy as np

from samesense.arrays import Floats
from samesense.text.segmenter import Words
from samesense.text.vocabulary import positions


@dataclass(frozen=True)
class Alignment:
    left: list[str]
    right: list[str]
    """Positions: Chinese characters and spaced words, as they are after normalising."""
    weights: list[list[float]]
    """`[left, right]`, from 0 to 1."""
    source: str
    """"attention" where a net aligned the texts; "overlap" where equal strings did."""


def align(left: Words, right: Words, scores: Floats | None = None, *, whole_words: bool = False) -> Alignment:
    """From a net's alignment scores, the mean of the attention in both directions; without them, string equality."""
    a, b = positions(left, whole_words=whole_words), positions(right, whole_words=whole_words)
    if scores is None:
        return Alignment(a, b, [[float(x == y) for y in b] for x in a], "overlap")
    scores = scores[: len(a), : len(b)].astype(np.float64)
    weights = sum(np.exp(scores - np.logaddexp.reduce(scores, axis, keepdims=True)) for axis in (0, 1)) / 2
    unread = (0, len(a) - len(scores)), (0, len(b) - scores.shape[1])  # past the net's longest input
    return Alignment(a, b, np.pad(np.round(weights, 4), unread).tolist(), "attention")

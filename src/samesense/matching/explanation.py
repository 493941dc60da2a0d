"""Which words aligned, and which drove a score."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from samesense.arrays import Floats, Ints
from samesense.errors import InputError
from samesense.matching.alignment import Alignment
from samesense.text.segmenter import SPACE, Words
from samesense.text.vocabulary import positions

_ALIGNED = 0.2
MOST_WORDS = 200
"""In each text: every word costs one more pass over the pair."""


@dataclass(frozen=True)
class Word:
    text: str
    effect: float
    """The score less the score without this word: above zero where the word speaks for a match."""
    aligned: str | None
    """The other text's word that it goes with most, if any."""


@dataclass(frozen=True)
class Explanation:
    score: float
    """For `classify`, the probability of the predicted class; the effects are on that too."""
    prediction: str | int | float | bool | None
    left: list[Word]
    right: list[Word]
    weights: list[list[float]]
    """`[left, right]`: how strongly two words align, from 0 to 1."""
    source: str
    """"attention" or "overlap", as in `Alignment`."""


def check_words(left: Words, right: Words) -> None:
    if not left or not right:
        raise InputError("a blank text gets the lowest score, which leaves nothing to explain; give two texts")
    if (longest := max(len(left), len(right))) > MOST_WORDS:
        raise InputError(f"explain takes up to {MOST_WORDS} words a text, and one has {longest:,}; give a part of it")


def leave_each_out(left: Words, right: Words, score: Callable[[list[Words], Ints, Ints], Floats]) -> Floats:
    """The pair's score, then its score without each word in turn."""
    pairs = [(left, right)]
    pairs += [(left[:at] + left[at + 1 :], right) for at in range(len(left)) if left[at] != SPACE]
    pairs += [(left, right[:at] + right[at + 1 :]) for at in range(len(right)) if right[at] != SPACE]
    places: dict[Words, int] = {}
    ids = np.array([[places.setdefault(text, len(places)) for text in pair] for pair in pairs])
    return score(list(places), ids[:, 0], ids[:, 1])


def by_word(left: Words, right: Words, alignment: Alignment, *, whole_words: bool) -> Floats:
    """For two words: the mean, over the left one's positions, of their best weight within the right one."""
    sizes = [np.array([len(positions([word], whole_words=whole_words)) for word in text]) for text in (left, right)]
    rows, columns = (size.cumsum() - size for size in sizes)
    best = np.maximum.reduceat(np.array(alignment.weights), columns, axis=1)
    found: Floats = np.add.reduceat(best, rows, axis=0) / sizes[0][:, None]
    return found.round(4)


def described(text: Words, other: Words, effects: Sequence[float], weights: Floats) -> list[Word]:
    return [
        Word(word, round(effect, 6), other[row.argmax()] if row.max() >= _ALIGNED else None)
        for word, effect, row in zip(text, effects, weights, strict=True)
    ]

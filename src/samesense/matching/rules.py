"""The scores that need no net. They hold for every net, in training's figures and in scoring."""

import numpy as np

from samesense.arrays import Bools, Ints
from samesense.tasks import TASKS
from samesense.text.batching import canonical_order
from samesense.text.vocabulary import Corpus

NEARLY_ONE = 0.999999
"""The most that different texts get, so that even when rounded only equal ones score 1."""


def ruled(task: str, corpus: Corpus, left: Ints, right: Ints) -> tuple[Bools, Bools]:
    """The pairs that get the lowest score, and those that get the highest."""
    lowest = (corpus.lengths[left] == 0) | (corpus.lengths[right] == 0)
    equal = left == right
    if (blurred := corpus.blurred) is not None and task != "classify":  # alike only as a tokenizer's unknowns
        lowest |= ~equal & (blurred[left] != 0) & (blurred[left] == blurred[right])
    return lowest, equal & ~lowest if task == "paraphrase" else np.zeros_like(equal)


def as_read(task: str, corpus: Corpus, left: Ints, right: Ints) -> tuple[Ints, Ints]:
    """The sides as the net gets them, which in a symmetric task does not depend on how they were given."""
    return canonical_order(corpus, left, right) if TASKS[task].symmetric else (left, right)

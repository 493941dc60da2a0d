"""Whether examples were in a model's training data, which a saved model remembers as hashes."""

import logging
from collections.abc import Sequence

import numpy as np

from samesense.arrays import Ints
from samesense.data.examples import Examples
from samesense.data.pairs import Grouped, Pairs
from samesense.errors import counted
from samesense.tasks import Task
from samesense.text.packing import fingerprints
from samesense.text.segmenter import Words

log = logging.getLogger(__name__)


def example_hashes(examples: Pairs | Grouped, words: Sequence[Words], task: Task) -> Ints:
    hashes = fingerprints(words)
    if isinstance(examples, Grouped):
        return hashes[examples.texts]
    found: Ints = hashes[examples.left] + hashes[examples.right] * (1 if task.symmetric else 3)
    return found


def note_overlap(examples: Examples, indexed: Pairs | Grouped, words: Sequence[Words], trained_on: Ints) -> None:
    if len(shared := np.flatnonzero(np.isin(example_hashes(indexed, words, examples.labels.kind), trained_on))):
        has_rows = isinstance(indexed, Pairs) or examples.shape == "grouped texts"
        log.warning(
            "%s: %s also in the training data, which flatters the figures%s",
            examples.name, counted(len(shared), "example"), f": {examples.rows_named(shared)}" if has_rows else "",
        )  # fmt: skip

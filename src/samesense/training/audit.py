"""Things in the data that a user should hear about before training."""

import logging

import numpy as np

from samesense.data.examples import Examples
from samesense.data.pairs import Grouped, Pairs
from samesense.errors import counted
from samesense.tasks import TASKS

log = logging.getLogger(__name__)


def note_conflicts(examples: Examples, pairs: Pairs | Grouped) -> None:
    if isinstance(pairs, Grouped) or examples.labels.task == "grade":
        return
    codes = pairs.codes(symmetric=TASKS[examples.labels.task].symmetric)
    order = np.lexsort((pairs.targets, codes))
    disputed = np.unique(codes[order][1:][(np.diff(codes[order]) == 0) & (np.diff(pairs.targets[order]) != 0)])
    if len(disputed):
        rows = examples.rows_named(np.flatnonzero(np.isin(codes, disputed)))
        log.warning("%s: %s labelled in more than one way: %s", examples.name, counted(len(disputed), "pair"), rows)


def note_overlap(dev_examples: Examples, dev: Pairs | Grouped, train: Pairs | Grouped) -> None:
    symmetric = TASKS[dev_examples.labels.task].symmetric
    if isinstance(dev, Pairs) and isinstance(train, Pairs):
        shared = np.isin(dev.codes(symmetric=symmetric), train.codes(symmetric=symmetric))
    elif isinstance(dev, Grouped) and dev_examples.shape == "grouped texts":
        shared = np.isin(dev.texts, train.distinct_texts())
    else:
        return
    if count := int(shared.sum()):
        log.warning(
            "%s: %s also in the training data, which flatters the dev figures: %s",
            dev_examples.name, counted(count, "example"), dev_examples.rows_named(np.flatnonzero(shared)),
        )  # fmt: skip


def suggest_ranking(examples: Examples, pairs: Pairs | Grouped) -> None:
    """Questions with candidate answers look like paraphrase data, except that one side repeats and the sides differ."""
    if isinstance(pairs, Grouped) or examples.labels.task != "paraphrase":
        return
    left, right = np.unique(pairs.left), np.unique(pairs.right)
    fewer = min(len(left), len(right))
    if 2 * fewer <= len(pairs) and len(np.intersect1d(left, right)) <= 0.05 * fewer:
        log.warning("%s: this looks like questions with candidate answers; if it is, give --task rank", examples.name)

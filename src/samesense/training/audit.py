"""Things in the data that a user should hear about before training."""

import logging

import numpy as np

from samesense.data.examples import Examples
from samesense.data.pairs import Grouped, Pairs
from samesense.errors import counted

log = logging.getLogger(__name__)


def note_conflicts(examples: Examples, pairs: Pairs | Grouped) -> None:
    if isinstance(pairs, Grouped) or examples.labels.kind.has_grades:
        return
    codes = pairs.codes(symmetric=examples.labels.kind.symmetric)
    order = np.lexsort((pairs.targets, codes))
    disputed = np.unique(codes[order][1:][(np.diff(codes[order]) == 0) & (np.diff(pairs.targets[order]) != 0)])
    if len(disputed):
        rows = examples.rows_named(np.flatnonzero(np.isin(codes, disputed)))
        log.warning("%s: %s labelled in more than one way: %s", examples.name, counted(len(disputed), "pair"), rows)


def suggest_ranking(examples: Examples, pairs: Pairs | Grouped) -> None:
    """Questions with candidate answers look like paraphrase data, except that one side repeats and the sides differ."""
    if isinstance(pairs, Grouped) or not examples.labels.kind.is_equivalence:
        return
    left, right = np.unique(pairs.left), np.unique(pairs.right)
    fewer = min(len(left), len(right))
    if 2 * fewer <= len(pairs) and len(np.intersect1d(left, right)) <= 0.05 * fewer:
        log.warning("%s: this looks like questions with candidate answers; if it is, give --task rank", examples.name)

"""What several phrasings an entry can teach: a linear head on n-grams, and a metric for the vectors."""

import warnings

import numpy as np
from scipy.sparse import csr_array, vstack

from samesense.arrays import Floats, Ints
from samesense.search.grams import Sparse

MOST_HEADS = 1000
MOST_HEAD_CELLS = 20_000_000
"""Entries times phrasings. Past either limit there are no heads, whose cost grows as that product."""
_HEAD_WEIGHTS = 4000  # kept for each entry
_FITTED_WEIGHTS = 1 << 24  # held at a time


def has_heads(entry_ids: Ints) -> bool:
    entries = int(entry_ids[-1]) + 1
    return 1 < entries < len(entry_ids) and entries <= MOST_HEADS and entries * len(entry_ids) <= MOST_HEAD_CELLS


def lexical_heads(grams: Sparse, entry_ids: Ints) -> tuple[Sparse, Floats]:
    """A linear SVM for each entry against the rest, a few entries at a time: each has a weight for every n-gram.

    Gives `[entries, n-grams]` and biases, by which another entry's phrasing scores about 0.
    """
    from sklearn.svm import LinearSVC

    entries = int(entry_ids[-1]) + 1
    at_a_time = max(2, _FITTED_WEIGHTS // grams.shape[1])
    columns, biases = [], []
    for first in range(0, entries, at_a_time):
        count = min(at_a_time, entries - first)
        classes = np.where((first <= entry_ids) & (entry_ids < first + count), entry_ids - first, count)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of slow convergence, and of many classes for few rows
            machine = LinearSVC(C=1.0, dual=True, tol=0.1, max_iter=200, random_state=0).fit(grams, classes)
        weights, bias = machine.coef_, machine.intercept_
        if len(weights) == 1:
            weights, bias = np.concatenate([-weights, weights]), np.concatenate([-bias, bias])
        columns += [_largest_weights(row) for row in weights[:count]]
        biases.append(bias[:count])
    return vstack(columns, format="csr"), 1 + np.concatenate(biases).astype(np.float32)


def _largest_weights(weights: Floats) -> Sparse:
    used = np.flatnonzero(weights)
    kept = np.sort(used[np.argsort(-np.abs(weights[used]), kind="stable")[:_HEAD_WEIGHTS]]).astype(np.int32)
    return csr_array((weights[kept].astype(np.float32), kept, np.array([0, len(kept)], np.int32)), (1, len(weights)))


def within_entry_metric(vectors: Floats, entry_ids: Ints, starts: Ints) -> Floats | None:
    """The inverse of how phrasings vary around their entry's mean. The fewer there are, the nearer the identity."""
    spare = len(entry_ids) - len(starts)
    if not spare:
        return None
    means = np.add.reduceat(vectors, starts) / np.bincount(entry_ids)[:, None].astype(np.float32)
    spread = vectors - means[entry_ids]
    width = vectors.shape[1]
    moments = (spread.T @ spread).astype(np.float64)
    moments *= width / max(np.trace(moments), 1e-9)
    sphere = 0.5 + 2 * width / spare
    return np.linalg.inv(moments + sphere * np.eye(width)).astype(np.float32)

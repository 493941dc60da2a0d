"""What an FAQ learns from its own phrasings: per-entry heads and a metric."""

import warnings

import numpy as np
from scipy.sparse import csr_array, vstack

from samesense.arrays import Floats, Ints
from samesense.faq.signals import Bank, Learned, membership
from samesense.search.collection import Collection
from samesense.search.features import Features
from samesense.search.grams import Sparse

MOST_HEADS = 1000
MOST_HEAD_CELLS = 20_000_000
"""Entries times phrasings. Past either limit there are no heads, whose cost grows as that product."""
FEWEST_SPARE_PHRASINGS = 30
"""Phrasings beyond each entry's first. With fewer, nothing is learned and nothing is held out."""
_HEAD_WEIGHTS = 4000  # kept for each entry
_FITTED_WEIGHTS = 1 << 24  # held at a time


def affords_heads(owners: Ints) -> bool:
    entries = int(owners[-1]) + 1
    return entries <= MOST_HEADS and entries * len(owners) <= MOST_HEAD_CELLS


def learn(features: Features, owners: Ints, *, has_heads: bool) -> Bank:
    index, vectors, spare = Collection.of(features), features.vectors, len(owners) - int(owners[-1]) - 1
    if vectors is not None and not spare:
        return Bank(index, owners, Learned(metric=_discounting(vectors, 100 + 4000 / len(vectors))))
    if spare < FEWEST_SPARE_PHRASINGS or not owners[-1]:
        return Bank(index, owners, Learned())
    head, bias = _lexical_heads(index.grams, owners) if has_heads else (None, None)
    if vectors is None:
        return Bank(index, owners, Learned(head, bias))
    centroids = (membership(owners) @ vectors) / np.bincount(owners)[:, None].astype(np.float32)
    metric = _discounting(vectors - centroids[owners], 0.5 + 2 * vectors.shape[1] / spare)
    return Bank(
        index, owners, Learned(head, bias, _dense_heads(vectors, owners, metric) if has_heads else None, metric)
    )


def _lexical_heads(grams: Sparse, owners: Ints) -> tuple[Sparse, Floats]:
    """A linear SVM for each entry against the rest, a few entries at a time: each has a weight for every n-gram."""
    from sklearn.svm import LinearSVC

    entries = int(owners[-1]) + 1
    at_a_time = max(2, _FITTED_WEIGHTS // grams.shape[1])
    columns, biases = [], []
    for first in range(0, entries, at_a_time):
        count = min(at_a_time, entries - first)
        classes = np.where((first <= owners) & (owners < first + count), owners - first, count)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of slow convergence, and of many classes for few rows
            machine = LinearSVC(C=1.0, dual=True, tol=0.1, max_iter=200, random_state=0).fit(grams, classes)
        weights, bias = machine.coef_, machine.intercept_
        if len(weights) == 1:
            weights, bias = np.concatenate([-weights, weights]), np.concatenate([-bias, bias])
        columns += [_largest_weights(row) for row in weights[:count]]
        biases.append(bias[:count])
    return vstack(columns, format="csr").T.tocsr(), np.concatenate(biases).astype(np.float32)


def _largest_weights(weights: Floats) -> Sparse:
    used = np.flatnonzero(weights)
    kept = np.sort(used[np.argsort(-np.abs(weights[used]), kind="stable")[:_HEAD_WEIGHTS]]).astype(np.int32)
    return csr_array((weights[kept].astype(np.float32), kept, np.array([0, len(kept)], np.int32)), (1, len(weights)))


def _dense_heads(vectors: Floats, owners: Ints, metric: Floats) -> Floats:
    """Softmax regression under the metric, which for dense vectors is a few large matrix products."""
    from sklearn.linear_model import LogisticRegression

    root = np.linalg.cholesky(metric)
    whitened = vectors @ root
    whitened /= np.linalg.norm(whitened, axis=1, keepdims=True)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        model = LogisticRegression(C=20, max_iter=60).fit(whitened, owners)
    head: Floats = np.vstack([root @ model.coef_.T, model.intercept_]) / 10  # to about the range of the cosines
    return (np.hstack([-head, head]) / 2 if head.shape[1] == 1 else head).astype(np.float32)


def _discounting(spread: Floats, sphere: float) -> Floats:
    """The inverse of the rows' second moments, whose mean variance is set to 1 and then raised by `sphere`."""
    moments = (spread.T @ spread).astype(np.float64)
    moments *= len(moments) / max(np.trace(moments), 1e-9)
    return np.linalg.inv(moments + sphere * np.eye(len(moments))).astype(np.float32)

"""What an FAQ learns from its own phrasings: per-entry heads and a metric."""

import warnings

import numpy as np
from scipy.sparse import csr_array, hstack

from samesense.arrays import Floats, Ints
from samesense.faq.bank import Bank, Learned, membership
from samesense.search.grams import Sparse
from samesense.search.index import Features, Index

MOST_HEADS = 1000
MOST_HEAD_CELLS = 20_000_000
"""Entries times phrasings. Past either limit there are no heads, whose cost grows as that product."""
FEWEST_SPARE_PHRASINGS = 30
"""Phrasings beyond each entry's first. With fewer, nothing is learned and nothing is held out."""
_HEAD_WEIGHTS = 4000  # kept for each entry


def affords_heads(owners: Ints) -> bool:
    entries = int(owners[-1]) + 1
    return entries <= MOST_HEADS and entries * len(owners) <= MOST_HEAD_CELLS


def learn(features: Features, owners: Ints, *, has_heads: bool) -> Bank:
    index, entries = Index.of(features), int(owners[-1]) + 1
    if len(owners) - entries < FEWEST_SPARE_PHRASINGS or entries < 2:
        return Bank(index, owners, Learned())
    head, bias = _lexical_heads(index.grams, owners) if has_heads else (None, None)
    if (vectors := features.vectors) is None:
        return Bank(index, owners, Learned(head, bias))
    return Bank(
        index,
        owners,
        Learned(head, bias, _dense_heads(vectors, owners) if has_heads else None, _metric(vectors, owners)),
    )


def _lexical_heads(grams: Sparse, owners: Ints) -> tuple[Sparse, Floats]:
    """A linear SVM for each entry against the rest."""
    from sklearn.svm import LinearSVC

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of slow convergence, and of many classes for few rows
        machine = LinearSVC(C=1.0, dual=True, tol=0.1, max_iter=200, random_state=0).fit(grams, owners)
    weights, bias = machine.coef_, machine.intercept_
    if len(weights) == 1:
        weights, bias = np.concatenate([-weights, weights]), np.concatenate([-bias, bias])
    columns = []
    for row in weights:
        least = np.partition(np.abs(row), -_HEAD_WEIGHTS)[-_HEAD_WEIGHTS] if len(row) > _HEAD_WEIGHTS else 0
        columns.append(csr_array(np.where(np.abs(row) >= least, row, 0).astype(np.float32)[None]).T)
    return hstack(columns, format="csr"), bias.astype(np.float32)


def _dense_heads(vectors: Floats, owners: Ints) -> Floats:
    """Softmax regression, which for dense vectors is a few large matrix products."""
    from sklearn.linear_model import LogisticRegression

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        model = LogisticRegression(C=30, max_iter=60).fit(vectors, owners)
    head: Floats = np.vstack([model.coef_.T, model.intercept_]) / 10  # to about the range of the cosines
    return (np.hstack([-head, head]) / 2 if head.shape[1] == 1 else head).astype(np.float32)


def _metric(vectors: Floats, owners: Ints) -> Floats:
    """The inverse of the covariance within entries, shrunk towards a sphere the more the fewer phrasings there are."""
    sizes = np.bincount(owners)
    spread = vectors - ((membership(owners) @ vectors) / sizes[:, None].astype(np.float32))[owners]
    covariance = (spread.T @ spread).astype(np.float64)
    width = len(covariance)
    covariance *= width / max(np.trace(covariance), 1e-9)
    sphere = 0.5 + 2 * width / (len(owners) - len(sizes))
    return np.linalg.inv(covariance + sphere * np.eye(width)).astype(np.float32)

"""The signals that tie a question to each entry, and the shortlist that they give."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from samesense.arrays import Bools, Floats, Ints, Named, runs
from samesense.search.collection import dense_product, pack_sparse, sparse_product, top_columns, unpack_sparse
from samesense.search.features import Features
from samesense.search.grams import Sparse, Weighting

LEXICAL_SIGNALS = "lexical", "lexical_head", "lexical_answer", "lexical_traffic"
"""In the order of their columns in `Bank.lexical`."""
_SPARSE = "lexical", "phrasing_grams"


@dataclass(frozen=True, kw_only=True)
class Bank:
    """An FAQ as numbers. Phrasings are sorted by entry. "Others" are the strays, then the declined questions."""

    entry_ids: Ints
    """Each phrasing's entry."""
    fingerprints: Ints
    slots: Ints
    idf: Floats
    lexical: Sparse
    """`[n-grams, columns]`: a column for each entry in each lexical signal, then one for each of the others."""
    head_bias: Floats
    strays: Ints
    """How many of the others are strays, as one number."""
    phrasing_grams: Sparse | None = None
    """`[n-grams, phrasings]`, where there is no encoder to find the nearest."""
    vectors: Floats | None = None
    other_vectors: Floats | None = None
    answer_vectors: Floats | None = None
    traffic_vectors: Floats | None = None
    """For each entry, the centroid of its phrasings and of the unchecked questions that are probably its own."""
    metric: Floats | None = None
    """`[D, D]`: shrinks the directions in which phrasings of one entry differ."""

    def arrays(self) -> Named:
        arrays: Named = {}
        for name, part in ((field.name, getattr(self, field.name)) for field in fields(self)):
            if part is not None:
                arrays |= pack_sparse(name, part) if name in _SPARSE else {name: part}
        return {name: np.ascontiguousarray(array) for name, array in arrays.items()}

    @classmethod
    def from_arrays(cls, arrays: Named) -> "Bank":
        parts: dict[str, Any] = {field.name: arrays[field.name] for field in fields(cls) if field.name in arrays}
        return cls(**parts | {name: unpack_sparse(name, arrays) for name in _SPARSE if f"{name}.data" in arrays})

    @cached_property
    def weighting(self) -> Weighting:
        return Weighting(self.slots, self.idf)

    @cached_property
    def bounds(self) -> Ints:
        """Where each entry's phrasings start, and where the last one's end."""
        return np.flatnonzero(np.diff(self.entry_ids, prepend=-1, append=-1))

    @property
    def entries(self) -> int:
        return len(self.head_bias)

    @cached_property
    def centroids(self) -> Floats:
        assert self.vectors is not None
        if self.entries == len(self.vectors):
            return self.vectors
        return unit_rows(np.add.reduceat(self.vectors, self.bounds[:-1]))

    @cached_property
    def metric_centroids(self) -> Floats:
        """Their product with a question, over its length under the metric, is the cosine under the metric."""
        assert self.metric is not None
        stretched = self.centroids @ self.metric
        scaled: Floats = stretched / np.sqrt(np.vecdot(stretched, self.centroids).clip(min=1e-12))[:, None]
        return scaled

    @cached_property
    def background(self) -> float:
        """The cosine of unrelated texts, which is 0 for some encoders and 0.7 for others."""
        if self.vectors is None or self.other_vectors is None or not self.strays[0]:
            return 0.0
        return float(np.clip(self.other_vectors[: self.strays[0]].mean(0) @ self.vectors.mean(0), 0, 0.95))


@dataclass(frozen=True)
class Shortlist:
    """Arrays of `[Q, K]`, in falling order of the signals that are cheap to get for every entry."""

    entries: Ints
    phrasings: Ints
    """Each entry's phrasing that is closest to the question."""
    signals: dict[str, Floats]
    declined: Floats
    """`[Q, 1]`: the similarity of the nearest question that should get no answer, on the scale of "nearest"."""


def unit_rows(rows: Floats) -> Floats:
    unit: Floats = rows / np.sqrt(np.vecdot(rows, rows).clip(min=1e-24))[:, None]
    return unit


class Shortlister:
    def __init__(self, bank: Bank, weights: Mapping[str, float], threads: int = 1) -> None:
        self.bank, self.weights, self._threads = bank, weights, threads
        self._dense = {}
        if bank.vectors is not None:
            self._dense["centroid"] = bank.centroids if bank.traffic_vectors is None else bank.traffic_vectors
            if bank.answer_vectors is not None:
                self._dense["answer"] = bank.answer_vectors

    @cached_property
    def _weighted_vectors(self) -> Floats:
        """One product with these stands for all the plain dense signals."""
        scale = 1 / (1 - self.bank.background)
        return np.asarray(
            sum(np.float32(scale * self.weights.get(name, 0)) * rows for name, rows in self._dense.items())
        )

    def shortlist(self, questions: Features, size: int, allowed: Bools | None = None) -> Shortlist:
        """`allowed` marks the entries to choose among."""
        bank, asked = self.bank, questions.vectors
        grams = bank.weighting.apply(questions.counts)
        products = sparse_product(grams, bank.lexical)
        split = len(LEXICAL_SIGNALS) * bank.entries
        by_signal = products[:, :split].reshape(len(products), len(LEXICAL_SIGNALS), -1)
        everywhere = dict(zip(LEXICAL_SIGNALS, by_signal.transpose(1, 0, 2), strict=True))
        everywhere["lexical_head"] += bank.head_bias
        if asked is not None and bank.metric is not None:
            lengths = np.sqrt(np.vecdot(dense_product(asked, bank.metric), asked).clip(min=1e-12))
            everywhere["metric"] = dense_product(asked / lengths[:, None], bank.metric_centroids, self._threads)

        scores = fuse(everywhere, self.weights)
        if asked is not None:
            scores += dense_product(asked, self._weighted_vectors, self._threads)
        entries = best_columns(scores, size, allowed)
        rows = np.arange(len(entries))[:, None]
        signals = {name: values[rows, entries] for name, values in everywhere.items()}
        if asked is None:
            phrasings, signals["nearest"] = nearest_phrasings(
                sparse_product(grams, bank.phrasing_grams), bank.bounds, entries
            )
            others = products[:, split:]
        else:
            assert bank.other_vectors is not None
            phrasings, cosines = self._dense_signals(asked, entries)
            signals |= {name: self._above_background(values) for name, values in cosines.items()}
            others = self._above_background(dense_product(asked, bank.other_vectors))
        return Shortlist(entries, phrasings, signals, others.max(axis=1, keepdims=True, initial=-1))

    def _above_background(self, cosines: Floats) -> Floats:
        return (cosines - self.bank.background) / (1 - self.bank.background)

    def _dense_signals(self, asked: Floats, entries: Ints) -> tuple[Ints, dict[str, Floats]]:
        bank = self.bank
        assert bank.vectors is not None
        cosines = {name: np.vecdot(rows[entries], asked[:, None]) for name, rows in self._dense.items()}
        # A guess about traffic may rank entries, but it must not make the FAQ surer that it has an answer.
        is_checked = bank.traffic_vectors is None
        cosines["checked"] = cosines["centroid"] if is_checked else np.vecdot(bank.centroids[entries], asked[:, None])
        phrasings, nearest = bank.bounds[entries], cosines["checked"].copy()
        has_several = bank.bounds[entries + 1] - phrasings > 1
        for entry in set(entries[has_several].tolist()):
            rows, columns = np.nonzero(entries == entry)
            start, stop = bank.bounds[entry : entry + 2]
            own = dense_product(asked[rows], bank.vectors[start:stop])
            phrasings[rows, columns] += own.argmax(axis=1)
            nearest[rows, columns] = own.max(axis=1)
        return phrasings, cosines | {"nearest": nearest}


def fuse(signals: Mapping[str, Floats], weights: Mapping[str, float]) -> Floats:
    total = np.zeros(next(iter(signals.values())).shape, np.float32)
    for name, values in signals.items():
        if weights.get(name):
            total += np.float32(weights[name]) * values
    return total


def best_columns(scores: Floats, count: int, allowed: Bools | None) -> Ints:
    """Each row's highest allowed columns, best first, and among equals the earlier."""
    columns = None if allowed is None else np.flatnonzero(allowed)
    scores = scores if columns is None else scores[:, columns]
    rows = np.arange(len(scores))[:, None]
    best = top_columns(scores, count)
    best = best[rows, np.lexsort((best, -scores[rows, best]))]
    return best if columns is None else columns[best]


def nearest_phrasings(closeness: Floats, bounds: Ints, entries: Ints) -> tuple[Ints, Floats]:
    """From `[Q, phrasings]`: for each of the `[Q, K]` entries its closest phrasing, and how close that is."""
    counts = np.diff(bounds)[entries].ravel()
    members = runs(bounds[entries].ravel(), counts)
    cells = np.arange(len(counts)).repeat(counts)
    values = closeness[cells // entries.shape[1], members]
    closest = np.lexsort((values, cells))[counts.cumsum() - 1]
    return members[closest].reshape(entries.shape), values[closest].reshape(entries.shape)

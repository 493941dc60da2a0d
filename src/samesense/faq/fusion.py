"""From signals to a shortlist of entries, and from that to a confidence."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from samesense.arrays import Floats, Ints, runs
from samesense.faq.signals import Bank
from samesense.search.collection import top_columns
from samesense.search.features import Features

MATCHER = "matcher"
RERANKED = 10
"""Entries that a matcher scores for each question."""
Rerank = Callable[[Ints, Ints], Floats]
"""A matcher's scores, between 0 and 1, for question numbers and phrasing numbers."""


@dataclass(frozen=True)
class Shortlist:
    """Arrays of `[Q, K]`."""

    entries: Ints
    phrasings: Ints
    """Each entry's phrasing that is closest to the question."""
    signals: dict[str, Floats]
    nearest: Floats
    """[Q, 2]: the lexical and the dense cosine of the closest phrasing of all."""

    @classmethod
    def joined(cls, parts: list["Shortlist"]) -> "Shortlist":
        return (
            parts[0]
            if len(parts) == 1
            else cls(
                np.concatenate([part.entries for part in parts]),
                np.concatenate([part.phrasings for part in parts]),
                {name: np.concatenate([part.signals[name] for part in parts]) for name in parts[0].signals},
                np.concatenate([part.nearest for part in parts]),
            )
        )


def fuse(signals: Mapping[str, Floats], weights: Mapping[str, float]) -> Floats:
    found: Floats = 0 * signals["lexical_nearest"]
    for name, weight in weights.items():
        if weight and name in signals:
            found += np.float32(weight) * signals[name]
    return found


def shortlist(
    bank: Bank, questions: Features, weights: Mapping[str, float], size: int, rerank: Rerank | None
) -> Shortlist:
    parts = []
    sizes = np.diff(bank.starts, append=len(bank.owners))
    for block in bank.index.blocks(len(questions)):
        signals, closeness = bank.signals(questions[block] if len(questions) > 1 else questions)
        entries = top_columns(fuse(signals, weights), size)
        rows = np.arange(len(entries))[:, None]
        counts = sizes[entries].ravel()
        members, slot = runs(bank.starts[entries].ravel(), counts), np.arange(len(counts)).repeat(counts)
        order = np.lexsort((closeness[slot // entries.shape[1], members], slot))
        phrasings = members[order[counts.cumsum() - 1]].reshape(entries.shape)
        nearest = [signals.get(name, np.zeros(rows.shape)).max(axis=1) for name in ("lexical_nearest", "dense_nearest")]
        parts.append(
            Shortlist(entries, phrasings, {n: s[rows, entries] for n, s in signals.items()}, np.stack(nearest, 1))
        )
    found = Shortlist.joined(parts)
    if rerank:
        # Always the same number, so that an answer does not depend on how many suggestions were asked for.
        best = top_columns(fuse(found.signals, weights), RERANKED)
        rows = np.arange(len(best))[:, None]
        scores = rerank(rows.repeat(best.shape[1]), found.phrasings[rows, best].ravel())
        found.signals[MATCHER] = np.zeros(found.entries.shape, np.float32)
        found.signals[MATCHER][rows, best] = scores.reshape(best.shape)
    return found


def evidence(found: Shortlist, weights: Mapping[str, float], answers: Ints) -> tuple[Ints, Floats]:
    """The shortlist's columns best first, and `[Q, K, 4]` in that order: the grounds for confidence in each entry.

    They are its fused score; its lead over the best entry with another answer; and `nearest`.
    """
    fused = fuse(found.signals, weights)
    rows = np.arange(len(fused))[:, None]
    order = np.lexsort((found.entries, -fused))
    fused, said = fused[rows, order], answers[found.entries[rows, order]]
    agrees = said == said[:, :1]
    rival = np.where(agrees, -np.inf, fused).max(axis=1, keepdims=True)
    lead = fused - np.where(agrees, np.where(np.isfinite(rival), rival, fused), fused[:, :1])
    nearest = np.broadcast_to(found.nearest[:, None], (*fused.shape, 2))
    return order, np.concatenate([fused[..., None], lead[..., None], nearest], axis=2)


@dataclass(frozen=True)
class Confidence:
    """A logistic model on `evidence`."""

    slopes: list[float]
    offset: float
    cutoff: float

    def apply(self, grounds: Floats) -> Floats:
        found: Floats = np.exp(-np.logaddexp(0.0, -(grounds @ np.array(self.slopes) + self.offset)))
        return found

"""From a question's features to its entries in order, each with the evidence for it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from samesense.arrays import Bools, Floats, Ints
from samesense.faq.confidence import Confidence, Evidence, sigmoid, with_lead
from samesense.faq.signals import Bank, Shortlist, Shortlister, fuse
from samesense.search.features import Features
from samesense.search.rerank import ScoreTexts, rerank

MATCHER = "matcher"
COMPARED = 10
"""Entries that compete for a question, however many are suggested. A matcher scores as many."""
_DECLINED_SOFTNESS = 0.025  # in cosine
_NO_SIMILARITIES = MATCHER, "lexical_head", "lexical_answer", "lexical_traffic"


@dataclass(frozen=True)
class Ranking:
    """Arrays of `[Q, K]`, best first."""

    entries: Ints
    phrasings: Ints
    scores: Floats
    """Whose differences are log odds."""
    relevance: Floats
    confidence: Floats
    answerable: Floats
    """The chance that the FAQ has any answer, if this entry is its best."""
    evidence: Evidence


class Ranker(Protocol):
    cutoff: float

    def rank(self, texts: Sequence[str], questions: Features, top: int, allowed: Bools | None) -> Ranking:
        """At least `top` entries for each question, if so many are allowed."""

    def confidence_in(self, ranking: Ranking, row: int, chosen: Sequence[int], passed_over: Sequence[int]) -> float:
        """That one of the `chosen` columns is right, given that those `passed_over` are not."""


@dataclass(frozen=True)
class Reranking:
    score: ScoreTexts
    phrasings: Sequence[str]

    def scores(self, texts: Sequence[str], phrasings: Ints, similarity: Floats) -> Floats:
        """`[Q, K]`, with 0 past each question's `COMPARED` best."""
        pairs = np.arange(len(texts)).repeat(phrasings.shape[1]), phrasings.ravel()
        scores = rerank(self.score, (texts, self.phrasings), pairs, similarity.ravel(), most=COMPARED)
        return scores.reshape(phrasings.shape).astype(np.float32)


class SignalRanker:
    def __init__(
        self,
        bank: Bank,
        weights: Mapping[str, float],
        confidence: Confidence,
        answers: Ints,
        reranking: Reranking | None,
        threads: int = 1,
    ) -> None:
        """`answers` has a number for each entry, which those that say the same share."""
        self.bank, self.weights, self.confidence, self.cutoff = bank, weights, confidence, confidence.cutoff
        self._answers, self._reranking = answers, reranking
        self._shortlister = Shortlister(bank, weights, threads)

    def shortlist(self, texts: Sequence[str], questions: Features, top: int, allowed: Bools | None) -> Shortlist:
        shortlist = self._shortlister.shortlist(questions, max(top, COMPARED), allowed)
        if self._reranking and self.weights.get(MATCHER):
            places = np.broadcast_to(-np.arange(shortlist.entries.shape[1], dtype=float), shortlist.entries.shape)
            shortlist.signals[MATCHER] = self._reranking.scores(texts, shortlist.phrasings, places)
        return shortlist

    def rank(self, texts: Sequence[str], questions: Features, top: int, allowed: Bools | None) -> Ranking:
        shortlist = self.shortlist(texts, questions, top, allowed)
        scores = fuse(shortlist.signals, self.weights)
        rows = np.arange(len(scores))[:, None]
        is_extra = np.broadcast_to(np.arange(scores.shape[1]) >= COMPARED, scores.shape)
        order = np.lexsort((-scores, is_extra))
        entries, scores = shortlist.entries[rows, order], scores[rows, order]
        signals = {name: values[rows, order] for name, values in shortlist.signals.items()}

        nearest = signals["nearest"]
        evidence = {
            "nearest": nearest,
            "lexical": signals["lexical"],
            "declined": sigmoid((shortlist.declined - nearest) / _DECLINED_SOFTNESS),
        }
        if "checked" in signals:
            evidence["centroid"] = signals["checked"]
        with_leads = with_lead(evidence, _leads(scores, self._answers[entries]))
        answerable, right = self._chances(with_leads)
        confidence = np.minimum.accumulate(answerable * right, axis=1)
        phrasings = shortlist.phrasings[rows, order]
        return Ranking(entries, phrasings, scores, self._relevance(signals), confidence, answerable, with_leads)

    def confidence_in(self, ranking: Ranking, row: int, chosen: Sequence[int], passed_over: Sequence[int]) -> float:
        scores, answers = ranking.scores[row, :COMPARED], self._answers[ranking.entries[row, :COMPARED]]
        agrees = (answers[:, None] == answers[list(chosen)]).any(axis=1)
        is_rival = ~agrees
        is_rival[list(passed_over)] = False
        lead = np.logaddexp.reduce(scores[list(chosen)]) - np.logaddexp.reduce(scores[is_rival], initial=-np.inf)
        evidence = {name: values[row, chosen[:1]] for name, values in ranking.evidence.items()}
        answerable, right = self._chances(with_lead(evidence, np.array([lead])))
        return float(answerable[0] * right[0])

    def _chances(self, evidence: Evidence) -> tuple[Floats, Floats]:
        """A question that is nearer to a declined one than to the entry is declined too."""
        answerable, right = self.confidence.chances(evidence)
        return answerable * (1 - evidence["declined"]), right

    def _relevance(self, signals: Mapping[str, Floats]) -> Floats:
        """The signals that are cosines, in a weighted mean that falls with the rank."""
        weights = {name: self.weights.get(name, 0.0) for name in signals if name not in _NO_SIMILARITIES}
        mean = fuse(signals, weights) / (sum(weights.values()) or 1)
        return np.minimum.accumulate(np.maximum(mean, signals["nearest"]).clip(0, 1), axis=1)


def _leads(scores: Floats, answers: Ints) -> Floats:
    """Each entry's log odds against the compared entries that say something else."""
    odds = np.exp(scores - scores[:, :1].astype(np.float64))
    is_rival = answers[:, :, None] != answers[:, None, :COMPARED]
    leads: Floats = np.log(odds.clip(min=1e-30) / np.vecdot(is_rival, odds[:, None, :COMPARED]).clip(min=1e-30))
    return leads

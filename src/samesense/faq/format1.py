"""How an FAQ of format 1 ranks. It keeps its own signals, weights and cut-off until it is updated."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from samesense.arrays import Bools, Floats, Ints, Named
from samesense.faq.confidence import sigmoid
from samesense.faq.ranking import COMPARED, MATCHER, Ranking, Reranking
from samesense.faq.signals import best_columns, fuse, nearest_phrasings
from samesense.search.collection import dense_product, sparse_product, unpack_sparse
from samesense.search.features import Features
from samesense.search.grams import Weighting

_DENSE_CLOSENESS = 3  # how much more than its n-grams a phrasing's vector counts in finding the closest


class Format1Ranker:
    def __init__(
        self,
        arrays: Named,
        weights: Mapping[str, float],
        confidence: Mapping[str, Any],
        answers: Ints,
        reranking: Reranking | None,
    ) -> None:
        self._arrays, self._weights, self._answers, self._reranking = arrays, weights, answers, reranking
        self._slopes, self._offset = np.array(confidence["slopes"]), confidence["offset"]
        self.cutoff: float = confidence["cutoff"]
        self._weighting = Weighting(arrays["slots"], arrays["idf"])
        self._postings = unpack_sparse("grams", arrays).T.tocsr()
        self._head = unpack_sparse("lexical_head", arrays) if "lexical_bias" in arrays else None
        self._bounds = np.flatnonzero(np.diff(arrays["owners"], prepend=-1, append=-1))

    def rank(self, texts: Sequence[str], questions: Features, top: int, allowed: Bools | None) -> Ranking:
        signals, closeness = self._signals(questions)
        everywhere = fuse(signals, self._weights)
        entries = best_columns(everywhere, max(top, COMPARED), allowed)
        rows = np.arange(len(entries))[:, None]
        phrasings, _ = nearest_phrasings(closeness, self._bounds, entries)
        scores = everywhere[rows, entries]
        if self._reranking and self._weights.get(MATCHER):
            scores = scores + self._weights[MATCHER] * self._reranking.scores(texts, phrasings, scores)
        order = np.lexsort((entries, -scores))
        entries, phrasings, scores = entries[rows, order], phrasings[rows, order], scores[rows, order]

        logits = self._offset + self._slopes[0] * scores + self._slopes[1] * self._leads(scores, entries)
        for slope, name in zip(self._slopes[2:], ("lexical_nearest", "dense_nearest"), strict=True):
            if name in signals:
                logits += slope * signals[name].max(axis=1, keepdims=True)
        confidence = sigmoid(logits)
        relevance = signals.get("dense_nearest", signals["lexical_nearest"])[rows, entries].clip(0, 1)
        return Ranking(entries, phrasings, scores, np.minimum.accumulate(relevance, axis=1), confidence, confidence, {})

    def confidence_in(self, ranking: Ranking, row: int, chosen: Sequence[int], passed_over: Sequence[int]) -> float:
        return float(ranking.confidence[row, chosen[0]])

    def _leads(self, scores: Floats, entries: Ints) -> Floats:
        """Over the best entry that has another answer."""
        answers = self._answers[entries]
        agrees = answers == answers[:, :1]
        rival = np.where(agrees, -np.inf, scores).max(axis=1, keepdims=True)
        leads: Floats = scores - np.where(agrees, np.where(np.isfinite(rival), rival, scores), scores[:, :1])
        return leads

    def _signals(self, questions: Features) -> tuple[dict[str, Floats], Floats]:
        """`[Q, entries]` for each signal, and a plain similarity `[Q, phrasings]`."""
        grams = self._weighting.apply(questions.counts)
        lexical = sparse_product(grams, self._postings)
        signals = self._pooled("lexical", lexical, lexical, "lexical")
        if self._head is not None:
            signals["lexical_head"] = sparse_product(grams, self._head) + self._arrays["lexical_bias"]
        if questions.vectors is None:
            return signals, lexical
        dense_signals, dense = self._dense_signals(questions.vectors)
        return signals | dense_signals, lexical + _DENSE_CLOSENESS * dense

    def _dense_signals(self, asked: Floats) -> tuple[dict[str, Floats], Floats]:
        arrays = self._arrays
        plain = dense_product(asked, arrays["vectors"])
        if "metric" not in arrays:
            return self._pooled("dense", plain, plain, "dense"), plain
        stretched = dense_product(asked, arrays["metric"])
        lengths = np.sqrt(np.vecdot(stretched, asked).clip(min=1e-12))[:, None]
        products = dense_product(stretched / lengths, arrays["vectors"])
        cosines = products * arrays["scale.phrasing"]
        if len(self._bounds) > len(arrays["owners"]):  # with one phrasing an entry, these replace the plain cosines
            return self._pooled("dense", cosines, products, "learned"), cosines
        signals = self._pooled("learned", cosines, products, "learned") | self._pooled("dense", plain, plain, "dense")
        if "dense_head" in arrays:
            signals["dense_head"] = (asked / lengths) @ arrays["dense_head"][:-1] + arrays["dense_head"][-1]
        return signals, cosines

    def _pooled(self, kind: str, cosines: Floats, products: Floats, scale: str) -> dict[str, Floats]:
        """The sum of a question's products with an entry's phrasings is its product with their centroid."""
        starts = self._bounds[:-1]
        return {
            f"{kind}_nearest": np.maximum.reduceat(cosines, starts, axis=1),
            f"{kind}_centroid": np.add.reduceat(products, starts, axis=1) * self._arrays[f"scale.{scale}"],
        }

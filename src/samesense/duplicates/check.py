"""Which pairs of distinct texts are worth a look, and which of those are duplicates."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from samesense.arrays import Floats, Ints
from samesense.matching.lookalikes.check import LookAlikeCheck
from samesense.matching.matcher import Matcher
from samesense.matching.rules import NEARLY_ONE
from samesense.search.collection import Collection, fused
from samesense.search.rerank import rerank
from samesense.text.segmenter import Words

THRESHOLD = 0.85
# A matcher learned from pairs of which half match. Among all pairs hardly any do, so its own threshold is too lax, and
# it is asked only about texts with something in common.
_LEAST_LEXICAL, _LEAST_FUSED = 0.2, 0.5
_NEIGHBOURS = 10
_IDF_POWER = 0.5  # at full strength, the more near-copies a text had, the less what they share would count


class DuplicateCheck:
    def __init__(
        self,
        words: Sequence[Words],
        texts: Sequence[str],
        vectors: Floats | None,
        matcher: Matcher | None,
        threshold: float | None,
        lookalikes: LookAlikeCheck | None,
    ) -> None:
        self.texts, self.matcher, self.lookalikes = texts, matcher, lookalikes
        self.collection = Collection.of_words(words, vectors, _IDF_POWER)
        self.threshold = threshold or THRESHOLD
        self.kept_apart: dict[int, tuple[int, str]] = {}
        """For a text that only the look-alike check kept from another: that other, and the reason."""

    def shortlist(self, threads: int) -> tuple[Ints, Ints]:
        return self.collection.neighbours(_NEIGHBOURS, threads)

    def matches(self, left: Ints, right: Ints) -> tuple[Ints, Ints, Floats]:
        """Those of the pairs that are duplicates, and their scores."""
        scores = fused(self.collection.similarities(left, right))
        if self.matcher:
            floor = _LEAST_LEXICAL if self.collection.vectors is None else _LEAST_FUSED
            scores = rerank(self._both_ways, (self.texts, self.texts), (left, right), scores, floor=floor)
        close = np.flatnonzero(np.minimum(scores, NEARLY_ONE) >= self.threshold)
        same = close[
            [self._mean_the_same(a, b) for a, b in zip(left[close].tolist(), right[close].tolist(), strict=True)]
        ]
        return left[same], right[same], scores[same]

    def _mean_the_same(self, a: int, b: int) -> bool:
        difference = self.lookalikes and self.lookalikes.between(self.texts[a], self.texts[b])
        if difference:
            self.kept_apart.setdefault(a, (b, str(difference)))
            self.kept_apart.setdefault(b, (a, str(replace(difference, asked=difference.known, known=difference.asked))))
        return not difference

    def _both_ways(self, left: Sequence[str], right: Sequence[str]) -> Floats:
        assert self.matcher
        scores = self.matcher.normalized_scores(left, right)
        return (
            scores if self.matcher.kind.symmetric else np.minimum(scores, self.matcher.normalized_scores(right, left))
        )

"""Which pairs of distinct texts are worth a look, and which of those are duplicates."""

from collections.abc import Sequence

import numpy as np

from samesense.arrays import Floats, Ints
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
_NEGATIONS = frozenset({"not", "n't", "no", "never", "cannot", "without", "cant", "dont", "wont", "didnt", "doesnt"})
_CHINESE_NEGATIONS = frozenset("不没无未非")


class DuplicateCheck:
    def __init__(
        self,
        words: Sequence[Words],
        texts: Sequence[str],
        vectors: Floats | None,
        matcher: Matcher | None,
        threshold: float | None,
    ) -> None:
        self.texts, self.matcher = texts, matcher
        self.collection = Collection.of_words(words, vectors, _IDF_POWER)
        self.threshold = threshold or THRESHOLD
        kinds: dict[object, int] = {}
        self._kind = np.array([kinds.setdefault(None if matcher else _facts(text), len(kinds)) for text in words])

    def shortlist(self, threads: int) -> tuple[Ints, Ints]:
        return self.collection.neighbours(_NEIGHBOURS, threads)

    def matches(self, left: Ints, right: Ints) -> tuple[Ints, Ints, Floats]:
        """Those of the pairs that are duplicates, and their scores."""
        scores = fused(self.collection.similarities(left, right))
        if self.matcher:
            floor = _LEAST_LEXICAL if self.collection.vectors is None else _LEAST_FUSED
            scores = rerank(self._both_ways, (self.texts, self.texts), (left, right), scores, floor=floor)
        is_close = (np.minimum(scores, NEARLY_ONE) >= self.threshold) & (self._kind[left] == self._kind[right])
        return left[is_close], right[is_close], scores[is_close]

    def _both_ways(self, left: Sequence[str], right: Sequence[str]) -> Floats:
        assert self.matcher
        scores = self.matcher.normalized_scores(left, right)
        return (
            scores if self.matcher.kind.symmetric else np.minimum(scores, self.matcher.normalized_scores(right, left))
        )


def _facts(words: Words) -> tuple[object, ...]:
    """Similarity hardly notices a changed number or an added "not", so without a matcher these must agree."""
    negated = not _NEGATIONS.isdisjoint(words) or not _CHINESE_NEGATIONS.isdisjoint("".join(words))
    return negated, *sorted(word for word in words if word[-1].isdigit() or word == "−")

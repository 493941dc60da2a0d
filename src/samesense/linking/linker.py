"""The best matches in one list, for any number of texts that come a chunk at a time."""

from dataclasses import dataclass
from os import PathLike

from samesense.encoders.choice import EncoderChoice, choose_encoder
from samesense.errors import InputError
from samesense.log import progress
from samesense.matching.lookalikes.check import LookAlikeCheck
from samesense.matching.matcher import Matcher, comparing_matcher
from samesense.matching.rules import NEARLY_ONE
from samesense.runtime.threads import usable_threads
from samesense.search.hits import Hit
from samesense.search.index import Index
from samesense.text.segmenter import Segmenter

_SPARE = 5  # further candidates, which may overtake a look-alike
_LOOK_ALIKE_DISCOUNT = 0.5
_SEARCHED_AT_A_TIME = 4096
_SAMPLED = 1000


@dataclass(frozen=True)
class Match(Hit):
    difference: str | None = None
    """For a look-alike, whose score is halved: what sets it apart, such as "opposite: enable / disable"."""


class Linker:
    def __init__(
        self,
        top: int,
        *,
        threshold: float | None,
        encoder: EncoderChoice,
        matcher: Matcher | str | PathLike[str] | None,
        merge_lookalikes: bool,
        float32: bool,
        threads: int | None,
    ) -> None:
        """The arguments are `samesense.match`'s."""
        if top < 1:
            raise InputError(f"--top is {top}; give 1 or more")
        if threshold is not None and not 0 <= threshold <= 1:
            raise InputError(f"--threshold is {threshold}; give a number from 0 to 1")
        self._top, self._threshold = top, threshold or 0.0
        self._encoder, self._float32, self._threads = encoder, float32, usable_threads(threads)
        self._matcher = comparing_matcher(matcher, threads)
        self._segmenter = Segmenter()
        self._lookalikes = None if merge_lookalikes else LookAlikeCheck(self._segmenter)
        self.index: Index | None = None

    def matches(self, queries: list[str], texts: list[str]) -> list[list[Match]]:
        """`texts` are the same in every call. The first call indexes them, with an encoder that suits both lists."""
        if not queries or not texts:
            return [[] for _ in queries]
        if self.index is None:
            both = [*_sample(queries), *_sample(texts)]
            encoder = choose_encoder(self._encoder, both, threads=self._threads, float32=self._float32)
            self.index = Index(texts, encoder=encoder, role="query", threads=self._threads)
        matches: list[list[Match]] = []
        with progress("matching", len(queries), "texts") as advance:
            for start in range(0, len(queries), _SEARCHED_AT_A_TIME):
                block = queries[start : start + _SEARCHED_AT_A_TIME]
                matches += map(self._best, block, self.index.search(block, self._top + _SPARE, matcher=self._matcher))
                advance(len(block))
        return matches

    def _best(self, query: str, hits: list[Hit]) -> list[Match]:
        """`hits` come best first, so checking ends once no later one could be among the best."""
        words = self._segmenter.words(query)
        best = [Match(hit.index, hit.text, 1.0) for hit in hits if self._segmenter.words(hit.text) == words]
        equal = {match.index for match in best}
        for hit in hits:
            if hit.score < self._threshold or (len(best) >= self._top and best[self._top - 1].score >= hit.score):
                break
            if hit.index not in equal:
                best.append(self._checked(query, hit))
                best.sort(key=lambda match: -match.score)
        return [match for match in best[: self._top] if match.score >= self._threshold]

    def _checked(self, query: str, hit: Hit) -> Match:
        score = min(hit.score, NEARLY_ONE)
        difference = self._lookalikes and self._lookalikes.between(query, hit.text)
        if difference:
            return Match(hit.index, hit.text, score * _LOOK_ALIKE_DISCOUNT, str(difference))
        return Match(hit.index, hit.text, score)


def _sample(texts: list[str]) -> list[str]:
    return texts[:: 1 + len(texts) // _SAMPLED]

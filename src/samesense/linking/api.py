"""`samesense.match`."""

from dataclasses import replace
from os import PathLike
from typing import Unpack

from samesense.encoders.choice import EncoderChoice, choose_encoder
from samesense.errors import InputError
from samesense.log import job_notes
from samesense.matching.lookalikes.check import LookAlikeCheck
from samesense.matching.matcher import Matcher, comparing_matcher
from samesense.matching.rules import NEARLY_ONE
from samesense.runtime.threads import usable_threads
from samesense.search.hits import Hit
from samesense.search.index import Index
from samesense.tables.formats import Source
from samesense.tables.inputs import read_texts
from samesense.tables.table import ReadOptions
from samesense.text.segmenter import Segmenter

_SPARE = 5  # further candidates, which may overtake a look-alike
_LOOK_ALIKE_DISCOUNT = 0.5


def match(
    left_texts: Source,
    right_texts: Source,
    top: int = 1,
    *,
    threshold: float | None = None,
    encoder: EncoderChoice = "auto",
    matcher: Matcher | str | PathLike[str] | None = None,
    merge_lookalikes: bool = False,
    float32: bool = False,
    threads: int | None = None,
    quiet: bool = False,
    **options: Unpack[ReadOptions],
) -> list[list[Hit]]:
    """For each text on the left, its best matches on the right, best first. Only equal texts score 1.

    Args:
        left_texts: A list of strings, or any table.
        right_texts: The same.
        top: Matches for each left text.
        threshold: The least score of a match, from 0 to 1.
        encoder: A hub name, a folder or an object with `encode`. "auto" goes by the language; None uses n-grams alone.
        matcher: A matcher, or its folder, that scores the most similar pairs.
        merge_lookalikes: Do not halve the score of texts that differ by a number, a negation, an opposite or a name.
        float32: Run the encoder in float32, not in int8.
        threads: Cores to use; by default all that are available.
        quiet: Print warnings only.
        options: How to read a table: `text`, `sheet`, `encoding` and `truncate`.
    """
    if top < 1:
        raise InputError(f"--top is {top}; give 1 or more")
    if threshold is not None and not 0 <= threshold <= 1:
        raise InputError(f"--threshold is {threshold}; give a number from 0 to 1")
    with job_notes(quiet=quiet):
        queries, texts = read_texts(left_texts, options), read_texts(right_texts, options)
        reranker, cores = comparing_matcher(matcher, threads), usable_threads(threads)
        if not queries or not texts:
            return [[] for _ in queries]
        chosen = choose_encoder(encoder, queries + texts, threads=cores, float32=float32)
        found = Index(texts, encoder=chosen, role="query", threads=cores).search(
            queries, top + _SPARE, matcher=reranker
        )
        judge = _Judge(top, threshold or 0.0, checks_lookalikes=not merge_lookalikes)
        return [judge.best(query, hits) for query, hits in zip(queries, found, strict=True)]


class _Judge:
    def __init__(self, top: int, threshold: float, *, checks_lookalikes: bool) -> None:
        self._top, self._threshold, self._segmenter = top, threshold, Segmenter()
        self._lookalikes = LookAlikeCheck(self._segmenter) if checks_lookalikes else None

    def best(self, query: str, hits: list[Hit]) -> list[Hit]:
        """`hits` come best first, so checking ends once no later one could be among the best."""
        words = self._segmenter.words(query)
        best = [replace(hit, score=1.0) for hit in hits if self._segmenter.words(hit.text) == words]
        equal = {hit.index for hit in best}
        for hit in hits:
            if hit.score < self._threshold or (len(best) >= self._top and best[self._top - 1].score >= hit.score):
                break
            if hit.index not in equal:
                differs = self._lookalikes and self._lookalikes.between(query, hit.text)
                best.append(replace(hit, score=min(hit.score, NEARLY_ONE) * (_LOOK_ALIKE_DISCOUNT if differs else 1)))
                best.sort(key=lambda hit: -hit.score)
        return [hit for hit in best[: self._top] if hit.score >= self._threshold]

"""`samesense.dedupe`: groups of texts that say the same."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Unpack

import numpy as np

from samesense.arrays import Bools, Floats, Ints
from samesense.errors import InputError, counted
from samesense.log import show_notes
from samesense.matching.matcher import Matcher, comparing_matcher
from samesense.matching.rules import NEARLY_ONE
from samesense.pretrained import encoder_files
from samesense.runtime.threads import usable_threads
from samesense.search.encoder import Encoder
from samesense.search.index import Index
from samesense.tables.formats import Source
from samesense.tables.inputs import CHUNK_ROWS, read_texts
from samesense.tables.table import ReadOptions
from samesense.text.segmenter import Segmenter, Words

THRESHOLD = 0.85
# A matcher learned from pairs of which half match. Among all pairs hardly any do, so its own threshold is too lax, and
# it is asked only about texts with something in common.
_LEAST_LEXICAL, _LEAST_FUSED = 0.2, 0.5
_NEIGHBOURS = 10
_DENSE_SHARE = 0.8
_IDF_POWER = 0.5  # at full strength, the more near-copies a text had, the less what they share would count
_NEGATIONS = frozenset({"not", "n't", "no", "never", "cannot", "without", "cant", "dont", "wont", "didnt", "doesnt"})
_CHINESE_NEGATIONS = frozenset("不没无未非")
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Groups:
    """One item for each given text, in order."""

    texts: list[str]
    group: Ints
    """Numbered from 1, in order of first appearance."""
    representative: Ints
    """The index of the text that stands for the group. Every member matches that text itself."""


def dedupe(
    texts: Source,
    *,
    encoder: str | PathLike[str] | None = "auto",
    matcher: Matcher | str | PathLike[str] | None = None,
    threshold: float | None = None,
    threads: int | None = None,
    quiet: bool = False,
    **options: Unpack[ReadOptions],
) -> Groups:
    """`threshold` is the least similarity, or with a matcher its least score, from 0 to 1."""
    if threshold is not None and not 0 < threshold <= 1:
        raise InputError(f"--threshold is {threshold}; give a number above 0 and at most 1")
    with show_notes(logging.WARNING if quiet else logging.INFO):
        given, judge = read_texts(texts, options), comparing_matcher(matcher, threads)
        segmenter = judge.segmenter.plain if judge else Segmenter()
        words, ids = segmenter.distinct(given)
        first_rows = np.unique(ids, return_index=True)[1]
        leaders: Ints = np.arange(len(words))
        if len(words) > 1:
            distinct = [given[row] for row in first_rows.tolist()]
            _, files = encoder_files(encoder, distinct)
            vectors = Encoder(files, segmenter, usable_threads(threads)).encode(distinct) if files else None
            leaders = _group(
                Judge(words, distinct, vectors, judge, threshold), np.bincount(ids), usable_threads(threads)
            )
        # Blank rows are not duplicates of each other.
        is_blank = np.array([not text for text in words], bool)[ids]
        representative = np.where(is_blank, np.arange(len(given)), first_rows[leaders][ids])
        _, first, inverse = np.unique(representative, return_index=True, return_inverse=True)
        log.info("%s in %s", counted(len(given), "text"), counted(len(first), "group"))
        return Groups(given, first.argsort().argsort()[inverse] + 1, representative)


class Judge:
    """Which pairs of distinct texts are worth a look, and which of those are duplicates."""

    def __init__(
        self,
        words: Sequence[Words],
        texts: Sequence[str],
        vectors: Floats | None,
        matcher: Matcher | None,
        threshold: float | None,
    ) -> None:
        self.texts, self.matcher = texts, matcher
        self.index = Index.of_words(words, vectors, _IDF_POWER)
        self.threshold = threshold or THRESHOLD
        kinds: dict[object, int] = {}
        self._kind = np.array([kinds.setdefault(None if matcher else _facts(text), len(kinds)) for text in words])

    def shortlist(self, threads: int) -> tuple[Ints, Ints]:
        return self.index.neighbours(_NEIGHBOURS, threads)

    def matches(self, left: Ints, right: Ints) -> tuple[Ints, Ints, Floats]:
        """Those of the pairs that are duplicates, and their scores."""
        possible: Bools = self._kind[left] == self._kind[right]
        left, right = left[possible], right[possible]
        lexical, *dense = self.index.similarities(left, right)
        scores = (1 - _DENSE_SHARE) * lexical + _DENSE_SHARE * dense[0] if dense else lexical
        if self.matcher:
            alike = scores >= (_LEAST_FUSED if dense else _LEAST_LEXICAL)
            left, right = left[alike], right[alike]
            scores = np.concatenate([np.empty(0), *self._matcher_scores(self.matcher, left, right)])
        close = np.minimum(scores, NEARLY_ONE) >= self.threshold
        return left[close], right[close], scores[close]

    def _matcher_scores(self, matcher: Matcher, left: Ints, right: Ints) -> Iterator[Floats]:
        for start in range(0, len(left), CHUNK_ROWS):
            a, b = ([self.texts[at] for at in side[start : start + CHUNK_ROWS].tolist()] for side in (left, right))
            scores = matcher.score_texts(a, b)
            yield matcher.shares(np.minimum(scores, matcher.score_texts(b, a)) if matcher.task == "rank" else scores)


def _facts(words: Words) -> tuple[object, ...]:
    """Similarity hardly notices a changed number or an added "not", so without a matcher these must agree."""
    negated = not _NEGATIONS.isdisjoint(words) or not _CHINESE_NEGATIONS.isdisjoint("".join(words))
    return negated, *sorted(word for word in words if word[-1].isdigit() or word == "−")


def _group(judge: Judge, copies: Ints, threads: int) -> Ints:
    """Each text's leader. A text joins only a leader that it matches itself, so chains of near-matches cannot form."""
    count = len(copies)
    left, right, scores = judge.matches(*judge.shortlist(threads))
    ends, others, scores = np.concatenate([left, right]), np.concatenate([right, left]), np.tile(scores, 2)
    order = np.lexsort((-scores, ends))
    bounds, others = ends[order].searchsorted(np.arange(count + 1)), others[order]
    support = copies + np.bincount(ends, copies[np.concatenate([right, left])], count)
    leaders = np.where(np.diff(bounds) > 0, -1, np.arange(count))
    for text in np.lexsort((-copies, -support)).tolist():
        if leaders[text] >= 0:
            continue
        leaders[text] = text
        reached: Ints = np.array([text])
        seen = {text}
        # A shortlist is shorter than a large group, so the members' neighbours are tried against the leader too.
        while len(reached):
            near = {n for at in reached.tolist() for n in others[bounds[at] : bounds[at + 1]].tolist()} - seen
            seen |= near
            open_texts: Ints = np.array(sorted(n for n in near if leaders[n] < 0), np.intp)
            if len(open_texts) and reached[0] != text:
                open_texts = judge.matches(np.full(len(open_texts), text), open_texts)[1]
            leaders[reached := open_texts] = text
    return leaders

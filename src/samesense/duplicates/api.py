"""`samesense.dedupe`."""

import logging
from dataclasses import dataclass
from functools import cache
from os import PathLike
from typing import Unpack

import numpy as np

from samesense.arrays import Ints
from samesense.duplicates.check import DuplicateCheck
from samesense.duplicates.grouping import find_leaders
from samesense.encoders.choice import EncoderChoice, choose_encoder
from samesense.encoders.protocol import Encoder
from samesense.encoders.sentence import SentenceEncoder
from samesense.errors import InputError, counted
from samesense.log import job_notes
from samesense.matching.lookalikes.check import LookAlikeCheck
from samesense.matching.matcher import Matcher, comparing_matcher
from samesense.matching.spelling import Lexicon, Speller
from samesense.runtime.threads import usable_threads
from samesense.search.features import Featurizer
from samesense.tables.formats import Source
from samesense.tables.inputs import read_texts
from samesense.tables.table import ReadOptions
from samesense.text.courtesies import without_courtesies
from samesense.text.segmenter import Segmenter, Words

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class LookAlike:
    index: int
    """The other text's."""
    difference: str
    """Such as "opposite: enable / disable"."""


@dataclass(frozen=True)
class Groups:
    """One item for each given text, in order."""

    texts: list[str]
    group: Ints
    """Numbered from 1, in order of first appearance."""
    representative: Ints
    """The index of the text that stands for the group. Every member matches that text itself."""
    kept_apart: dict[int, LookAlike]
    """By index, the texts that are similar enough to one of another group, but do not mean the same."""


def dedupe(
    texts: Source,
    *,
    encoder: EncoderChoice = "auto",
    matcher: Matcher | str | PathLike[str] | None = None,
    threshold: float | None = None,
    merge_lookalikes: bool = False,
    float32: bool = False,
    threads: int | None = None,
    quiet: bool = False,
    **options: Unpack[ReadOptions],
) -> Groups:
    """Find the texts that say the same.

    Args:
        texts: A list of strings, or any table.
        encoder: A hub name, a folder or an object with `encode`. "auto" goes by the language; None uses n-grams alone.
        matcher: A matcher, or its folder, that scores each similar pair.
        threshold: The least similarity, or with a matcher its least score, from 0 to 1.
        merge_lookalikes: Also merge texts that differ by a number, a negation, an opposite, a name or their order.
        float32: Run the encoder in float32, not in int8.
        threads: Cores to use; by default all that are available.
        quiet: Print warnings only.
        options: How to read a table: `text`, `sheet`, `encoding` and `truncate`.
    """
    if threshold is not None and not 0 < threshold <= 1:
        raise InputError(f"--threshold is {threshold}; give a number above 0 and at most 1")
    cores = usable_threads(threads)
    with job_notes(quiet=quiet):
        given = read_texts(texts, options)
        reranker = comparing_matcher(matcher, threads)
        segmenter = reranker.segmenter.plain if reranker else Segmenter()
        words, ids = segmenter.distinct(given)
        first_rows = np.unique(ids, return_index=True)[1]
        leaders: Ints = np.arange(len(words))
        kept_apart: dict[int, LookAlike] = {}
        if len(words) > 1:
            distinct = [given[row] for row in first_rows.tolist()]
            featurizer = Featurizer(segmenter, choose_encoder(encoder, distinct, threads=cores, float32=float32))
            lookalikes = None if merge_lookalikes else LookAlikeCheck(segmenter)
            mend = _speller(words, featurizer.encoder)
            compared = [mend(without_courtesies(text)) for text in distinct]
            compared_words = [
                old if core == text else segmenter.words(core)
                for old, text, core in zip(words, distinct, compared, strict=True)
            ]
            check = DuplicateCheck(
                compared_words, compared, featurizer.vectors(compared), reranker, threshold, lookalikes
            )
            leaders = find_leaders(check, np.bincount(ids), cores)
            kept_apart = _by_row(check.kept_apart, leaders, ids, first_rows)
        is_blank = np.array([not text for text in words], bool)[ids]  # blank rows are no duplicates of each other
        representative = np.where(is_blank, np.arange(len(given)), first_rows[leaders][ids])
        group = _numbered_by_first_row(representative)
        log.info("%s in %s", counted(len(given), "text"), counted(int(group.max(initial=0)), "group"))
        return Groups(given, group, representative, kept_apart)


def _speller(words: list[Words], encoder: Encoder | None) -> Speller:
    """A misspelled word gives way to the one that other texts have. Only an encoder knows which of two is the word."""
    if not isinstance(encoder, SentenceEncoder):
        return Speller(Lexicon.of(text for text in words if not "".join(text).isascii()), None)
    knows = cache(encoder.knows)
    return Speller(
        Lexicon.of(tuple(word for word in text if not word.isascii() or knows(word)) for text in words), knows
    )


def _by_row(kept_apart: dict[int, tuple[int, str]], leaders: Ints, ids: Ints, first_rows: Ints) -> dict[int, LookAlike]:
    by_text = {
        text: LookAlike(int(first_rows[other]), reason)
        for text, (other, reason) in kept_apart.items()
        if leaders[text] != leaders[other]
    }
    return {row: by_text[text] for row, text in enumerate(ids.tolist()) if text in by_text}


def _numbered_by_first_row(representative: Ints) -> Ints:
    _, first_rows, groups = np.unique(representative, return_index=True, return_inverse=True)
    numbers: Ints = first_rows.argsort().argsort()[groups] + 1
    return numbers

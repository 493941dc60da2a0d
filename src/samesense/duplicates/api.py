"""`samesense.dedupe`."""

import logging
from dataclasses import dataclass
from os import PathLike
from typing import Unpack

import numpy as np

from samesense.arrays import Ints
from samesense.duplicates.check import DuplicateCheck
from samesense.duplicates.grouping import find_leaders
from samesense.encoders.choice import EncoderChoice, choose_encoder
from samesense.errors import InputError, counted
from samesense.log import show_notes
from samesense.matching.matcher import Matcher, comparing_matcher
from samesense.runtime.threads import usable_threads
from samesense.search.features import Featurizer
from samesense.tables.formats import Source
from samesense.tables.inputs import read_texts
from samesense.tables.table import ReadOptions
from samesense.text.segmenter import Segmenter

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
    encoder: EncoderChoice = "auto",
    matcher: Matcher | str | PathLike[str] | None = None,
    threshold: float | None = None,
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
        float32: Run the encoder in float32, not in int8.
        threads: Cores to use; by default all that are available.
        quiet: Print warnings only.
        options: How to read a table: `text`, `sheet`, `encoding` and `truncate`.
    """
    if threshold is not None and not 0 < threshold <= 1:
        raise InputError(f"--threshold is {threshold}; give a number above 0 and at most 1")
    cores = usable_threads(threads)
    with show_notes(logging.WARNING if quiet else logging.INFO):
        given = read_texts(texts, options)
        reranker = comparing_matcher(matcher, threads)
        segmenter = reranker.segmenter.plain if reranker else Segmenter()
        words, ids = segmenter.distinct(given)
        first_rows = np.unique(ids, return_index=True)[1]
        leaders: Ints = np.arange(len(words))
        if len(words) > 1:
            distinct = [given[row] for row in first_rows.tolist()]
            featurizer = Featurizer(segmenter, choose_encoder(encoder, distinct, threads=cores, float32=float32))
            check = DuplicateCheck(words, distinct, featurizer.vectors(distinct), reranker, threshold)
            leaders = find_leaders(check, np.bincount(ids), cores)
        is_blank = np.array([not text for text in words], bool)[ids]  # blank rows are no duplicates of each other
        representative = np.where(is_blank, np.arange(len(given)), first_rows[leaders][ids])
        group = _numbered_by_first_row(representative)
        log.info("%s in %s", counted(len(given), "text"), counted(int(group.max(initial=0)), "group"))
        return Groups(given, group, representative)


def _numbered_by_first_row(representative: Ints) -> Ints:
    _, first_rows, groups = np.unique(representative, return_index=True, return_inverse=True)
    numbers: Ints = first_rows.argsort().argsort()[groups] + 1
    return numbers

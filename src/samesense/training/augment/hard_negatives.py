"""Hard negatives for a ranking: candidates whose cosine to the right one lies in a band."""

import logging
from os import PathLike
from typing import Unpack

import numpy as np
from numpy.random import Generator

from samesense.arrays import Floats
from samesense.data.examples import read_examples
from samesense.data.pairs import Pairs, split_codes
from samesense.data.sampling import Ranking
from samesense.errors import InputError, counted
from samesense.search.collection import top_columns
from samesense.tables.formats import Source
from samesense.tables.table import ReadOptions
from samesense.tasks import RANK
from samesense.text.segmenter import Segmenter
from samesense.training.starts.vectors import text_vectors

Band = tuple[float, float]
_POOL, _BLOCK = 16_384, 512  # each match is compared with so many candidates at most, so time grows in proportion
log = logging.getLogger(__name__)


def check_band(band: Band) -> None:
    if len(band) != 2 or not -1 <= band[0] < band[1] <= 1:
        raise InputError(f"the band of cosines is {band}; give a lower and a higher number, like 0.7 0.8")


def with_hard_negatives(pairs: Pairs, vectors: Floats, band: Band, count: int, rng: Generator) -> Pairs:
    """The pairs, and `count` wrong candidates for each match: at random within the band, or else just below it."""
    ranking, candidates = Ranking(pairs), np.unique(pairs.right)
    found, inside = [], 0
    for start in range(0, len(ranking.matching), _BLOCK):
        block = ranking.matching[np.arange(start, min(start + _BLOCK, len(ranking.matching)))]
        pool = rng.choice(candidates, min(_POOL, len(candidates)), replace=False)
        cosines = vectors[block.right] @ vectors[pool].T
        merits = np.where(cosines < band[0], cosines, 2 + rng.random(cosines.shape, np.float32))
        merits[cosines > band[1]] = -np.inf  # so close that they may well be right
        columns = top_columns(merits, 2 * count + 2)
        merits = np.take_along_axis(merits, columns, axis=1)
        merits[ranking.matches(block.left[:, None], pool[columns])] = -np.inf
        best = top_columns(merits, count)
        merits, chosen = np.take_along_axis(merits, best, axis=1), pool[np.take_along_axis(columns, best, axis=1)]
        rows, places = np.nonzero(merits > -np.inf)
        found.append(Pairs(block.left[rows], chosen[rows, places], np.zeros(len(rows))).codes(symmetric=False))
        inside += int(np.count_nonzero(merits >= 2))
    mined = np.concatenate(found)
    log.info("mined %s, %s of them within the band", counted(len(mined), "hard negative"), f"{inside:,}")
    left, right = split_codes(np.setdiff1d(mined, pairs.codes(symmetric=False)))
    targets = np.concatenate([pairs.targets, np.zeros(len(left))])
    return Pairs(np.concatenate([pairs.left, left]), np.concatenate([pairs.right, right]), targets)


def hard_negatives(
    pairs: Source,
    band: Band = (0.7, 0.8),
    *,
    count: int = 4,
    vectors: str | PathLike[str] | None = None,
    seed: int = 0,
    **options: Unpack[ReadOptions],
) -> list[tuple[str, str, int]]:
    """A ranking file's rows as (query, candidate, 1 or 0), with `count` mined wrong candidates for each match."""
    check_band(band)
    if count < 1:
        raise InputError(f"count is {count}; give 1 or more")
    examples, segmenter = read_examples(pairs, options, task=RANK), Segmenter()
    words, ids = segmenter.distinct(examples.texts)
    given = examples.index(ids)
    assert isinstance(given, Pairs)
    means = text_vectors(words, np.arange(len(words)), vectors, segmenter.fold, seed)
    found = with_hard_negatives(given, means, band, count, np.random.default_rng(seed))
    spellings = examples.spellings(ids)
    found = found[found.left.argsort(kind="stable")]
    return [
        (spellings[a], spellings[b], int(y)) for a, b, y in zip(found.left, found.right, found.targets, strict=True)
    ]

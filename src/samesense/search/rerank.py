"""A slow, accurate score for the best pairs of a shortlist. The FAQ, `dedupe` and `Index` all rerank through this."""

from collections.abc import Callable, Sequence
from math import inf

import numpy as np

from samesense.arrays import Floats, Ints
from samesense.tables.inputs import CHUNK_ROWS

ScoreTexts = Callable[[Sequence[str], Sequence[str]], Floats]
"""A score from 0 to 1 for each pair of texts."""


def places_by_query(queries: Ints, scores: Floats, ties: Ints) -> Ints:
    """Each pair's place, from 0, among its query's pairs by falling score."""
    order = np.lexsort((ties, -scores, queries))
    places = np.empty(len(order), np.intp)
    places[order] = np.arange(len(order)) - queries[order].searchsorted(queries[order])
    return places


def rerank(
    score: ScoreTexts,
    texts: tuple[Sequence[str], Sequence[str]],
    pairs: tuple[Ints, Ints],
    similarity: Floats,
    *,
    most: int | None = None,
    floor: float = -inf,
) -> Floats:
    """`pairs` are places in the two lists of `texts`. Only each query's `most` similar pairs that reach the `floor` are
    scored, and the others get 0."""
    is_promising = similarity >= floor
    if most is not None:
        is_promising &= places_by_query(pairs[0], similarity, pairs[1]) < most
    promising = np.flatnonzero(is_promising)
    scores = np.zeros(len(similarity))
    for start in range(0, len(promising), CHUNK_ROWS):
        rows = promising[start : start + CHUNK_ROWS]
        left, right = ([side[at] for at in places[rows].tolist()] for side, places in zip(texts, pairs, strict=True))
        scores[rows] = score(left, right)
    return scores

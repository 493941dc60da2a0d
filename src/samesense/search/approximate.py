"""Near texts in a large collection, in time and memory that grow with it and no faster."""

from itertools import pairwise

import numpy as np

from samesense.arrays import Floats, Ints, inverse_frequency, slices_within
from samesense.data.pairs import pair_codes, unordered_codes
from samesense.log import progress
from samesense.search.grams import BLOCK_GRAMS, Sparse

_HASHES, _ROUNDS, _SORT_KEYS, _WINDOW = 32, 32, 4, 2
MOST_POSTINGS = 20_000
"""Occurrences of its n-grams that one query may look at."""
_LEXICAL_SURPLUS = 3  # rare n-grams alone order the texts only roughly
_ADDED_AT_A_TIME = 1 << 14
_LEAST_AGREEMENT = 9  # of the hashes; texts with a cosine of 0.7 agree on about 16


def lexical_neighbours(grams: Sparse) -> Ints:
    """Codes of pairs that lie side by side when the texts are sorted by a few of their MinHashes, in many rounds.

    An n-gram wins a hash more often the rarer it is, so boilerplate does not decide the order.
    """
    rng = np.random.default_rng(0)
    counts = np.zeros(grams.shape[1], np.float32)
    np.add.at(counts, grams.indices, np.float32(1))
    rarity = inverse_frequency(counts, grams.shape[0]) ** 2
    texts = np.flatnonzero(np.diff(grams.indptr))
    races = rng.standard_exponential((_HASHES, len(rarity)), np.float32) / rarity
    signatures = np.empty((len(texts), _HASHES), np.uint16)
    for rows in slices_within(np.diff(grams.indptr)[texts], BLOCK_GRAMS):
        block = grams[texts[rows]]
        columns = block.indices.astype(np.intp)
        for number, race in enumerate(races):
            winners = np.minimum.reduceat(race.take(columns), block.indptr[:-1])
            signatures[rows, number] = winners.view(np.uint32) & 0xFFFF
    codes: Ints = np.empty(0, np.int64)
    for _ in range(_ROUNDS):
        keys = np.ascontiguousarray(signatures[:, rng.choice(_HASHES, _SORT_KEYS, replace=False)])
        order = keys.view(np.uint64)[:, 0].argsort(kind="stable")
        ordered, found = signatures[order], [codes]
        for gap in range(1, _WINDOW + 1):
            close = np.flatnonzero(np.count_nonzero(ordered[gap:] == ordered[:-gap], axis=1) >= _LEAST_AGREEMENT)
            found.append(unordered_codes(texts[order[close]], texts[order[close + gap]]))
        codes = np.sort(np.concatenate(found))
        codes = codes[np.diff(codes, prepend=-1) > 0]
    return codes


def by_rare_grams(queries: Sparse, postings: Sparse, count: int) -> Ints:
    """Codes of a query and a text: those that share most of the query's rarest n-grams. Common ones cost the most."""
    rows = np.arange(queries.shape[0]).repeat(np.diff(queries.indptr))
    sizes = postings.indptr[queries.indices + 1] - postings.indptr[queries.indices]
    rarest_first = np.lexsort((sizes, rows))
    spent = np.append(0, sizes[rarest_first].cumsum())
    is_affordable = spent[1:] - spent[queries.indptr[rows]] <= MOST_POSTINGS
    rare = queries.copy()
    rare.data[rarest_first[~is_affordable]] = 0
    rare.eliminate_zeros()
    shared = rare @ postings
    codes = []
    for row, (start, stop) in enumerate(pairwise(shared.indptr.tolist())):
        kept = min(_LEXICAL_SURPLUS * count, stop - start)
        best = np.argpartition(shared.data[start:stop], -kept)[-kept:] if kept else np.empty(0, np.intp)
        codes.append(pair_codes(np.array(row), shared.indices[start + best]))
    return np.concatenate(codes)


class VectorGraph:
    """HNSW over vectors in int8."""

    def __init__(self, vectors: Floats) -> None:
        from usearch.index import Index

        self._graph = Index(ndim=vectors.shape[1], metric="cos", dtype="i8", expansion_add=64)
        with progress("indexing", len(vectors), "texts") as advance:
            for start in range(0, len(vectors), _ADDED_AT_A_TIME):
                block = vectors[start : start + _ADDED_AT_A_TIME]
                # With more threads, each run would build another graph.
                self._graph.add(np.arange(start, start + len(block)), block, threads=1)
                advance(len(block))

    def search(self, queries: Floats, count: int, threads: int) -> tuple[Ints, Ints]:
        """Pairs of a query and a near text."""
        matches = self._graph.search(queries, count, threads=threads)
        keys = np.atleast_2d(matches.keys).astype(np.int64)
        counts = np.atleast_1d(getattr(matches, "counts", len(matches)))  # one query gets a result of another type
        rows, places = np.nonzero(np.arange(keys.shape[1]) < counts[:, None])
        return rows, keys[rows, places]

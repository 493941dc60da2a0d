"""Near texts in a large collection, in time and memory that grow with it and no faster."""

import numpy as np

from samesense.arrays import Floats, Ints, inverse_frequency, slices_within
from samesense.data.pairs import unordered_codes
from samesense.search.grams import BLOCK_GRAMS, Sparse

_HASHES, _ROUNDS, _SORT_KEYS, _WINDOW = 32, 32, 4, 2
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


def dense_neighbours(vectors: Floats, count: int, threads: int) -> Ints:
    from usearch.index import Index

    graph = Index(ndim=vectors.shape[1], metric="cos", dtype="i8", expansion_add=64)
    rows = np.arange(len(vectors))
    graph.add(rows, vectors, threads=1)  # with more threads, each run would build another graph
    matches = graph.search(vectors, count + 1, threads=threads)
    near = matches.keys.astype(np.int64)
    usable = (np.arange(near.shape[1]) < matches.counts[:, None]) & (near != rows[:, None])
    return np.unique(unordered_codes(rows[:, None], near)[usable])

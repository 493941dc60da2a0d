"""Similarities between texts, by their n-grams and by their encoder vectors."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial

import numpy as np

from samesense.arrays import Floats, Ints, Named, runs, slices_within
from samesense.data.pairs import pair_codes, split_codes, unordered_codes
from samesense.runtime.threads import map_batches
from samesense.search.approximate import MOST_POSTINGS, VectorGraph, by_rare_grams, lexical_neighbours
from samesense.search.features import Features
from samesense.search.grams import BLOCK_GRAMS, Sparse, Weighting, count_blocks, stack
from samesense.text.segmenter import Words

EXACT_UP_TO = 12_000
"""Beyond so many texts, `neighbours` is approximate, since comparing all with all grows as their square."""
EXACT_SEARCH_UP_TO = 50_000
"""The same for `candidates`."""
_DENSE_SHARE = 0.8
_BLOCK_CELLS = 1 << 23
_MANY_POSTINGS = 15_000
_THREAD_ROWS = 4000


class Collection:
    """Texts by number: their weighted n-grams, and their vectors if there is an encoder."""

    def __init__(self, weighting: Weighting, grams: Sparse, vectors: Floats | None) -> None:
        self.weighting, self.grams, self.vectors = weighting, grams, vectors

    @classmethod
    def of(cls, features: Features) -> "Collection":
        weighting = Weighting.fit([features.counts], 1)
        return cls(weighting, weighting.apply(features.counts), features.vectors)

    @classmethod
    def of_words(cls, words: Sequence[Words], vectors: Floats | None, idf_power: float) -> "Collection":
        """Each block of counts is let go as soon as it is weighted, which halves the memory."""
        blocks = list(count_blocks(words))[::-1]
        weighting = Weighting.fit(blocks, idf_power)
        return cls(weighting, stack(weighting.apply(blocks.pop()) for _ in range(len(blocks))), vectors)

    def __len__(self) -> int:
        return int(self.grams.shape[0])

    @cached_property
    def _postings(self) -> Sparse:
        return self.grams.T.tocsr()

    @cached_property
    def _rare_postings(self) -> Sparse:
        """Without the n-grams that are too common for any query to afford, which are most of the memory."""
        counts = np.zeros(self.grams.shape[1], np.int32)
        np.add.at(counts, self.grams.indices, np.int32(1))
        is_rare = counts <= MOST_POSTINGS

        def rare_part(rows: slice) -> Sparse:
            block = self.grams[rows].copy()
            block.data *= is_rare[block.indices]
            block.eliminate_zeros()
            return block

        return stack(map(rare_part, slices_within(np.diff(self.grams.indptr), BLOCK_GRAMS))).T.tocsr()

    def read(self, queries: Features) -> "Collection":
        """Other texts, weighted as this collection's are."""
        return Collection(self.weighting, self.weighting.apply(queries.counts), queries.vectors)

    def lexical(self, grams: Sparse) -> Floats:
        """`[Q, N]` cosines, for queries that this collection's weighting has been applied to."""
        return sparse_product(grams, self._postings)

    def blocks(self, queries: int) -> Iterator[slice]:
        """Slices of queries whose similarities to every text fit in bounded memory."""
        step = max(1, _BLOCK_CELLS // len(self))
        return (slice(start, start + step) for start in range(0, queries, step))

    def similarities(self, left: Ints, right: Ints, other: "Collection | None" = None) -> list[Floats]:
        """Lexical cosines, then dense ones if there are vectors. `right` may be of another collection's texts."""
        other = self if other is None else other
        width = 1 if self.vectors is None else 2 * self.vectors.shape[1]
        costs = width + _row_sizes(self.grams, left) + _row_sizes(other.grams, right)
        lexical, dense = np.empty((2, len(left)), np.float32)
        for block in slices_within(costs, BLOCK_GRAMS):
            a, b = left[block], right[block]
            lexical[block] = (self.grams[a] * other.grams[b]).sum(axis=1)
            if self.vectors is not None and other.vectors is not None:
                dense[block] = np.vecdot(self.vectors[a], other.vectors[b])
        return [lexical] if self.vectors is None else [lexical, dense]

    def candidates(self, queries: Features, count: int, threads: int) -> Iterator[tuple[Ints, Ints, list[Floats]]]:
        """Blocks of pairs of a query and a text, with their cosines: about `count` texts a query by each signal."""
        is_exact = len(self) <= EXACT_SEARCH_UP_TO
        step = max(1, _BLOCK_CELLS // (len(self) if is_exact else MOST_POSTINGS))
        for start in range(0, len(queries), step):
            asked = self.read(queries[start : start + step])
            codes = self._nearest_exactly(asked, count) if is_exact else self._nearest_roughly(asked, count, threads)
            left, right = split_codes(np.unique(codes))
            yield left + start, right, asked.similarities(left, right, self)

    def _nearest_exactly(self, asked: "Collection", count: int) -> Ints:
        signals = [self.lexical(asked.grams)]
        if self.vectors is not None and asked.vectors is not None:
            signals.append(asked.vectors @ self.vectors.T)
        nearest = np.hstack([top_columns(signal, count) for signal in signals])
        return pair_codes(np.arange(len(asked))[:, None], nearest).ravel()

    def _nearest_roughly(self, asked: "Collection", count: int, threads: int) -> Ints:
        codes = by_rare_grams(asked.grams, self._rare_postings, count)
        if asked.vectors is None:
            return codes
        return np.concatenate([codes, pair_codes(*self._graph.search(asked.vectors, count, threads))])

    @cached_property
    def _graph(self) -> VectorGraph:
        assert self.vectors is not None
        return VectorGraph(self.vectors)

    def neighbours(self, count: int, threads: int = 1) -> tuple[Ints, Ints]:
        """Distinct pairs of texts, the lower number first: about `count` near each text by each signal."""
        if len(self) > EXACT_UP_TO:
            codes = lexical_neighbours(self.grams)
            if self.vectors is not None:
                left, right = self._graph.search(self.vectors, count + 1, threads)
                codes = np.union1d(codes, unordered_codes(left, right)[left != right])
            return split_codes(codes)
        found = []
        for block in self.blocks(len(self)):
            rows = np.arange(len(self))[block, None]
            signals = [self.lexical(self.grams[block])]
            signals += [] if self.vectors is None else [self.vectors[block] @ self.vectors.T]
            for near in (top_columns(signal, count + 1) for signal in signals):
                found.append(unordered_codes(rows, near)[rows != near])
        return split_codes(np.unique(np.concatenate(found)))


def fused(cosines: Sequence[Floats]) -> Floats:
    """One similarity from those that `similarities` gives."""
    lexical, *dense = cosines
    return (1 - _DENSE_SHARE) * lexical + _DENSE_SHARE * dense[0] if dense else lexical


def _row_sizes(grams: Sparse, rows: Ints) -> Ints:
    sizes: Ints = grams.indptr[rows + 1] - grams.indptr[rows]
    return sizes


def top_columns(scores: Floats, count: int) -> Ints:
    """Each row's `count` highest columns, in no order."""
    count = min(count, scores.shape[1])
    return np.argpartition(scores, -count, axis=1)[:, -count:]


def sparse_product(left: Sparse, right: Sparse) -> Floats:
    """`left @ right` as a dense array, for two CSR arrays."""
    if left.shape[0] > 1:
        product: Floats = (left @ right).toarray()
        return product
    # For one row, SciPy spends longer on checks and on the result's structure than on its values.
    starts = right.indptr[left.indices]
    sizes = right.indptr[left.indices + 1] - starts
    if sizes.sum() > _MANY_POSTINGS:
        return np.asarray(left.data @ right[left.indices])[None]
    cells = runs(starts, sizes)
    values = right.data[cells] * left.data.repeat(sizes)
    return np.bincount(right.indices[cells], values, right.shape[1]).astype(np.float32)[None]


def dense_product(left: Floats, right: Floats, threads: int = 1) -> Floats:
    """`left @ right.T`. One question's products stay off BLAS's threads, which would spin on afterwards and slow the
    encoder for the next; a long `right` is shared among `threads` that sleep."""
    if len(left) > 2:
        return np.asarray(left @ right.T)
    count = min(threads, len(right) // _THREAD_ROWS)
    if count < 2:
        return np.ascontiguousarray(np.vecdot(right[:, None], left).T)
    return np.concatenate(map_batches(partial(dense_product, left), np.array_split(right, count), count), axis=1)


def pack_sparse(name: str, array: Sparse) -> Named:
    return {f"{name}.{part}": np.asarray(getattr(array, part)) for part in ("data", "indices", "indptr", "shape")}


def unpack_sparse(name: str, arrays: Named) -> Sparse:
    from scipy.sparse import csr_array

    found = csr_array(
        tuple(arrays[f"{name}.{part}"] for part in ("data", "indices", "indptr")), tuple(arrays[f"{name}.shape"])
    )
    found.check_format()
    return found

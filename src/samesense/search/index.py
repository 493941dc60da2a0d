"""Similarities between texts, by their n-grams and by their encoder vectors."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, cached_property, partial

import numpy as np

from samesense.arrays import Bools, Floats, Ints, Named, slices_within
from samesense.data.pairs import split_codes, unordered_codes
from samesense.search.approximate import dense_neighbours, lexical_neighbours
from samesense.search.grams import BLOCK_GRAMS, Sparse, Weighting, count_blocks, count_grams, stack
from samesense.text.segmenter import Words

EXACT_UP_TO = 12_000
"""Beyond so many texts, `neighbours` is approximate, since comparing all with all grows as their square."""
_BLOCK_CELLS = 1 << 23
_THREAD_ROWS = 4000


@dataclass(frozen=True)
class Features:
    """Texts before any collection has weighted them."""

    counts: Sparse
    vectors: Floats | None

    @classmethod
    def of(cls, words: Sequence[Words], vectors: Floats | None) -> "Features":
        return cls(count_grams(words), vectors)

    def __len__(self) -> int:
        return int(self.counts.shape[0])

    def __getitem__(self, rows: Ints | Bools | slice) -> "Features":
        return Features(self.counts[rows], None if self.vectors is None else self.vectors[rows])


class Index:
    def __init__(self, weighting: Weighting, grams: Sparse, vectors: Floats | None) -> None:
        self.weighting, self.grams, self.vectors = weighting, grams, vectors

    @classmethod
    def of(cls, features: Features) -> "Index":
        weighting = Weighting.fit([features.counts], 1)
        return cls(weighting, weighting.apply(features.counts), features.vectors)

    @classmethod
    def of_words(cls, words: Sequence[Words], vectors: Floats | None, idf_power: float) -> "Index":
        """Each block of counts is let go as soon as it is weighted, which halves the memory."""
        blocks = list(count_blocks(words))[::-1]
        weighting = Weighting.fit(blocks, idf_power)
        return cls(weighting, stack(weighting.apply(blocks.pop()) for _ in range(len(blocks))), vectors)

    def __len__(self) -> int:
        return int(self.grams.shape[0])

    @cached_property
    def _postings(self) -> Sparse:
        return self.grams.T.tocsr()

    def lexical(self, grams: Sparse) -> Floats:
        """`[Q, N]` cosines, for queries that this index's weighting has been applied to."""
        return sparse_product(grams, self._postings)

    def blocks(self, queries: int) -> Iterator[slice]:
        """Slices of queries whose similarities to every text fit in bounded memory."""
        step = max(1, _BLOCK_CELLS // len(self))
        return (slice(start, start + step) for start in range(0, queries, step))

    def similarities(self, left: Ints, right: Ints) -> list[Floats]:
        """For pairs of this index's own texts: lexical cosines, then dense ones if there are vectors."""
        found: list[list[Floats]] = [[] for _ in range(1 if self.vectors is None else 2)]
        sizes = np.diff(self.grams.indptr) + (1 if self.vectors is None else self.vectors.shape[1])
        for block in list(slices_within(sizes[left] + sizes[right], BLOCK_GRAMS)) or [slice(0)]:
            a, b = left[block], right[block]
            found[0].append((self.grams[a] * self.grams[b]).sum(axis=1))
            if self.vectors is not None:
                found[1].append(np.einsum("nd,nd->n", self.vectors[a], self.vectors[b]))
        return [np.concatenate(blocks) for blocks in found]

    def neighbours(self, count: int, threads: int = 1) -> tuple[Ints, Ints]:
        """Distinct pairs of texts, the lower number first: about `count` near each text by each signal."""
        if len(self) > EXACT_UP_TO:
            codes = lexical_neighbours(self.grams)
            if self.vectors is not None:
                codes = np.union1d(codes, dense_neighbours(self.vectors, count, threads))
            return split_codes(codes)
        found = []
        for block in self.blocks(len(self)):
            rows = np.arange(len(self))[block, None]
            signals = [self.lexical(self.grams[block])]
            signals += [] if self.vectors is None else [self.vectors[block] @ self.vectors.T]
            for near in (top_columns(signal, count + 1) for signal in signals):
                found.append(unordered_codes(rows, near)[rows != near])
        return split_codes(np.unique(np.concatenate(found)))


def top_columns(scores: Floats, count: int) -> Ints:
    """Each row's `count` highest columns, in no order."""
    count = min(count, scores.shape[1])
    return np.argpartition(scores, -count, axis=1)[:, -count:]


def sparse_product(left: Sparse, right: Sparse) -> Floats:
    """`left @ right` as a dense array, for two CSR arrays."""
    # For one row, SciPy's general product spends longer on the result's structure than on its values.
    found: Floats = (left.data @ right[left.indices])[None] if left.shape[0] == 1 else (left @ right).toarray()
    return found


def dense_product(left: Floats, right: Floats, threads: int = 1) -> Floats:
    """`left @ right.T`. One question's products stay off BLAS's threads, which would spin on afterwards and slow the
    encoder for the next; a long `right` is shared among `threads` that sleep."""
    if len(left) > 2:
        return left @ right.T
    count = min(threads, len(right) // _THREAD_ROWS)
    if count < 2:
        return np.ascontiguousarray(np.vecdot(right[:, None], left).T)
    first, *others = np.array_split(right, count)
    rest = _pool(os.getpid()).map(partial(dense_product, left), others)
    return np.concatenate([dense_product(left, first), *rest], axis=1)


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since a fork has none of its parent's threads."""
    return ThreadPoolExecutor()


def pack_sparse(name: str, array: Sparse) -> Named:
    return {f"{name}.{part}": np.asarray(getattr(array, part)) for part in ("data", "indices", "indptr", "shape")}


def unpack_sparse(name: str, arrays: Named) -> Sparse:
    from scipy.sparse import csr_array

    found = csr_array(
        tuple(arrays[f"{name}.{part}"] for part in ("data", "indices", "indptr")), tuple(arrays[f"{name}.shape"])
    )
    found.check_format()
    return found

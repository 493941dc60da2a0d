"""The signals that tie a question to each entry."""

from dataclasses import dataclass

import numpy as np

from samesense.arrays import Floats, Ints, Named
from samesense.search.collection import Collection, dense_product, pack_sparse, sparse_product, unpack_sparse
from samesense.search.features import Features
from samesense.search.grams import Sparse, Weighting


@dataclass(frozen=True)
class Learned:
    """What several phrasings an entry can teach. Each part may be missing."""

    lexical_head: Sparse | None = None
    """[n-grams, entries], pruned."""
    lexical_bias: Floats | None = None
    dense_head: Floats | None = None
    """[D + 1, entries], the bias last, for vectors of unit length under the metric."""
    metric: Floats | None = None
    """[D, D]: shrinks directions in which phrasings of one entry differ, or with one each, those that all share."""


class Bank:
    """Phrasings, sorted by the number of their entry."""

    def __init__(
        self, index: Collection, owners: Ints, learned: Learned, scales: Named | None = None, threads: int = 1
    ) -> None:
        self.index, self.owners, self.learned, self._threads = index, owners, learned, threads
        self.starts = np.flatnonzero(np.diff(owners, prepend=-1))
        self._scales = scales or self._measure()

    def arrays(self) -> Named:
        arrays = {"owners": self.owners, "slots": self.index.weighting.slots, "idf": self.index.weighting.idf}
        arrays |= pack_sparse("grams", self.index.grams) | {f"scale.{name}": a for name, a in self._scales.items()}
        for name, part in {"vectors": self.index.vectors, **vars(self.learned)}.items():
            if part is not None:
                arrays |= pack_sparse(name, part) if name == "lexical_head" else {name: part}
        return {name: np.ascontiguousarray(array) for name, array in arrays.items()}

    @classmethod
    def from_arrays(cls, arrays: Named, threads: int) -> "Bank":
        index = Collection(
            Weighting(arrays["slots"], arrays["idf"]), unpack_sparse("grams", arrays), arrays.get("vectors")
        )
        head = unpack_sparse("lexical_head", arrays) if "lexical_bias" in arrays else None
        learned = Learned(head, arrays.get("lexical_bias"), arrays.get("dense_head"), arrays.get("metric"))
        scales = {name.removeprefix("scale."): array for name, array in arrays.items() if name.startswith("scale.")}
        return cls(index, arrays["owners"], learned, scales, threads)

    def signals(self, questions: Features) -> tuple[dict[str, Floats], Floats]:
        """`[Q, entries]` for each signal that this bank has, and a plain similarity `[Q, phrasings]`."""
        found: dict[str, Floats] = {}
        learned, scales, vectors = self.learned, self._scales, self.index.vectors

        def pool(kind: str, cosines: Floats, products: Floats, scale: str = "") -> None:
            # The sum of a question's products with an entry's phrasings is its product with their centroid.
            found[f"{kind}_nearest"] = self._by_entry(np.maximum, cosines)
            found[f"{kind}_centroid"] = self._by_entry(np.add, products) * scales[scale or kind]

        grams = self.index.weighting.apply(questions.counts)
        closeness = self.index.lexical(grams)
        pool("lexical", closeness, closeness)
        if learned.lexical_bias is not None:
            found["lexical_head"] = sparse_product(grams, learned.lexical_head) + learned.lexical_bias
        if vectors is not None and (asked := questions.vectors) is not None:
            if learned.metric is None:
                pool("dense", dense := dense_product(asked, vectors, self._threads), dense)
            else:
                stretched = dense_product(asked, learned.metric)
                shrink = _inverse_root((stretched * asked).sum(1, keepdims=True))
                # With one phrasing an entry nothing can weigh the two cosines, so the metric's replaces the plain one.
                has_plain = len(self.starts) < len(self.owners)
                both = dense_product(np.concatenate([stretched * shrink, *[asked] * has_plain]), vectors, self._threads)
                products, dense = both[: len(asked)], both[: len(asked)] * scales["phrasing"]
                pool("learned" if has_plain else "dense", dense, products, "learned")
                if has_plain:
                    pool("dense", both[len(asked) :], both[len(asked) :])
                if (head := learned.dense_head) is not None:
                    found["dense_head"] = dense_product(asked * shrink, head[:-1].T) + head[-1]
            closeness = closeness + 3 * dense
        return found, closeness

    def _by_entry(self, operation: np.ufunc, values: Floats) -> Floats:
        return values if len(self.starts) == len(self.owners) else operation.reduceat(values, self.starts, axis=1)

    def _measure(self) -> Named:
        """One over the length of each centroid, and of each phrasing under the learned metric."""
        members, vectors, metric = membership(self.owners), self.index.vectors, self.learned.metric
        scales = {"lexical": _inverse_root((members @ self.index.grams).power(2).sum(axis=1))}
        if vectors is not None:
            sums = members @ vectors
            scales["dense"] = _inverse_root(np.einsum("nd,nd->n", sums, sums))
            if metric is not None:
                scales["learned"] = _inverse_root(np.einsum("nd,nd->n", sums @ metric, sums))
                scales["phrasing"] = _inverse_root(np.einsum("nd,nd->n", vectors @ metric, vectors))
        return scales


def membership(owners: Ints) -> Sparse:
    """[entries, phrasings]"""
    from scipy.sparse import csr_array

    return csr_array((np.ones(len(owners), np.float32), (owners, np.arange(len(owners)))))


def _inverse_root(squares: Floats) -> Floats:
    found: Floats = (1 / np.sqrt(np.maximum(squares, 1e-12))).astype(np.float32)
    return found

"""`samesense.Index`: texts that can be searched by n-grams and by meaning."""

import json
from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Protocol

import numpy as np
import safetensors.numpy

from samesense.arrays import Floats, Ints
from samesense.encoders.choice import EncoderChoice, choose_encoder
from samesense.encoders.protocol import Encoder, Role
from samesense.errors import InputError
from samesense.runtime.threads import usable_threads
from samesense.search.collection import Collection, fused
from samesense.search.features import Featurizer
from samesense.search.hits import Hit
from samesense.search.rerank import places_by_query, rerank
from samesense.store import open_folder, to_json, write_folder
from samesense.tables.inputs import plain_texts
from samesense.text.segmenter import Segmenter

_TEXTS, _VECTORS = "texts.json", "vectors.safetensors"
_SHORTLIST = 20


class Reranker(Protocol):
    """Such as a `Matcher`."""

    def normalized_scores(self, left: Sequence[str], right: Sequence[str]) -> Floats:
        """From 0 to 1."""


class Index:
    def __init__(
        self,
        texts: Iterable[str] = (),
        *,
        encoder: EncoderChoice = "auto",
        role: Role = "document",
        float32: bool = False,
        threads: int | None = None,
    ) -> None:
        """
        Args:
            texts: The first texts to add.
            encoder: A hub name, a folder or an object with `encode`. "auto" goes by the language of the first texts
                that are added, and None uses n-grams alone.
            role: Which of the encoder's prompts the texts get: "query" if they are of the same kind as the queries.
            float32: Run the encoder in float32, not in int8.
            threads: Cores to use; by default all that are available.
        """
        self.texts: list[str] = []
        self._choice, self._role, self._float32 = encoder, role, float32
        self._threads = usable_threads(threads)
        self._featurizer: Featurizer | None = None
        self._vectors: list[Floats] = []
        self._collection: Collection | None = None
        self.add(texts)

    def __len__(self) -> int:
        return len(self.texts)

    def add(self, texts: Iterable[str]) -> None:
        """Only these are encoded. The next search weighs all n-grams anew, so add many at a time."""
        added = _checked(texts, "the text")
        if not added:
            return
        if self._featurizer is None:
            encoder = choose_encoder(self._choice, added, threads=self._threads, float32=self._float32)
            self._featurizer = Featurizer(Segmenter(), encoder)
        vectors = self._featurizer.vectors(added, self._role)
        if vectors is not None:
            self._vectors.append(vectors)
        self.texts += added
        self._collection = None

    def search(self, queries: Iterable[str], top: int = 10, *, matcher: Reranker | None = None) -> list[list[Hit]]:
        """For each query, its `top` texts, best first. A blank text finds nothing, and is never found.

        The score is the similarity, or that of a `matcher`, which reranks the most similar texts.
        """
        if top < 1:
            raise InputError(f"top is {top}; give 1 or more")
        asked = _checked(queries, "the query")
        hits: list[list[Hit]] = [[] for _ in asked]
        if not asked or self._featurizer is None:
            return hits
        size = max(top, _SHORTLIST)
        left, right, scores = self._shortlist(self._featurizer, asked, size)
        if matcher:
            scores = rerank(matcher.normalized_scores, (asked, self.texts), (left, right), scores, most=size)
        places = places_by_query(left, scores, right)
        best = np.flatnonzero(places < top)
        for row in best[places[best].argsort(kind="stable")].tolist():
            hits[left[row]].append(Hit(int(right[row]), self.texts[right[row]], float(scores[row])))
        return hits

    def save(self, folder: str | PathLike[str], *, overwrite: bool = False) -> None:
        """The folder holds the texts, their vectors and the encoder."""
        if self._featurizer is None:
            raise InputError("the index is empty; add texts before saving it")
        files = self._featurizer.files() | {_TEXTS: to_json({"role": self._role, "texts": self.texts})}
        vectors = self._all_vectors()
        if vectors is not None:
            files[_VECTORS] = safetensors.numpy.save({"vectors": vectors})
        write_folder(Path(folder), "index", files, overwrite=overwrite)

    @classmethod
    def load(
        cls, folder: str | PathLike[str], *, encoder: Encoder | None = None, threads: int | None = None
    ) -> "Index":
        """`encoder` is for an index that was made with an encoder object."""
        with open_folder(Path(folder), "index") as (_, files):
            saved = json.loads(files[_TEXTS])
            index = cls(role=saved["role"], threads=threads)
            index.texts = saved["texts"]
            index._featurizer = Featurizer.among(files, index._threads, encoder)
            if _VECTORS in files:
                index._vectors = [safetensors.numpy.load(files[_VECTORS])["vectors"]]
        return index

    def _all_vectors(self) -> Floats | None:
        if len(self._vectors) > 1:
            self._vectors = [np.concatenate(self._vectors)]
        return self._vectors[0] if self._vectors else None

    def _shortlist(self, featurizer: Featurizer, asked: list[str], size: int) -> tuple[Ints, Ints, Floats]:
        if self._collection is None:
            words = [featurizer.segmenter.words(text) for text in self.texts]
            self._collection = Collection.of_words(words, self._all_vectors(), idf_power=1)
        queries = featurizer.features(asked)
        blocks = [(a, b, fused(cosines)) for a, b, cosines in self._collection.candidates(queries, size, self._threads)]
        left, right, scores = map(np.concatenate, zip(*blocks, strict=True))
        has_words = (np.diff(queries.counts.indptr)[left] > 0) & (np.diff(self._collection.grams.indptr)[right] > 0)
        is_kept = has_words & (scores > 0)
        return left[is_kept], right[is_kept], scores[is_kept].clip(max=1)


def _checked(texts: Iterable[str], what: str) -> list[str]:
    if isinstance(texts, str):
        raise InputError(f"{what} is one string; give a list of them")
    return plain_texts(texts, what, {})

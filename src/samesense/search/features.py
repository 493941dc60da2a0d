"""Texts as n-gram counts and as an encoder's vectors."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from samesense.arrays import Bools, Floats, Ints
from samesense.encoders.protocol import Encoder, Role, unit_vectors
from samesense.encoders.sentence import SentenceEncoder
from samesense.errors import InputError
from samesense.search.grams import Sparse, count_grams, stack
from samesense.store import Files, to_json
from samesense.text.segmenter import Segmenter, Words
from samesense.text.segmenters import open_segmenter
from samesense.text.signs import fold_case

SEGMENTER, OWN_ENCODER = "segmenter.json", "own_encoder.json"
_PROBE = "Where is my invoice? 发票在哪里"
_SAME_ENCODER = 0.98  # the least cosine of the probe's two vectors


@dataclass(frozen=True)
class Features:
    """Texts before any collection has weighted them."""

    counts: Sparse
    vectors: Floats | None

    @classmethod
    def of(cls, words: Sequence[Words], vectors: Floats | None) -> "Features":
        return cls(count_grams(words), vectors)

    @classmethod
    def joined(cls, parts: Sequence["Features"]) -> "Features":
        vectors = [part.vectors for part in parts if part.vectors is not None]
        return cls(stack(part.counts for part in parts), np.concatenate(vectors) if vectors else None)

    def __len__(self) -> int:
        return int(self.counts.shape[0])

    def __getitem__(self, rows: Ints | Bools | slice) -> "Features":
        return Features(self.counts[rows], None if self.vectors is None else self.vectors[rows])


@dataclass(frozen=True)
class Featurizer:
    segmenter: Segmenter
    encoder: Encoder | None

    @classmethod
    def among(cls, files: Files, threads: int, own_encoder: Encoder | None = None) -> "Featurizer":
        """A folder cannot hold the user's own encoder object, so that has to be given again."""
        segmenter = open_segmenter(json.loads(files[SEGMENTER]))
        if OWN_ENCODER not in files:
            if own_encoder is not None:
                raise InputError("this folder was not made with an encoder object; leave out encoder=")
            return cls(segmenter, SentenceEncoder.among(files, threads))
        if own_encoder is None:
            raise InputError("this folder was made with an encoder object; load it in Python with encoder= that object")
        featurizer = cls(segmenter, own_encoder)
        before, now = json.loads(files[OWN_ENCODER])["probe"], featurizer._probe()
        if len(before) != len(now) or np.dot(before, now) < _SAME_ENCODER:
            raise InputError("this encoder gives other vectors than the one that the folder was made with")
        return featurizer

    def files(self) -> dict[str, bytes]:
        files = {SEGMENTER: to_json(self.segmenter.state)}
        if isinstance(self.encoder, SentenceEncoder):
            files |= self.encoder.files
        elif self.encoder is not None:
            files[OWN_ENCODER] = to_json({"probe": self._probe()})
        return files

    def vectors(self, texts: Sequence[str], role: Role = "query") -> Floats | None:
        """For at least one text."""
        return None if self.encoder is None else unit_vectors(self.encoder, texts, role, self.spelled)

    def features(self, texts: Sequence[str], role: Role = "query") -> Features:
        return Features.of([self.segmenter.words(text) for text in texts], self.vectors(texts, role))

    def spelled(self, text: str) -> str:
        """What the encoder reads."""
        return fold_case(self.segmenter.spelling(text))

    def _probe(self) -> list[float]:
        return list(np.ravel(np.array(self.vectors([_PROBE]))).tolist())

"""Questions that nobody has checked. An FAQ keeps a sample of them as numbers, without their texts."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import safetensors.numpy

from samesense.arrays import Bools, Floats, Ints
from samesense.search.collection import pack_sparse, unpack_sparse
from samesense.search.features import Features
from samesense.text.packing import stable_hash
from samesense.text.segmenter import Segmenter, Words

MOST_QUESTIONS = 6000
_SPARE = 2  # so many times as many spellings are normalised, since some turn out to be equal


@dataclass(frozen=True)
class Sample:
    """Distinct questions of a log, each as the log most often wrote it."""

    texts: list[str]
    counts: Floats
    """How many of the log's questions each stands for."""

    @classmethod
    def of(cls, questions: Counter[str], segmenter: Segmenter) -> "Sample":
        spellings = list(questions)
        kept, counts = priority_sample(
            np.fromiter(questions.values(), float), map(stable_hash, spellings), _SPARE * MOST_QUESTIONS
        )
        texts: dict[Words, str] = {}
        totals: dict[Words, float] = {}
        for at in np.argsort(-counts, kind="stable").tolist():
            words = segmenter.words(spellings[kept[at]])
            if words:
                texts.setdefault(words, spellings[kept[at]])
                totals[words] = totals.get(words, 0) + counts[at]
        distinct = list(texts.values())
        kept, counts = priority_sample(
            np.array(list(totals.values())), (stable_hash(f" {t}") for t in distinct), MOST_QUESTIONS
        )
        return cls([distinct[at] for at in kept.tolist()], counts)


def priority_sample(counts: Floats, hashes: Iterable[int], size: int) -> tuple[Ints, Floats]:
    """Places, and counts that keep any subset's sum right on average (Duffield, Lund and Thorup 2007).

    Common questions are kept for certain, with their own counts.
    """
    if len(counts) <= size:
        return np.arange(len(counts)), counts
    priorities = counts * 2.0**62 / np.fromiter(hashes, float, len(counts))
    highest = np.argpartition(-priorities, size)
    kept = np.sort(highest[:size])
    return kept, np.maximum(counts[kept], priorities[highest[size]])


@dataclass(frozen=True)
class Traffic:
    features: Features
    fingerprints: Ints
    counts: Floats

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, rows: Ints | Bools) -> "Traffic":
        return Traffic(self.features[rows], self.fingerprints[rows], self.counts[rows])

    def with_newer(self, newer: "Traffic") -> "Traffic":
        """A question that both hold counts once, so learning a log again changes nothing. The oldest make room."""
        older = self[np.flatnonzero(~np.isin(self.fingerprints, newer.fingerprints))[: MOST_QUESTIONS - len(newer)]]
        return Traffic(
            Features.joined([newer.features, older.features]),
            np.concatenate([newer.fingerprints, older.fingerprints]),
            np.concatenate([newer.counts, older.counts]),
        )

    def to_bytes(self) -> bytes:
        arrays = pack_sparse("grams", self.features.counts) | {"fingerprints": self.fingerprints, "counts": self.counts}
        if self.features.vectors is not None:
            arrays["vectors"] = self.features.vectors
        return safetensors.numpy.save({name: np.ascontiguousarray(array) for name, array in arrays.items()})

    @classmethod
    def from_bytes(cls, content: bytes) -> "Traffic":
        arrays = safetensors.numpy.load(content)
        return cls(
            Features(unpack_sparse("grams", arrays), arrays.get("vectors")), arrays["fingerprints"], arrays["counts"]
        )

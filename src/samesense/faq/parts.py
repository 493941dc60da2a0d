"""The parts of an FAQ that an update leaves as they are: its segmenter, its encoder and its matcher."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from samesense.arrays import Floats, Ints
from samesense.encoders.protocol import Encoder
from samesense.faq.sheet import Entry
from samesense.matching.matcher import Matcher
from samesense.runtime.threads import usable_threads
from samesense.search.features import Featurizer
from samesense.store import Files

CONFIG, ENTRIES, ARRAYS = "faq.json", "entries.json", "bank.safetensors"
_MATCHER_PREFIX = "matcher."


@dataclass(frozen=True)
class Parts:
    featurizer: Featurizer
    matcher: Matcher | None

    @classmethod
    def among(cls, files: Files, threads: int | None, own_encoder: Encoder | None) -> "Parts":
        own = {name.removeprefix(_MATCHER_PREFIX): files[name] for name in files if name.startswith(_MATCHER_PREFIX)}
        featurizer = Featurizer.among(files, usable_threads(threads), own_encoder)
        return cls(featurizer, Matcher(own, threads) if own else None)

    def files(self) -> dict[str, bytes]:
        own = self.matcher.files if self.matcher else {}
        return self.featurizer.files() | {_MATCHER_PREFIX + name: content for name, content in own.items()}

    def rerank(self, questions: Sequence[str], phrasings: Sequence[str]) -> Floats:
        assert self.matcher
        return self.matcher.normalized_scores(questions, phrasings)


def answer_numbers(entries: Sequence[Entry]) -> Ints:
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(entry.answer, len(numbers)) for entry in entries])

"""An FAQ's files, opened."""

from collections.abc import Sequence
from dataclasses import dataclass

import safetensors.numpy

from samesense.arrays import Floats, Named
from samesense.encoders.protocol import Encoder, Role
from samesense.faq.answering import Answerer
from samesense.faq.config import FaqConfig
from samesense.faq.content import Content
from samesense.faq.format1 import Format1Ranker
from samesense.faq.parts import ARRAYS, CONFIG, ENTRIES, LEXICON, Parts
from samesense.faq.ranking import SignalRanker
from samesense.faq.signals import Bank
from samesense.matching.spelling import Lexicon
from samesense.runtime.threads import usable_threads
from samesense.store import Files
from samesense.text.courtesies import without_courtesies


@dataclass(frozen=True)
class SavedFaq:
    config: FaqConfig
    content: Content
    parts: Parts
    arrays: Named
    answerer: Answerer

    @classmethod
    def of(cls, files: Files, threads: int | None, own_encoder: Encoder | None) -> "SavedFaq":
        config, content = FaqConfig.from_json(files[CONFIG]), Content.from_json(files[ENTRIES])
        parts, arrays = Parts.among(files, threads, own_encoder), safetensors.numpy.load(files[ARRAYS])
        answers, reranking = content.answers, parts.reranking(content)
        if config.confidence is None:
            assert config.format1
            old = Format1Ranker(arrays, config.weights, config.format1, answers, reranking)
            return cls(
                config, content, parts, arrays, Answerer(content, old, parts.featurizer, arrays["fingerprints"], str)
            )
        bank = Bank.from_arrays(arrays)
        ranker = SignalRanker(bank, config.weights, config.confidence, answers, reranking, usable_threads(threads))
        prepare = parts.preparing(Lexicon.from_json(files[LEXICON]))
        return cls(
            config, content, parts, arrays, Answerer(content, ranker, parts.featurizer, bank.fingerprints, prepare)
        )

    def known_vectors(self, answers: Sequence[str] | None) -> dict[tuple[Role, str], Floats]:
        """By role and by what the encoder read. `answers` are the texts that were encoded for the answers."""
        arrays, content, spelled = self.arrays, self.content, self.parts.featurizer.spelled
        if "vectors" not in arrays:
            return {}
        if self.config.format1:
            return {
                ("query", spelled(text)): row for text, row in zip(content.phrasings, arrays["vectors"], strict=True)
            }
        texts = map(without_courtesies, [*content.phrasings, *content.declined])
        rows = [*arrays["vectors"], *arrays["other_vectors"][arrays["strays"][0] :]]
        known: dict[tuple[Role, str], Floats] = {("query", spelled(t)): row for t, row in zip(texts, rows, strict=True)}
        for text, row in zip(answers or (), arrays.get("answer_vectors", ()), strict=True):
            known["document", spelled(text)] = row
        return known

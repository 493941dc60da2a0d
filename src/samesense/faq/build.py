"""An FAQ's content to its files."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import safetensors.numpy

from samesense.arrays import Floats
from samesense.encoders.protocol import Role
from samesense.errors import InputError
from samesense.faq.answering import Answerer
from samesense.faq.confidence import Confidence
from samesense.faq.config import FaqConfig
from samesense.faq.conflicts import find_conflicts
from samesense.faq.content import Content
from samesense.faq.fitting import Featured, fit_bank
from samesense.faq.heads import has_heads
from samesense.faq.parts import ARRAYS, CONFIG, ENTRIES, LEXICON, TRAFFIC, Parts
from samesense.faq.ranking import MATCHER, SignalRanker
from samesense.faq.recipe import Traits, starting_confidence, starting_weights
from samesense.faq.signals import Bank
from samesense.faq.traffic import Traffic
from samesense.log import show_notes
from samesense.matching.spelling import Lexicon
from samesense.search.features import Featurizer
from samesense.store import Files
from samesense.text.scripts import is_han

_UNSUITED_LEADS = 0.03, 0.13  # of the n-grams' accuracy, over which the encoder loses its weight
log = logging.getLogger(__name__)


@dataclass
class VectorCache:
    """A text is encoded once: not again for each fold, nor in an update."""

    featurizer: Featurizer
    known: dict[tuple[Role, str], Floats] = field(default_factory=dict)
    """By role and by what the encoder reads."""

    def questions(self, texts: Sequence[str]) -> Floats | None:
        return self._vectors(texts, "query")

    def answers(self, texts: Sequence[str]) -> Floats | None:
        with show_notes(logging.ERROR):  # only an answer's start is meant to be encoded, so a cut is no news
            return self._vectors(texts, "document")

    def _vectors(self, texts: Sequence[str], role: Role) -> Floats | None:
        if self.featurizer.encoder is None:
            return None
        keys = [(role, self.featurizer.spelled(text)) for text in texts]
        new = {key: text for key, text in zip(keys, texts, strict=True) if key not in self.known}
        if new:
            self.known.update(zip(new, np.asarray(self.featurizer.vectors(list(new.values()), role)), strict=True))
        return np.stack([self.known[key] for key in keys])


@dataclass(frozen=True)
class Draft:
    """An FAQ before its confidence has met checked traffic."""

    content: Content
    featured: Featured
    traits: Traits
    bank: Bank
    lexicon: Lexicon
    weights: dict[str, float]
    confidence: Confidence


@dataclass(frozen=True)
class Builder:
    parts: Parts
    vectors: VectorCache
    config: FaqConfig
    """What is settled: the encoder, the precision, the columns, and the matcher's weight."""
    traffic: Traffic | None = None

    def __post_init__(self) -> None:
        check_precision(self.config.precision)

    def draft(self, content: Content) -> Draft:
        segmenter = self.parts.featurizer.segmenter
        featured = Featured.of(content, segmenter, self.vectors.questions, self.vectors.answers)
        traits = traits_of(featured, self.config)
        weights = signal_weights(traits, featured)
        bank = fit_bank(featured, self.traffic.features if self.traffic else None, weights)
        if self.parts.matcher:
            weights[MATCHER] = self.config.weights[MATCHER]
        confidence = starting_confidence(traits, self.config.precision)
        return Draft(content, featured, traits, bank, Lexicon.of(featured.words), weights, confidence)

    def ranker(self, draft: Draft) -> SignalRanker:
        answers, reranking = draft.content.answers, self.parts.reranking(draft.content)
        return SignalRanker(draft.bank, draft.weights, draft.confidence, answers, reranking)

    def answerer(self, draft: Draft) -> Answerer:
        prepare = self.parts.preparing(draft.lexicon)
        return Answerer(draft.content, self.ranker(draft), self.parts.featurizer, draft.bank.fingerprints, prepare)

    def files(self, draft: Draft, held_out: dict[str, float]) -> Files:
        conflicts, confusable = find_conflicts(draft.content.entries, draft.featured)
        config = replace(
            self.config,
            weights=draft.weights,
            confidence=draft.confidence,
            held_out=held_out,
            conflicts=conflicts,
            confusable=confusable,
        )
        files = self.parts.files() | {
            CONFIG: config.to_json(),
            ENTRIES: draft.content.to_json(),
            LEXICON: draft.lexicon.to_json(),
            ARRAYS: safetensors.numpy.save(draft.bank.arrays()),
        }
        return files | {TRAFFIC: self.traffic.to_bytes()} if self.traffic else files


def check_precision(precision: float) -> None:
    if not 0.5 <= precision < 1:
        raise InputError(f"--precision is {precision}; give a share from 0.5 up to, but not including, 1")


def signal_weights(traits: Traits, featured: Featured) -> dict[str, float]:
    weights = starting_weights(traits)
    if not has_heads(featured.entry_ids):  # the n-grams then speak through their centroid alone
        weights["lexical"] += 2 * weights.pop("lexical_head")
    return weights | {"lexical_traffic": weights["lexical"]}


def traits_of(featured: Featured, config: FaqConfig) -> Traits:
    lead = featured.lead_of_grams() if config.lead_of_grams is None else config.lead_of_grams
    return Traits(
        rich=richness(np.bincount(featured.entry_ids).tolist()),
        chinese=float(np.mean([any(map(is_han, words)) for words in featured.words])),
        tuned=None if featured.phrasings.vectors is None else config.tuned,
        unsuited=float(np.interp(lead, _UNSUITED_LEADS, (0, 1))),
    )


def richness(phrasings: Sequence[int]) -> float:
    """From each entry's count. It is a mean over entries, so a few large ones do not speak for the rest."""
    return float(np.mean(1 - 1 / np.sqrt(phrasings)))

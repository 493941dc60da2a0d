"""Tuning the encoder on the sheet, where torch is installed."""

import logging
from dataclasses import dataclass
from importlib.util import find_spec

import numpy as np

from samesense.encoders.hub import Pretrained
from samesense.encoders.sentence import SentenceEncoder
from samesense.faq.build import VectorCache, richness
from samesense.faq.content import Content
from samesense.faq.entry import Entry
from samesense.faq.fitting import Featured, strays
from samesense.faq.signals import unit_rows
from samesense.search.features import Featurizer
from samesense.text.courtesies import without_courtesies

_FULL_STEPS, _FEWEST_STEPS = 80, 10  # a sheet with fewer phrasings gets a step for each
_EPOCHS = 4
_POOR_STRENGTH = 0.3
_SAMPLE_PHRASINGS = 30  # of each entry, which give its starting centre and show how well the encoder suits
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Tuning:
    """The other fields are those of `FaqConfig`."""

    featurizer: Featurizer
    tuned: float = 0.0
    lead_of_grams: float | None = None


def tune(featurizer: Featurizer, model: Pretrained, content: Content, threads: int) -> Tuning:
    """A tiny sheet has too little to tune on."""
    assert isinstance(featurizer.encoder, SentenceEncoder)
    if len(content.phrasings) < _FEWEST_STEPS or len(content.entries) < 2:
        return Tuning(featurizer)
    if not (find_spec("torch") and find_spec("transformers")):
        log.info("the encoder is used as it is; with the full install it would be tuned on the sheet")
        return Tuning(featurizer)
    from samesense.training.encoder_tuning import BATCH, NO_GROUP, Schedule, tuned_files

    sample = Content([Entry(e.id, e.id, e.phrasings[:_SAMPLE_PHRASINGS]) for e in content.entries])
    vectors = VectorCache(featurizer)
    featured = Featured.of(sample, featurizer.segmenter, vectors.questions, vectors.answers)
    assert featured.phrasings.vectors is not None
    centres = unit_rows(
        np.add.reduceat(featured.phrasings.vectors, np.flatnonzero(np.diff(featured.entry_ids, prepend=-1)))
    )
    off_topic = [text for text, is_off in zip(strays(), featured.off_topic_strays(), strict=True) if is_off]

    sizes = [len(entry.phrasings) for entry in content.entries]
    unanswerable = [*off_topic, *content.declined]
    texts = [featurizer.spelled(without_courtesies(text)) for text in (*content.phrasings, *unanswerable)]
    groups = np.append(content.entry_ids, [NO_GROUP] * len(unanswerable)).astype(int)
    steps = max(min(_FULL_STEPS, sum(sizes)), _EPOCHS * sum(sizes) // BATCH)
    # With one phrasing an entry there is little to learn but the sheet's words, and much to forget.
    schedule = Schedule(steps, strength=min(1.0, _POOR_STRENGTH + 2 * richness(sizes)))
    files = tuned_files(model, featurizer.encoder, texts, groups, centres, schedule, threads)
    after = Featurizer(featurizer.segmenter, SentenceEncoder(files, threads))
    return Tuning(after, min(1.0, steps / _FULL_STEPS), round(featured.lead_of_grams(), 4))

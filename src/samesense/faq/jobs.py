"""Building an FAQ, updating it and letting it learn: each gives the files of a new one."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from os import PathLike

import numpy as np

from samesense.encoders.choice import EncoderChoice, choose_encoder, find_model
from samesense.encoders.sentence import SentenceEncoder
from samesense.errors import InputError, counted
from samesense.faq.answering import Rules
from samesense.faq.build import Builder, VectorCache, check_precision
from samesense.faq.columns import NamedColumns
from samesense.faq.config import FaqConfig
from samesense.faq.content import Checked, Content
from samesense.faq.feedback import Feedback
from samesense.faq.fitting import encoded_answers
from samesense.faq.held_out import MATCHER_WEIGHT, Outcomes, calibrated, matcher_weight
from samesense.faq.parts import TRAFFIC, Parts
from samesense.faq.ranking import MATCHER
from samesense.faq.saved import SavedFaq
from samesense.faq.traffic import Sample, Traffic
from samesense.faq.tuning import Tuning, tune
from samesense.matching.matcher import Matcher
from samesense.search.features import Features, Featurizer
from samesense.store import Files
from samesense.text.courtesies import without_courtesies
from samesense.text.packing import fingerprints
from samesense.text.segmenter import Segmenter, Words

_ENOUGH_ANSWERS = 20  # to random checked questions, for their precision to be worth printing
log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Making:
    """How a new FAQ is made."""

    encoder: EncoderChoice
    matcher: Matcher | None
    precision: float
    tune: bool
    float32: bool
    threads: int


def build(content: Content, columns: NamedColumns, making: Making) -> Files:
    check_precision(making.precision)
    encoder = choose_encoder(making.encoder, content.phrasings, threads=making.threads, float32=making.float32)
    featurizer = Featurizer(making.matcher.segmenter.plain if making.matcher else Segmenter(), encoder)
    name, tuning = None, Tuning(featurizer)
    if isinstance(encoder, SentenceEncoder):
        name = encoder.config.name
        if making.tune and isinstance(making.encoder, str | PathLike):
            model = find_model(making.encoder, content.phrasings, "--encoder")
            tuning = tune(featurizer, model, content, making.threads)
    config = FaqConfig(
        encoder=name,
        tuned=tuning.tuned,
        lead_of_grams=tuning.lead_of_grams,
        precision=making.precision,
        columns=columns,
    )
    builder = Builder(Parts(tuning.featurizer, making.matcher), VectorCache(tuning.featurizer), config)
    return _finish(builder, content)[0]


def rebuilder(
    saved: SavedFaq, files: Files, precision: float | None = None, columns: NamedColumns | None = None
) -> Builder:
    """With the FAQ's encoder, vectors and traffic. One of format 1 moves to today's rules for reading a text."""
    old = saved.parts.featurizer
    featurizer = Featurizer(old.segmenter.plain, old.encoder)
    vectors = VectorCache(featurizer, saved.known_vectors(encoded_answers(saved.content)))
    config = FaqConfig(
        encoder=saved.config.encoder,
        tuned=saved.config.tuned,
        lead_of_grams=saved.config.lead_of_grams,
        precision=saved.config.precision if precision is None else precision,
        columns=saved.config.columns if columns is None else (saved.config.columns or {}) | columns,
    )
    traffic = Traffic.from_bytes(files[TRAFFIC]) if TRAFFIC in files else None
    return Builder(Parts(featurizer, saved.parts.matcher), vectors, config, traffic)


def rebuild(builder: Builder, content: Content) -> Files:
    return _finish(builder, content)[0]


def learn(saved: SavedFaq, builder: Builder, feedback: Feedback) -> Files:
    """A later verdict on a question replaces an earlier one."""
    if not feedback.checked and not feedback.unchecked:
        raise InputError("the file holds no verdict and no question to learn from")
    checked = _with_verdicts(saved.content, feedback.checked, builder.parts.featurizer.segmenter)
    content = replace(saved.content, checked=_with_their_entries(checked, saved.content))
    if feedback.unchecked:
        builder = replace(builder, traffic=_with_log(builder, feedback))
    files, outcomes = _finish(builder, content)

    earlier = {row.question for row in saved.content.checked}
    fresh = [row for row in outcomes.rows if row.question not in earlier] if outcomes else []
    if outcomes and fresh:
        replies = saved.answerer.replies(saved.answerer.prepared([row.question for row in fresh]), Rules(top=1))
        _compare(Outcomes.of(fresh, replies, content).figures(), outcomes.among(fresh).figures())
    elif outcomes:
        _compare(saved.config.held_out, outcomes.figures())
    else:
        log.info("there are no checked questions to measure the gain on; `faq review` picks some")
    return files


def _with_verdicts(content: Content, verdicts: list[Checked], segmenter: Segmenter) -> list[Checked]:
    def key(question: str) -> Words:
        return segmenter.words(without_courtesies(question))

    in_sheet = {key(text) for entry in content.sheet for text in entry.phrasings} if verdicts else set()
    by_question = {key(row.question): row for row in content.checked}
    for row in verdicts:
        earlier = by_question.get(key(row.question))
        is_trial = earlier.is_trial if earlier else key(row.question) not in in_sheet
        by_question[key(row.question)] = replace(row, is_trial=is_trial)
    return list(by_question.values())


def _with_their_entries(checked: list[Checked], before: Content) -> list[Checked]:
    """An entry that was written in review outlives a new verdict on the question that started it."""
    written = {row.id: row.answer for row in (*before.checked, *checked) if row.answer is not None}
    orphans = written.keys() - {row.id for row in checked if row.answer is not None}
    return [replace(row, answer=written[row.id]) if row.id in orphans else row for row in checked]


def _with_log(builder: Builder, feedback: Feedback) -> Traffic | None:
    featurizer = builder.parts.featurizer
    sample = Sample.of(feedback.unchecked, featurizer.segmenter)
    if not sample.texts:
        return builder.traffic
    texts = list(map(without_courtesies, sample.texts))
    words = [featurizer.segmenter.words(text) for text in texts]
    traffic = Traffic(Features.of(words, featurizer.vectors(texts)), fingerprints(words), sample.counts)
    log.info(
        "learning from %s, for the log's %s",
        counted(len(traffic), "distinct question"),
        f"{feedback.unchecked.total():,}",
    )
    return builder.traffic.with_newer(traffic) if builder.traffic else traffic


def _finish(builder: Builder, content: Content) -> tuple[Files, Outcomes | None]:
    log.info("%s entries with %s", f"{len(content.entries):,}", counted(len(content.phrasings), "phrasing"))
    if builder.traffic:  # what has been checked is a fact now, and is held out as one
        words = builder.parts.featurizer.segmenter.words
        known = fingerprints(words(without_courtesies(row.question)) for row in content.checked)
        builder = replace(builder, traffic=builder.traffic[~np.isin(builder.traffic.fingerprints, known)])
    if builder.parts.matcher:
        builder = replace(builder, config=replace(builder.config, weights={MATCHER: MATCHER_WEIGHT}))
        builder = replace(builder, config=replace(builder.config, weights={MATCHER: matcher_weight(builder, content)}))
    draft, outcomes = calibrated(builder, builder.draft(content))
    figures = outcomes.figures() if outcomes else {}
    files = builder.files(draft, figures)
    _note_precision(draft.confidence.cutoff, builder.config.precision, figures)
    return files, outcomes


def _note_precision(cutoff: float, wanted: float, figures: Mapping[str, float]) -> None:
    if figures.get("answers", 0) < _ENOUGH_ANSWERS:
        log.info(
            "cut-off %.2f: an estimate for a precision of %g, until enough real questions have been reviewed",
            cutoff, wanted,
        )  # fmt: skip
        return
    error = 2 * (figures["precision"] * (1 - figures["precision"]) / figures["answers"]) ** 0.5
    error = max(error, 3 / figures["answers"])  # no mistake among a few proves little
    log.info(
        "cut-off %.2f: on %s held-out real questions, %.0f%% answered, precision %.2f ± %.2f",
        cutoff, f"{figures['random']:,}", 100 * figures["answered"], figures["precision"], error,
    )  # fmt: skip
    if figures["precision"] + error < wanted:
        log.warning("that is short of the precision of %g; review more, or merge entries that overlap", wanted)


def _compare(before: Mapping[str, float], after: Mapping[str, float]) -> None:
    lines = [f"on {counted(int(after['questions']), 'held-out checked question')}, {after['random']:,} of them random:"]
    lines.append(f"{'':<10}{'before':>8}{'after':>8}")
    for name in ("top1", "answered", "precision"):
        lines.append(
            f"{name:<10}" + "".join(f"{side[name]:>8.3f}" if name in side else f"{'-':>8}" for side in (before, after))
        )
    log.info("%s", "\n".join(lines))

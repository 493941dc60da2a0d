"""Which of a log's questions a person should give a verdict on."""

import logging
from dataclasses import dataclass
from typing import Literal

import numpy as np

from samesense.arrays import Bools, Floats, Ints
from samesense.errors import InputError, counted
from samesense.faq.answering import Answerer, Asked, Encode, Rules
from samesense.faq.feedback import NEW_ANSWER, PICKED, VERDICT, Feedback
from samesense.faq.replies import Suggestion
from samesense.faq.traffic import Sample
from samesense.search.collection import Collection, top_columns
from samesense.search.features import Features
from samesense.text.courtesies import without_courtesies

Reason = Literal["gap", "unsure", "random"]
_RANDOM_SHARE = 0.2
_NEIGHBOURS = 30
_SIMILAR, _SIMILAR_GRAMS = 0.6, 0.35  # for one question to stand for another, with an encoder and without
_PROBABLY_UNANSWERABLE = 0.3
_BLOCK = 512
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ToReview:
    question: str
    """As the log wrote it."""
    similar: int
    """How many of the log's questions it stands for, itself among them."""
    suggestions: list[Suggestion]
    picked: Reason
    """"gap" where the FAQ seems to lack an entry, "unsure" where a verdict teaches much, "random" to measure by."""

    def cells(self) -> list[object]:
        """A row under `HEADER`."""
        suggested = [cell for near in self.suggestions for cell in (near.id, near.question)]
        return [self.question, self.similar, *[*suggested, *[""] * 6][:6], "", "", self.picked]


HEADER = ["question", "similar", *(f"{name}_{n}" for n in (1, 2, 3) for name in ("id", "suggestion"))]
HEADER += [VERDICT, NEW_ANSWER, PICKED]


def pick_questions(
    answerer: Answerer, feedback: Feedback, count: int, skipped: list[str], encode: Encode
) -> list[ToReview]:
    """What the FAQ lacks comes first, the largest group first. `skipped` are questions that have a verdict already."""
    if count < 1:
        raise InputError(f"--count is {count}; give 1 or more")
    sample = _unchecked_sample(answerer, feedback, skipped)
    if not sample.texts:
        log.warning("the log has no question that the FAQ does not know already")
        return []
    asked = answerer.prepared(sample.texts)
    ranked = list(answerer.rankings(asked, Rules()))
    replies = [reply for block, ranking in ranked for reply in answerer.decide(block, ranking, Rules())]
    answerable = np.concatenate([ranking.answerable[:, 0] for _, ranking in ranked])
    doubt = 1 - np.array([reply.score for reply in replies])
    doubt[[text in feedback.complaints for text in sample.texts]] = 2

    rng = np.random.default_rng(len(answerer.content.checked))
    count = min(count, len(sample.texts))
    at_random = rng.choice(
        len(sample.texts), round(_RANDOM_SHARE * count), replace=False, p=sample.counts / sample.counts.sum()
    )
    content = answerer.content
    pool = _Pool(asked, answerer.prepared([*content.phrasings, *content.declined, *skipped], encode).features)
    picks = pool.most_informative(np.sqrt(sample.counts) * doubt, at_random, count)
    similar = pool.stood_for(picks, sample.counts)

    is_gap = (answerable[picks] < _PROBABLY_UNANSWERABLE).tolist()
    reasons: list[Reason] = ["gap" if lacking else "unsure" for lacking in is_gap]
    reasons[: len(at_random)] = ["random"] * len(at_random)
    log.info("picked %s of the log's %s", f"{count:,}", counted(feedback.unchecked.total(), "question"))
    order = sorted(range(count), key=lambda n: (not is_gap[n], -similar[n]))
    return [ToReview(sample.texts[picks[n]], similar[n], replies[picks[n]].suggestions, reasons[n]) for n in order]


def _unchecked_sample(answerer: Answerer, feedback: Feedback, skipped: list[str]) -> Sample:
    segmenter, content = answerer.featurizer.segmenter.plain, answerer.content
    sample = Sample.of(feedback.unchecked, segmenter)
    known = {segmenter.words(without_courtesies(text)) for text in (*content.phrasings, *content.declined, *skipped)}
    is_new = np.array([segmenter.words(without_courtesies(text)) not in known for text in sample.texts], bool)
    return Sample([text for text, new in zip(sample.texts, is_new, strict=True) if new], sample.counts[is_new])


class _Pool:
    """The sample's questions, each with its neighbours and with how near it is to one that has been checked."""

    def __init__(self, asked: Asked, known: Features) -> None:
        self._collection = Collection.of(asked.features)
        blocks = [
            self._similarities(asked.features[start : start + _BLOCK]) for start in range(0, len(asked.texts), _BLOCK)
        ]
        self.neighbours = np.vstack([top_columns(block, _NEIGHBOURS + 1) for block in blocks])
        self.closeness = np.take_along_axis(np.vstack(blocks), self.neighbours, axis=1)
        self._features = asked.features
        self.covered = np.zeros(len(asked.texts), np.float32)
        for start in range(0, len(known), _BLOCK):
            self.covered = np.maximum(self.covered, self._similarities(known[start : start + _BLOCK]).max(axis=0))

    def _similarities(self, features: Features) -> Floats:
        """`[texts, sample]`"""
        if features.vectors is not None and self._collection.vectors is not None:
            return features.vectors @ self._collection.vectors.T
        return self._collection.lexical(self._collection.weighting.apply(features.counts))

    def most_informative(self, importance: Floats, first: Ints, count: int) -> list[int]:
        """After `first`, one at a time: the question that would cover its neighbours most beyond what is covered."""
        picks: list[int] = []
        is_open: Bools = np.ones(len(importance), bool)
        while len(picks) < count:
            if len(picks) < len(first):
                pick = int(first[len(picks)])
            else:
                uncovered = (self.closeness - self.covered[self.neighbours]).clip(min=0)
                pick = int(np.where(is_open, np.vecdot(uncovered, importance[self.neighbours]), -1).argmax())
            picks.append(pick)
            is_open[pick] = False
            self.covered = np.maximum(self.covered, self._similarities(self._features[pick : pick + 1])[0])
        return picks

    def stood_for(self, picks: list[int], counts: Floats) -> list[int]:
        """Each question counts for the pick that is nearest to it, if any is near."""
        similarities = self._similarities(self._features[np.array(picks)])
        similarities[np.arange(len(picks)), picks] = np.inf
        is_near = similarities.max(axis=0) >= (_SIMILAR_GRAMS if self._collection.vectors is None else _SIMILAR)
        totals = np.bincount(similarities.argmax(axis=0), counts * is_near, len(picks))
        return [max(1, round(total)) for total in totals.tolist()]

"""What an FAQ does on questions that it has not learned: the figures, and all that is fitted on them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from samesense.arrays import Bools, Floats
from samesense.data.sampling import random_places
from samesense.faq.answering import Answerer, Asked, Rules
from samesense.faq.build import Builder, Draft
from samesense.faq.calibration import Trials, fit_confidence, fit_matcher_weight
from samesense.faq.confidence import Evidence
from samesense.faq.content import Checked, Content
from samesense.faq.ranking import MATCHER, Ranking
from samesense.faq.replies import Reply
from samesense.faq.signals import fuse
from samesense.search.features import Features

MATCHER_WEIGHT = 8.0
"""About half that of the other signals together."""
_FOLDS = 5
_MOST_MATCHER_TRIALS = 500
_MOST_DRAWS = 20_000


@dataclass(frozen=True)
class Outcomes:
    """For checked questions."""

    rows: list[Checked]
    is_first: Bools
    """Whether the right entry is the best one."""
    is_answered: Bools

    @classmethod
    def of(cls, rows: Sequence[Checked], replies: Sequence[Reply], content: Content) -> "Outcomes":
        answers = content.answers_by_id
        is_first = [
            row.id in answers and any(answers.get(best.id) == answers[row.id] for best in reply.suggestions[:1])
            for row, reply in zip(rows, replies, strict=True)
        ]
        return cls(
            list(rows), np.array(is_first, bool), np.array([reply.answer is not None for reply in replies], bool)
        )

    def among(self, wanted: Sequence[Checked]) -> "Outcomes":
        chosen = set(wanted)
        kept = [at for at, row in enumerate(self.rows) if row in chosen]
        return Outcomes([self.rows[at] for at in kept], self.is_first[kept], self.is_answered[kept])

    def figures(self) -> dict[str, float]:
        """The precision and the share answered are of the random questions alone: the others were picked as hard."""
        is_answerable = np.array([row.id is not None for row in self.rows], bool)
        is_random = np.array([row.is_random for row in self.rows], bool)
        shares = {
            "top1": self.is_first[is_answerable],
            "answered": self.is_answered[is_random],
            "precision": self.is_first[is_random & self.is_answered],
        }
        counts = {"questions": len(self.rows), "random": int(is_random.sum()), "answers": len(shares["precision"])}
        return counts | {name: round(float(hits.mean()), 4) for name, hits in shares.items() if len(hits)}


@dataclass(frozen=True)
class _Fold:
    rows: list[Checked]
    draft: Draft
    asked: Asked
    trials: Trials


def calibrated(builder: Builder, draft: Draft) -> tuple[Draft, Outcomes | None]:
    """The draft with its confidence fitted on its checked questions, and how each fared while it was held out."""
    rows = _trial_rows(draft.content)
    if not rows:
        return draft, None
    turns = np.random.default_rng(0).permutation(len(rows)) % _FOLDS
    folds = [
        _fold(builder, draft.content, [rows[at] for at in np.flatnonzero(turns == turn)]) for turn in np.unique(turns)
    ]
    traffic = _traffic_evidence(builder, draft, folds)

    def fitted_on(parts: Sequence[_Fold]) -> Draft:
        if not parts:
            return draft
        trials = _joined([part.trials for part in parts])
        return replace(draft, confidence=fit_confidence(draft.confidence, trials, traffic, builder.config.precision))

    replies = []
    for fold in folds:
        confidence = fitted_on([other for other in folds if other is not fold]).confidence
        replies += builder.answerer(replace(fold.draft, confidence=confidence)).replies(fold.asked, Rules(top=1))
    return fitted_on(folds), Outcomes.of([row for fold in folds for row in fold.rows], replies, draft.content)


def _trial_rows(content: Content) -> list[Checked]:
    """Each entry keeps a phrasing that is never held out."""
    rows = [row for row in content.checked if row.is_trial and row.answer is None]
    tried = {row.question for row in rows}
    kept = {entry.phrasings[0] for entry in content.entries if tried.issuperset(entry.phrasings)}
    return [row for row in rows if row.question not in kept]


def _fold(builder: Builder, content: Content, rows: list[Checked]) -> _Fold:
    held = {row.question for row in rows}
    # A sheet that was exported holds the checked questions too.
    sheet = [replace(e, phrasings=[text for text in e.phrasings if text not in held]) for e in content.sheet]
    checked = [row for row in content.checked if row.question not in held]
    draft = builder.draft(Content(sheet, content.unanswerable, checked))
    answerer = builder.answerer(draft)
    asked = answerer.prepared([row.question for row in rows], builder.vectors.questions)
    rankings = [ranking for _, ranking in answerer.rankings(asked, Rules())]
    numbers = draft.content.answers_by_id
    wanted = np.array([-1 if row.id is None else numbers[row.id] for row in rows])
    best = answerer.answers[np.concatenate([ranking.entries[:, 0] for ranking in rankings])]
    return _Fold(rows, draft, asked, Trials(best_evidence(rankings), wanted >= 0, best == wanted))


def best_evidence(rankings: Sequence[Ranking]) -> dict[str, Floats]:
    return {name: np.concatenate([part.evidence[name][:, 0] for part in rankings]) for name in rankings[0].evidence}


def _joined(parts: Sequence[Trials]) -> Trials:
    return Trials(
        _joined_evidence([part.evidence for part in parts]),
        np.concatenate([part.is_answerable for part in parts]),
        np.concatenate([part.is_right for part in parts]),
    )


def _joined_evidence(parts: Sequence[Evidence]) -> Evidence:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _traffic_evidence(builder: Builder, draft: Draft, folds: Sequence[_Fold]) -> Evidence:
    """Of the unchecked sample and the random checked questions; failing both, of all that were checked."""
    parts = [fold.trials[np.array([row.is_random for row in fold.rows])].evidence for fold in folds]
    traffic = builder.traffic
    if traffic:
        # The sample has no texts, so a matcher has no say here.
        answerer = builder.answerer(replace(draft, weights=draft.weights | {MATCHER: 0.0}))
        evidence = best_evidence(_rankings_of_features(answerer, traffic.features))
        draws = min(_MOST_DRAWS, round(traffic.counts.sum()))
        drawn = traffic.counts.cumsum().searchsorted((np.arange(draws) + 0.5) * traffic.counts.sum() / draws)
        parts.append({name: values[drawn] for name, values in evidence.items()})
    joined = _joined_evidence(parts)
    return joined if len(joined["lead"]) else _joined([fold.trials for fold in folds]).evidence


def _rankings_of_features(answerer: Answerer, features: Features) -> list[Ranking]:
    blank = [""] * len(features)
    return [ranking for _, ranking in answerer.rankings(Asked(blank, blank, [()] * len(blank), features), Rules())]


def matcher_weight(builder: Builder, content: Content) -> float:
    """Fitted on phrasings that are held out of entries which have several."""
    entry_ids = content.entry_ids
    rng = np.random.default_rng(0)
    spare = rng.permutation(np.flatnonzero(random_places(entry_ids, rng) % _FOLDS == 1))[:_MOST_MATCHER_TRIALS]
    if not len(spare):
        return MATCHER_WEIGHT
    held = {(entry_ids[at], content.phrasings[at]) for at in spare.tolist()}
    kept = [
        replace(entry, phrasings=[text for text in entry.phrasings if (at, text) not in held])
        for at, entry in enumerate(content.entries)
    ]
    draft = builder.draft(Content(kept))
    answerer = builder.answerer(draft)
    asked = answerer.prepared([content.phrasings[at] for at in spare.tolist()], builder.vectors.questions)
    shortlist = builder.ranker(draft).shortlist(asked.texts, asked.features, 1, None)
    is_right = answerer.answers[shortlist.entries] == answerer.answers[entry_ids[spare], None]
    others = fuse(shortlist.signals, draft.weights | {MATCHER: 0.0})
    return fit_matcher_weight(others, shortlist.signals[MATCHER], is_right, MATCHER_WEIGHT)

"""An FAQ's replies to questions whose right entry is known."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from samesense.errors import InputError, counted, listing
from samesense.faq.answering import Answerer, Rules
from samesense.faq.feedback import entry_names
from samesense.faq.replies import Reply
from samesense.faq.sheet import read_questions
from samesense.matching.metrics import Metrics
from samesense.tables.table import ReadOptions, Table
from samesense.text.courtesies import without_courtesies

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Result:
    row: int
    question: str
    expected: str | None
    """The right entry's id."""
    reply: Reply
    place: int | None
    """Of the right entry among the three suggestions, from 0."""
    is_known: bool
    """Whether the FAQ holds this very question, which flatters the figures."""

    @property
    def nearest(self) -> str:
        return self.reply.suggestions[0].id if self.reply.suggestions else ""

    @property
    def outcome(self) -> str:
        if self.reply.answer is None:
            return "rightly declined" if self.expected is None else "missed"
        if self.expected is None:
            return "should be declined"
        return "right" if self.place == 0 else "wrong"

    @property
    def is_mistake(self) -> bool:
        return self.outcome not in ("right", "rightly declined")


@dataclass(frozen=True)
class FaqEvaluation:
    name: str
    results: list[Result]

    @cached_property
    def metrics(self) -> Metrics:
        from sklearn.metrics import roc_auc_score

        results = self.results
        is_answerable = [result.expected is not None for result in results]
        places = [result.place for result in results if result.expected is not None]
        answered = [result.outcome == "right" for result in results if result.reply.answer is not None]
        has_both = 0 < len(places) < len(results)
        scores = [result.reply.score for result in results]
        return {
            "rows": len(results),
            "top1": _mean([place == 0 for place in places]),
            "top3": _mean([place is not None for place in places]),
            "answered": len(answered) / len(results),
            "precision": _mean(answered),
            "no_answer_auc": float(roc_auc_score(is_answerable, scores)) if has_both else None,
        }

    @property
    def right_and_wrong(self) -> tuple[int, int]:
        """How many answers were right, and how many were not."""
        outcomes = Counter(result.outcome for result in self.results)
        return outcomes["right"], outcomes["wrong"] + outcomes["should be declined"]

    def confusions(self) -> list[tuple[str, str, int]]:
        """The right entry, the one that came first in its place, and how often; the commonest first."""
        wrong = (
            result for result in self.results if result.expected is not None and result.place != 0 and result.nearest
        )
        return [(str(a), b, n) for (a, b), n in Counter((r.expected, r.nearest) for r in wrong).most_common()]

    def precision_curve(self) -> list[tuple[float, float, float]]:
        """For each cut-off, falling: itself, the share of questions answered, and the precision."""
        open_results = (r for r in self.results if r.reply.suggestions and not r.reply.suggestions[0].differs)
        falling = sorted(open_results, key=lambda result: -result.reply.score)
        right = np.cumsum([result.place == 0 for result in falling]).tolist()
        points = {r.reply.score: (n / len(self.results), right[n - 1] / n) for n, r in enumerate(falling, 1)}
        return [(cutoff, *point) for cutoff, point in points.items()]

    def rows(self) -> Iterator[Sequence[object]]:
        """A header, then every question with its outcome."""
        yield "row", "question", "expected", "outcome", "id", "nearest", "score", "in_sheet"
        for r in self.results:
            yield r.row, r.question, r.expected, r.outcome, r.reply.id, r.nearest, round(r.reply.score, 6), r.is_known


def evaluate(answerer: Answerer, table: Table, options: ReadOptions, names: Mapping[str, str | None]) -> FaqEvaluation:
    """`names` are what the file may call an entry. A question whose entry this FAQ lacks should get no answer."""
    content, words = answerer.content, answerer.featurizer.segmenter.plain.words
    questions = read_questions(table, options, names)
    replies = answerer.replies(answerer.prepared([question.text for question in questions]), Rules())
    answers = content.answers_by_id
    known = {words(without_courtesies(text)) for text in (*content.phrasings, *content.declined)}
    results = []
    for question, reply in zip(questions, replies, strict=True):
        expected = names[question.entry] if names[question.entry] in answers else None
        places = (at for at, near in enumerate(reply.suggestions) if expected and answers[near.id] == answers[expected])
        is_known = words(without_courtesies(question.text)) in known
        results.append(Result(question.row, question.text, expected, reply, next(places, None), is_known))
    held = [result.row for result in results if result.is_known]
    if held:
        rows = f"{'row' if len(held) == 1 else 'rows'} {listing(held)}"
        log.warning(
            "%s: the FAQ already holds %s, which flatters the figures: %s",
            table.name,
            counted(len(held), "question"),
            rows,
        )
    return FaqEvaluation(table.name, results)


def refuse_worse(before: Answerer, after: Answerer, table: Table) -> None:
    """Worse is a smaller number of right answers less wrong ones."""
    names = entry_names(before.content.entries) | entry_names(after.content.entries)
    old, new = (evaluate(answerer, table, {}, names) for answerer in (before, after))
    (old_right, old_wrong), (new_right, new_wrong) = old.right_and_wrong, new.right_and_wrong
    figures = f"{new_right:,} right and {new_wrong:,} wrong answers, against {old_right:,} and {old_wrong:,} before"
    if new_right - new_wrong < old_right - old_wrong:
        worse = [
            a.row
            for a, b in zip(new.results, old.results, strict=True)
            if a.outcome != b.outcome != "wrong" and a.outcome != "right"
        ]
        raise InputError(
            f"{table.name}: the update gives {figures} (rows {listing(worse)}); mend the sheet, or leave out --check"
        )
    log.info("%s: %s", table.name, figures)


def _mean(hits: Sequence[bool]) -> float | None:
    return sum(hits) / len(hits) if hits else None

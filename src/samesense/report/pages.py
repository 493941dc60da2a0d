"""The reports on matchers."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from samesense.arrays import Floats, Ints
from samesense.matching.matcher import Evaluation, Matcher
from samesense.report import figures
from samesense.report.html import Section, figures_section, page
from samesense.tasks import CLASSIFY, GRADE, PARAPHRASE, RANK, TASKS

if TYPE_CHECKING:
    from samesense.comparison.results import Comparison

_MISTAKES, _MOST_CLASSES = 50, 30
_UNSCORED = 1e-9  # the confidence of a mistake that a blank text or a tie caused


def comparison_page(comparison: "Comparison") -> bytes:
    metric = TASKS[comparison.task].headline
    figure = figures.quality_and_speed(comparison.results, metric)
    note = "Means over the seeds, with their standard deviation, on the test file."
    sections = [
        Section("Results", note, rows=comparison.table(), wide=True),
        Section("Quality against speed", "Up and to the right is better.", figure, wide=True),
    ]
    return page("Nets compared", sections)


def evaluation_page(matcher: Matcher, evaluation: Evaluation, notes: Sequence[str] = ()) -> bytes:
    parts = {PARAPHRASE: _yes_no, CLASSIFY: _classes, GRADE: _grades, RANK: _ranking}[matcher.kind]
    title = f"{matcher.saved.net} on {Path(evaluation.examples.name).name}"
    return page(title, [figures_section(evaluation.metrics), *parts(matcher, evaluation)], notes)


def _curves(evaluation: Evaluation, threshold: float | None) -> list[Section]:
    targets, scores = evaluation.pairs.targets, evaluation.scores
    reliability = figures.calibration(targets, scores, "score", "share of matches")
    sections = [Section("Calibration", "On the dashed line, a score is the chance of a match.", reliability)]
    if targets.any():
        curve = figures.precision_recall(targets, scores, threshold)
        sections.insert(0, Section("Precision and recall", "What each threshold would give.", curve))
    return sections


def _yes_no(matcher: Matcher, evaluation: Evaluation) -> list[Section]:
    targets, scores = evaluation.pairs.targets.astype(int), evaluation.scores
    predicted = (scores >= matcher.threshold).astype(int)
    doubts = np.abs(scores - targets) * (predicted != targets)
    mistakes = _mistakes(evaluation, doubts, label=np.take(matcher.labels, targets), score=scores.round(3))
    return [*_curves(evaluation, matcher.threshold), _confusion(matcher.labels, targets, predicted), mistakes]


def _classes(matcher: Matcher, evaluation: Evaluation) -> list[Section]:
    targets, scores, names = evaluation.pairs.targets.astype(int), evaluation.scores, np.array(matcher.labels, object)
    predicted, top = scores.argmax(1), scores.max(1)
    curve = figures.precision_recall(np.eye(len(names), dtype=bool)[targets].ravel() * 1.0, scores.ravel(), None)
    reliability = figures.calibration((predicted == targets) * 1.0, top, "probability of the prediction", "share right")
    return [
        Section("Precision and recall", "Over all classes together.", curve),
        Section("Calibration", "On the dashed line, a probability is the chance of being right.", reliability),
        _confusion(matcher.labels, targets[top > 0], predicted[top > 0]),
        _mistakes(
            evaluation,
            np.where(top > 0, top * (predicted != targets), _UNSCORED),
            label=names[targets],
            prediction=np.where(top > 0, names[predicted], ""),
            score=top.round(3),
        ),
    ]


def _grades(matcher: Matcher, evaluation: Evaluation) -> list[Section]:
    grades, scores = evaluation.pairs.targets, evaluation.scores
    shares = matcher.normalized(grades).clip(0, 1), matcher.normalized(scores)
    reliability = figures.calibration(*shares, "score, as a share of the scale", "mean grade")
    fifths = [np.minimum(share * 5, 4).astype(int) for share in shares]
    return [
        Section("Calibration", "On the dashed line, a score is the mean grade of the pairs that get it.", reliability),
        _confusion(["lowest fifth", "second", "middle", "fourth", "highest fifth"], fifths[0], fifths[1]),
        _mistakes(evaluation, np.abs(scores - grades), grade=grades, score=scores.round(2)),
    ]


def _ranking(matcher: Matcher, evaluation: Evaluation) -> list[Section]:
    """A mistake is a wrong candidate that scores at least as high as its query's best match."""
    pairs, scores = evaluation.pairs, evaluation.scores
    best, top = np.full((2, len(evaluation.words)), -np.inf)
    np.maximum.at(best, pairs.left[pairs.targets == 1], scores[pairs.targets == 1])
    np.maximum.at(top, pairs.left, scores)
    rival, answerable = best[pairs.left], np.isfinite(best[pairs.left])
    first = (scores == top[pairs.left]).astype(int)
    confusion = _confusion(["no", "yes"], pairs.targets.astype(int)[answerable], first[answerable], "ranked first")
    doubts = np.where(answerable & (pairs.targets == 0), scores - rival + _UNSCORED, 0)
    mistakes = _mistakes(evaluation, doubts, score=scores.round(3), **{"best match's score": rival.round(3)})
    return [*_curves(evaluation, None), confusion, mistakes]


def _confusion(names: Sequence[object], targets: Ints, predicted: Ints, columns: str = "prediction") -> Section:
    counts = np.bincount(targets * len(names) + predicted, minlength=len(names) ** 2).reshape(len(names), -1)
    errors = counts.sum(0) + counts.sum(1) - 2 * counts.diagonal()
    kept = np.sort((-errors).argsort(kind="stable")[:_MOST_CLASSES])
    rows = [[names[row], *(f"{count:,}" for count in counts[row, kept])] for row in kept]
    shades = [[0.0, *(counts[row, kept] / max(1, counts[row].sum())).round(2)] for row in kept]
    header = [f"label ↓ {columns} →", *(names[at] for at in kept)]
    note = f"The {_MOST_CLASSES} classes with most mistakes." if len(kept) < len(names) else ""
    return Section("Confusion matrix", note, rows=[header, *rows], shades=shades, wide=len(names) > 3)


def _mistakes(evaluation: Evaluation, doubts: Floats, **columns: NDArray[Any]) -> Section:
    worst = (-doubts).argsort(kind="stable")[: min(_MISTAKES, np.count_nonzero(doubts > 0))]
    examples, pairs = evaluation.examples, evaluation.pairs[worst]
    table: dict[str, Iterable[object]]
    if examples.shape == "labelled pairs" and len(doubts) == len(examples.numbers):
        left, right = ([examples.texts[at + first] for at in worst] for first in (0, len(doubts)))
        table = {"row": examples.numbers[worst], "left": left, "right": right}
    else:  # the pairs were drawn, so each text has a row of its own
        first_rows = examples.numbers[np.unique(evaluation.ids, return_index=True)[1] % len(examples.numbers)]
        left, right = evaluation.spelled(pairs)
        table = {"left row": first_rows[pairs.left], "left": left, "right row": first_rows[pairs.right], "right": right}
    table |= {name: column[worst] for name, column in columns.items()}
    note = "Read these first: many are wrong labels, not wrong scores." if len(worst) else "There are none."
    rows = [list(table), *zip(*table.values(), strict=True)]
    return Section("Most confident mistakes", note, rows=rows, wide=True, stacks=True)

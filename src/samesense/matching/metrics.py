"""Scores and targets to a task's metrics."""

from collections.abc import Sequence

import numpy as np

from samesense.arrays import Floats, Ints
from samesense.data.pairs import Pairs
from samesense.errors import InputError
from samesense.tasks import Task
from samesense.text.packing import fingerprints
from samesense.text.segmenter import Words

Metrics = dict[str, float | None]
"""None stands for a metric that the data leaves undefined, such as AUC over one class."""
_CALIBRATION_BINS = 10


def shown(value: float | None) -> str:
    return "undefined" if value is None else f"{value:,}" if isinstance(value, int) else f"{value:.4f}"


def calibration_bins(scores: Floats) -> Ints:
    return (scores * _CALIBRATION_BINS).astype(int).clip(0, _CALIBRATION_BINS - 1)


def tie_breakers(texts: Sequence[Words], candidates: Ints) -> Ints:
    """An order for candidates with equal scores that owes nothing to their rows."""
    return fingerprints(texts[at] for at in candidates.tolist())


def measure(task: Task, pairs: Pairs, scores: Floats, threshold: float, texts: Sequence[Words]) -> Metrics:
    if task.ranks:
        return _ranking(pairs, scores, tie_breakers(texts, pairs.right))
    if task.is_equivalence:
        return _yes_no(pairs.targets, scores, threshold)
    return _classes(pairs.targets, scores) if task.has_classes else _grades(pairs.targets, scores)


def _yes_no(targets: Floats, scores: Floats, threshold: float) -> Metrics:
    from sklearn import metrics

    predicted = scores >= threshold
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        targets == 1, predicted, average="binary", zero_division=0
    )
    return {
        "accuracy": float(np.mean(predicted == targets)),
        "precision": float(precision),
        "recall": float(recall),
        "f1": float(f1),
        "auc": float(metrics.roc_auc_score(targets, scores)) if np.ptp(targets) else None,
        "ece": float(np.abs(np.bincount(calibration_bins(scores), scores - targets)).sum() / len(scores)),
    }


def _classes(targets: Floats, scores: Floats) -> Metrics:
    from sklearn import metrics

    predicted = np.where(scores.any(axis=1), scores.argmax(axis=1), -1)  # a blank text has no class
    present = np.union1d(targets, predicted[predicted >= 0])
    return {
        "accuracy": float(np.mean(predicted == targets)),
        "macro_f1": float(metrics.f1_score(targets, predicted, labels=present, average="macro", zero_division=0)),
    }


def _grades(targets: Floats, scores: Floats) -> Metrics:
    from scipy import stats

    if not np.ptp(targets) or not np.ptp(scores):
        return {"spearman": None, "pearson": None}
    return {
        "spearman": float(stats.spearmanr(targets, scores)[0]),
        "pearson": float(stats.pearsonr(targets, scores)[0]),
    }


def _ranking(pairs: Pairs, scores: Floats, ties: Ints) -> Metrics:
    """Means over the queries that have a match. Between copies of one candidate, the wrong one goes first."""
    order = np.lexsort((pairs.targets, ties, -scores, pairs.left))
    order = order[np.isin(pairs.left[order], pairs.left[pairs.targets == 1])]
    if not len(order):
        raise InputError("no query has a matching candidate, so there is no ranking to judge; check the labels")
    right = pairs.targets[order]
    _, first, query = np.unique(pairs.left[order], return_index=True, return_inverse=True)
    rank = np.arange(len(order)) - first[query] + 1
    found = right.cumsum()
    found -= (found - right)[first][query]  # matches so far within the query
    matches = np.bincount(query, right)
    discounts = 1 / np.log2(np.arange(2, 12))
    gains = right * (rank <= 10) / np.log2(rank + 1)
    return {
        "queries": len(first),
        "p_at_1": float(right[first].mean()),
        "map": float(np.mean(np.bincount(query, right * found / rank) / matches)),
        "mrr": float(np.sum(right * (found == 1) / rank) / len(first)),
        "ndcg_at_10": float(
            np.mean(np.bincount(query, gains) / discounts.cumsum()[np.minimum(matches, 10).astype(int) - 1])
        ),
    }

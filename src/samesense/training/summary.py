"""The closing table: the model beside its baselines on the same dev data."""

import logging
import time
from collections.abc import Collection, Mapping

import numpy as np

from samesense.log import show_notes
from samesense.matching.matcher import Matcher
from samesense.matching.metrics import Metrics, measure
from samesense.nets.catalogue import BASELINE
from samesense.training.dataset import Dataset

_MOST_TIMED, _TIMED_SECONDS = 1024, 0.15


def trivial_metrics(data: Dataset) -> Metrics:
    """For a model that gives every pair the same score; a ranking's ties then fall at random."""
    task, targets = data.labels.kind, getattr(data.train, "targets", data.dev.targets)
    constant = np.bincount(targets.astype(int)) / len(targets) if task.has_classes else targets.mean()
    scores = np.broadcast_to(constant, (len(data.dev), *np.shape(constant)))
    metrics = measure(task, data.dev, scores, 0.5, data.words)
    return metrics | {"spearman": 0.0, "pearson": 0.0} if task.has_grades else metrics


def scoring_speed(matcher: Matcher, data: Dataset) -> float:
    """Pairs a second, from strings, on ever more of the dev pairs until that has taken long enough to tell."""
    dev = data.dev[np.random.default_rng(0).permutation(len(data.dev))[:_MOST_TIMED]]
    left, right = ([data.segmenter.joined(data.words[at]) for at in side] for side in (dev.left, dev.right))
    count = 1  # the first call loads the model
    with show_notes(logging.ERROR):
        while True:
            started = time.perf_counter()
            matcher.score_texts(left[:count], right[:count])
            seconds = time.perf_counter() - started
            if count >= len(dev) or (count > 1 and seconds > _TIMED_SECONDS):
                return min(count, len(dev)) / seconds
            count *= 16 if count == 1 else 4


def summarise(
    model: str,
    data: Dataset,
    figures: Mapping[str, Metrics],
    speeds: Mapping[str, float] | None = None,
    own: Collection[str] = (),
) -> str:
    """The rows that are neither the `model` nor among its `own` parts are its baselines."""
    task = data.labels.kind
    names = [name for name in task.metrics if name != "queries"]
    rows = [[f"on {len(data.dev):,} dev pairs", *names, *(["pairs/s"] if speeds else [])]]
    for title, metrics in figures.items():
        cells = ["-" if metrics[name] is None else f"{metrics[name]:.3f}" for name in names]
        rows.append([title, *cells, *([f"{speeds[title]:,.0f}"] if speeds and title in speeds else [])])
    width = max(len(row[0]) for row in rows)
    lines = [title.ljust(width) + "".join(f"{cell:>11}" for cell in cells) for title, *cells in rows]
    values = {title: metrics[task.watched] or 0.0 for title, metrics in figures.items()}
    baselines = {title: values[title] for title in values if title != model and (title == BASELINE or title not in own)}
    return "\n".join([*lines, _verdict(model, values[model], baselines, task.watched)])


def _verdict(model: str, value: float, baselines: Mapping[str, float], metric: str) -> str:
    rival = max(baselines, key=baselines.__getitem__)
    lead = value - baselines[rival]
    if lead >= 0.005:
        return f"{model} beats the best baseline ({rival}) by {lead:.3f} in {metric}."
    advice = f"--net {BASELINE} is faster" if rival == BASELINE else "it needs more or cleaner data"
    return f"{model} does not beat the best baseline ({rival}): {lead:+.3f} in {metric}; {advice}."

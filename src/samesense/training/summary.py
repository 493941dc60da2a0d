"""The closing table: the model beside its baselines on the same dev data."""

from collections.abc import Mapping

import numpy as np

from samesense.matching.metrics import Metrics, measure
from samesense.nets.catalogue import BASELINE
from samesense.tasks import Task
from samesense.training.dataset import Dataset


def trivial_metrics(data: Dataset) -> Metrics:
    """For a model that gives every pair the same score; a ranking's ties then fall at random."""
    task, targets = data.labels.kind, getattr(data.train, "targets", data.dev.targets)
    constant = np.bincount(targets.astype(int)) / len(targets) if task.has_classes else targets.mean()
    scores = np.broadcast_to(constant, (len(data.dev), *np.shape(constant)))
    metrics = measure(task, data.dev, scores, 0.5, data.words)
    return metrics | {"spearman": 0.0, "pearson": 0.0} if task.has_grades else metrics


def summarise(net: str, task: Task, figures: Mapping[str, Metrics], pairs: int) -> str:
    names = [name for name in task.metrics if name != "queries"]
    title = f"on {pairs:,} dev pairs"
    width = max(map(len, [title, *figures]))
    lines = [title.ljust(width) + "".join(f"{name:>11}" for name in names)]
    for model, metrics in figures.items():
        cells = ("-" if (value := metrics[name]) is None else f"{value:.3f}" for name in names)
        lines.append(model.ljust(width) + "".join(f"{cell:>11}" for cell in cells))
    return "\n".join([*lines, _verdict(net, task.watched, figures)])


def _verdict(net: str, metric: str, figures: Mapping[str, Metrics]) -> str:
    values = {model: metrics[metric] or 0.0 for model, metrics in figures.items()}
    rival = max((model for model in values if model != net), key=values.__getitem__)
    lead = values[net] - values[rival]
    if lead >= 0.005:
        return f"{net} beats the best baseline ({rival}) by {lead:.3f} in {metric}."
    advice = f"--net {BASELINE} is faster" if rival == BASELINE else "it needs more or cleaner data"
    return f"{net} does not beat the best baseline ({rival}): {lead:+.3f} in {metric}; {advice}."

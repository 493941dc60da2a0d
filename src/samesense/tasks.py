"""The four tasks: one table, and how a net's outputs become a task's scores."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from samesense.arrays import Floats
from samesense.errors import InputError, listing, quote


@dataclass(frozen=True, kw_only=True)
class Task:
    name: str
    loss: Literal["binary", "softmax", "hinge"]
    symmetric: bool
    metrics: tuple[str, ...]
    watched: str
    """The dev metric that stops training."""

    @property
    def headline(self) -> str:
        """The metric that is usually quoted."""
        return "map" if self.name == "rank" else self.metrics[0]


TASKS = {
    task.name: task
    for task in (
        Task(
            name="paraphrase",
            loss="binary",
            symmetric=True,
            metrics=("accuracy", "precision", "recall", "f1", "auc", "ece"),
            watched="auc",
        ),
        Task(name="classify", loss="softmax", symmetric=False, metrics=("accuracy", "macro_f1"), watched="accuracy"),
        Task(name="grade", loss="binary", symmetric=True, metrics=("spearman", "pearson"), watched="spearman"),
        Task(
            name="rank",
            loss="hinge",
            symmetric=False,
            metrics=("queries", "p_at_1", "map", "mrr", "ndcg_at_10"),
            watched="map",
        ),
    )
}


def find_task(name: str) -> Task:
    if name not in TASKS:
        raise InputError(f"there is no task {quote(name)}; choose among {listing(TASKS)}")
    return TASKS[name]


@dataclass(frozen=True)
class Calibration:
    """Numbers fitted on dev data. The default leaves a net's outputs as they are."""

    slope: float = 1.0
    offset: float = 0.0
    threshold: float = 0.5

    def apply(self, outputs: Floats) -> Floats:
        """From `[N, 1]` outputs, `[N]` values between 0 and 1; from `[N, classes]`, a probability for each class."""
        logits = outputs.astype(np.float64) * self.slope + self.offset
        found: Floats
        if logits.shape[1] == 1:
            found = np.exp(-np.logaddexp(0.0, -logits[:, 0]))
        else:
            found = np.exp(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True))
        return found

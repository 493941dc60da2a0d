"""The four tasks: one table, and how a net's outputs become a task's scores."""

from dataclasses import dataclass

import numpy as np

from samesense.arrays import Floats
from samesense.errors import InputError, listing, quote


@dataclass(frozen=True, kw_only=True)
class Task:
    name: str
    symmetric: bool = False
    """Whether the order of the two texts makes no difference."""
    is_equivalence: bool = False
    """Whether a match means "the same": equal texts match, matches chain into groups, and a threshold decides."""
    has_classes: bool = False
    """Whether a pair gets a probability for each class, not one score."""
    has_grades: bool = False
    """Whether labels and scores are numbers on the user's scale."""
    ranks: bool = False
    """Whether what counts is the order of a query's candidates."""
    metrics: tuple[str, ...]
    watched: str
    """The dev metric that stops training."""
    headline: str
    """The metric that is usually quoted."""
    trivial_model: str
    """What to call a model that gives every pair the same score."""

    @property
    def predicts_labels(self) -> bool:
        return self.is_equivalence or self.has_classes


PARAPHRASE = Task(
    name="paraphrase",
    symmetric=True,
    is_equivalence=True,
    metrics=("accuracy", "precision", "recall", "f1", "auc", "ece"),
    watched="auc",
    headline="accuracy",
    trivial_model="commonest label",
)
CLASSIFY = Task(
    name="classify",
    has_classes=True,
    metrics=("accuracy", "macro_f1"),
    watched="accuracy",
    headline="accuracy",
    trivial_model="commonest label",
)
GRADE = Task(
    name="grade",
    symmetric=True,
    has_grades=True,
    metrics=("spearman", "pearson"),
    watched="spearman",
    headline="spearman",
    trivial_model="mean grade",
)
RANK = Task(
    name="rank",
    ranks=True,
    metrics=("queries", "p_at_1", "map", "mrr", "ndcg_at_10"),
    watched="map",
    headline="map",
    trivial_model="chance",
)
TASKS = {task.name: task for task in (PARAPHRASE, CLASSIFY, GRADE, RANK)}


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

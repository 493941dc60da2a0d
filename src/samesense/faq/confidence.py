"""The chance that an entry is right: that the FAQ has an answer at all, times that this entry is the one.

The two are kept apart so that a clear lead over the next entry cannot make up for being far from all of them.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from samesense.arrays import Floats

Evidence = Mapping[str, Floats]
"""Named features, all of one shape."""
_LARGEST_LEAD = 8.0


def sigmoid(logits: Floats) -> Floats:
    chances: Floats = 1 / (1 + np.exp(-np.clip(logits, -30, 30)))
    return chances


def with_lead(evidence: Evidence, lead: Floats) -> Evidence:
    """`lead` is the log odds of an entry, or of a few together, against the other entries."""
    return {**evidence, "lead": np.clip(lead, -_LARGEST_LEAD, _LARGEST_LEAD)}


@dataclass(frozen=True)
class Confidence:
    """Two logistic models, each as its slope for every feature and its "offset"."""

    answerable: dict[str, float]
    right: dict[str, float]
    cutoff: float

    def chances(self, evidence: Evidence) -> tuple[Floats, Floats]:
        """That there is an answer, and that it is then this entry."""
        return sigmoid(_logits(self.answerable, evidence)), sigmoid(_logits(self.right, evidence))


def _logits(slopes: Mapping[str, float], evidence: Evidence) -> Floats:
    logits = np.full(evidence["lead"].shape, slopes["offset"])
    for name, slope in slopes.items():
        if name != "offset":
            logits += slope * evidence[name]
    return logits

"""The scores that need no model. They hold for every scorer, in training's figures and in scoring."""

from collections.abc import Sequence

import numpy as np

from samesense.arrays import Floats, Ints
from samesense.tasks import Calibration, Task
from samesense.text.segmenter import Segmenter, Words

NEARLY_ONE = 0.999999
"""The most that different texts get, so that even when rounded only equal ones score 1."""


def fixed_scores(task: Task, segmenter: Segmenter, texts: Sequence[Words], left: Ints, right: Ints) -> Floats:
    """For each pair: 0 if a text is blank, 1 if equal texts are a match, and NaN where the model decides."""
    scores = np.full(len(left), np.nan)
    if task.is_equivalence:
        scores[segmenter.are_equal(texts, left, right)] = 1
    is_blank = np.fromiter((not text for text in texts), bool, len(texts))
    scores[is_blank[left] | is_blank[right]] = 0
    return scores


def calibrated(task: Task, calibration: Calibration, outputs: Floats) -> Floats:
    scores = calibration.apply(outputs)
    return np.minimum(scores, NEARLY_ONE) if task.is_equivalence else scores

"""Calibration and the threshold, fitted on dev outputs."""

import numpy as np
from scipy import optimize, special

from samesense.arrays import Floats
from samesense.tasks import Calibration, Task

_NEAR = 0.1  # in score
_DOUBT = 100  # in pairs


def calibrate(task: Task, outputs: Floats, targets: Floats) -> Calibration:
    """Platt scaling for one output, temperature scaling for classes. The slope stays positive, so order is kept."""
    wanted = np.eye(outputs.shape[1])[targets.astype(int)] if task.loss == "softmax" else np.c_[1 - targets, targets]
    # As in Platt's method, targets stop short of certainty, or separable dev data would give an endless slope.
    wanted = wanted + (1 / wanted.shape[1] - wanted) * 2 / (len(targets) + 2)

    def loss(numbers: Floats) -> float:
        logits = outputs.astype(np.float64) * np.exp(numbers[0]) + numbers[1]
        logits = logits if task.loss == "softmax" else np.c_[np.zeros(len(logits)), logits]
        return float(-(wanted * special.log_softmax(logits, axis=1)).sum(axis=1).mean())

    log_slope, offset = optimize.minimize(loss, [0.0, 0.0], bounds=[(-5, 4), (None, None)]).x
    scaled = Calibration(float(np.exp(log_slope)), 0.0 if task.loss == "softmax" else float(offset))
    if task.name != "paraphrase":
        return scaled
    return Calibration(scaled.slope, scaled.offset, _threshold(scaled.apply(outputs), targets))


def _threshold(scores: Floats, targets: Floats) -> float:
    """The score at which a match is as likely as not: one half, less the error that calibration leaves around there.

    The peak of dev accuracy would follow a handful of pairs; this moves only as far as many of them agree.
    """
    near = np.exp(-(((scores - 0.5) / _NEAR) ** 2) / 2)
    return round(float(0.5 - near @ (targets - scores) / (near.sum() + _DOUBT)), 3)

"""Calibration, the threshold and the mix of two branches, fitted on dev outputs."""

import numpy as np
from scipy import optimize

from samesense.arrays import Floats
from samesense.tasks import Calibration, Task

_NEAR = 0.1  # in score
_DOUBT = 100  # in pairs
_MIX_PRIOR = 20  # in nats: a prior with a spread of 0.16
_MOST_MIXED = 6000


def _fit(task: Task, outputs: Floats, targets: Floats) -> tuple[Floats, float]:
    """The log of the slope and the offset, and the mean cross-entropy that they leave."""
    wanted = np.eye(outputs.shape[1])[targets.astype(int)] if task.has_classes else np.c_[1 - targets, targets]
    # As in Platt's method, targets stop short of certainty, or separable dev data would give an endless slope.
    wanted = wanted + (1 / wanted.shape[1] - wanted) * 2 / (len(targets) + 2)

    def loss(numbers: Floats) -> float:
        logits = outputs.astype(np.float64) * np.exp(numbers[0]) + numbers[1]
        logits = logits if task.has_classes else np.c_[np.zeros(len(logits)), logits]
        return float((wanted * (np.logaddexp.reduce(logits, axis=1, keepdims=True) - logits)).sum(axis=1).mean())

    found = optimize.minimize(loss, [0.0, 0.0], bounds=[(-5, 4), (None, None)])
    return found.x, found.fun


def choose_mix(task: Task, branches: Floats, targets: Floats) -> float:
    """The second branch's share, given `[N, 2, outputs]`. It leaves one half only as far as the evidence carries it."""
    branches, targets = (array[:: 1 + len(targets) // _MOST_MIXED] for array in (branches, targets))

    def cost(mix: float) -> float:
        outputs = branches[:, 0] + mix * (branches[:, 1] - branches[:, 0])
        return _fit(task, outputs, targets)[1] * len(targets) + _MIX_PRIOR * (mix - 0.5) ** 2

    return round(float(optimize.minimize_scalar(cost, bounds=(0, 1), options={"xatol": 0.05}).x), 2)


def calibrate(task: Task, outputs: Floats, targets: Floats) -> Calibration:
    """Platt scaling for one output, temperature scaling for classes. The slope stays positive, so order is kept."""
    (log_slope, offset), _ = _fit(task, outputs, targets)
    scaled = Calibration(float(np.exp(log_slope)), 0.0 if task.has_classes else float(offset))
    if not task.is_equivalence:
        return scaled
    return Calibration(scaled.slope, scaled.offset, _threshold(scaled.apply(outputs), targets))


def _threshold(scores: Floats, targets: Floats) -> float:
    """The score at which a match is as likely as not: one half, less the error that calibration leaves around there.

    The peak of dev accuracy would follow a handful of pairs; this moves only as far as many of them agree.
    """
    near = np.exp(-(((scores - 0.5) / _NEAR) ** 2) / 2)
    return round(float(0.5 - near @ (targets - scores) / (near.sum() + _DOUBT)), 3)

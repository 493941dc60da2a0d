"""Calibration, the threshold and the mix of two branches, fitted on dev outputs."""

from dataclasses import replace

import numpy as np
from scipy import optimize

from samesense.arrays import Floats
from samesense.tasks import Calibration, Task

_NEAR = 0.1  # in score
_DOUBT = 100  # in pairs
_MIX_PRIOR = 20  # in nats: a prior with a spread of 0.16
_MOST_MIXED = 6000
_SPREADS = np.array([0.7, 0.4])  # of the log of the slope, and of the offset
_TAILS = 3  # as in Student's t, so that the prior gives way where a net is far off


def log_probabilities(task: Task, logits: Floats) -> Floats:
    """`[N, classes]`, where one logit stands for two classes."""
    logits = logits if task.has_classes else np.c_[np.zeros(len(logits)), logits]
    normalized: Floats = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
    return normalized


def cross_entropy(task: Task, logits: Floats, targets: Floats) -> float:
    """The mean. As in Platt's method, targets stop short of certainty, or separable data would give endless slopes."""
    logs = log_probabilities(task, logits)
    if task.has_classes:
        of_targets = logs[np.arange(len(logs)), targets.astype(int)]
    else:
        of_targets = (1 - targets) * logs[:, 0] + targets * logs[:, 1]
    doubt = 2 / (len(targets) + 2)
    return float(-(1 - doubt) * of_targets.mean() - doubt * logs.mean())


def _fit(task: Task, outputs: Floats, targets: Floats) -> tuple[Floats, float]:
    """The log of the slope and the offset, and the mean loss that they leave.

    Outside rankings, a net was trained to give probabilities, so few dev pairs move them only a little.
    """

    def loss(numbers: Floats) -> float:
        logits = outputs.astype(np.float64) * np.exp(numbers[0]) + numbers[1]
        surprise = 0.0 if task.ranks else _TAILS / 2 * np.log1p((numbers / _SPREADS) ** 2 / _TAILS).sum()
        return float(cross_entropy(task, logits, targets) + surprise / len(targets))

    spread = max(float(outputs.std()), 0.1)
    as_they_are, standardised = np.zeros(2), np.array([-np.log(spread), -outputs.mean() / spread])
    best = optimize.minimize(loss, min(as_they_are, standardised, key=loss), bounds=[(-5, 4), (None, None)])
    return best.x, best.fun


def choose_mix(task: Task, branches: Floats, targets: Floats) -> float:
    """The second branch's share, given `[N, 2, outputs]`. It leaves one half only as far as the evidence carries it."""
    branches, targets = (array[:: 1 + len(targets) // _MOST_MIXED] for array in (branches, targets))

    def cost(mix: float) -> float:
        outputs = branches[:, 0] + mix * (branches[:, 1] - branches[:, 0])
        return _fit(task, outputs, targets)[1] * len(targets) + _MIX_PRIOR * (mix - 0.5) ** 2

    return round(float(optimize.minimize_scalar(cost, bounds=(0, 1), options={"xatol": 0.05}).x), 2)


def calibrate(task: Task, outputs: Floats, targets: Floats) -> Calibration:
    """Platt scaling for one output, temperature scaling for classes. The slope stays positive, so order is kept."""
    is_judged = np.isfinite(outputs).all(axis=1)
    (log_slope, offset), _ = _fit(task, outputs[is_judged], targets[is_judged])
    scaled = Calibration(float(np.exp(log_slope)), 0.0 if task.has_classes else float(offset))
    return with_threshold(task, scaled, outputs, targets)


def with_threshold(task: Task, scaled: Calibration, outputs: Floats, targets: Floats) -> Calibration:
    return replace(scaled, threshold=_threshold(scaled.apply(outputs), targets)) if task.is_equivalence else scaled


def _threshold(scores: Floats, targets: Floats) -> float:
    """The score at which a match is as likely as not: one half, less the error that calibration leaves around there.

    The peak of dev accuracy would follow a handful of pairs; this moves only as far as many of them agree.
    """
    near = np.exp(-(((scores - 0.5) / _NEAR) ** 2) / 2)
    return round(float(0.5 - near @ (targets - scores) / (near.sum() + _DOUBT)), 3)

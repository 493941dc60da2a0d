"""How the parts of a mix are weighed, and where the cheap ones are enough. All is fitted on held-out outputs."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy import optimize

from samesense.arrays import Floats
from samesense.matching.config import Stage, lean
from samesense.matching.mix import cascade
from samesense.tasks import Calibration, Task
from samesense.training.calibration import calibrate, cross_entropy, log_probabilities
from samesense.training.dataset import Dataset

_USUAL_WEIGHTS = np.array([0.3, 0.8])
"""Of the earlier parts and the new one, each calibrated alone. They sum to over one, as their errors differ."""
_USUAL_CLASS_WEIGHTS = np.array([0.7, 0.4])
"""A pretrained model knows what is alike, but has to learn a user's classes from nothing."""
_WEIGHT_SPREAD = 0.15
_LOSS_BUDGETS = 0.008, 0.004, 0.002, 0.001  # in nats a pair
_RESERVE = 1.0  # in nats: the next pair may be one on which the cheap part is sure and wrong
_MOST_METRIC_LOST = 0.002
_WORTHWHILE_GAIN, _WORTHWHILE_SHARE = 0.015, 0.2  # of the watched metric; or of what it still lacks
_NOISE = 0.5  # over the root of the dev pairs, about two standard errors of a gain


def fit_stages(task: Task, outputs: Mapping[str, Floats], targets: Floats) -> list[Stage]:
    """`outputs` are by net, the cheapest first. Each stage's logits are calibrated."""
    stages: list[Stage] = []
    for net, own in outputs.items():
        alone = calibrate(task, own, targets)
        stage = Stage(net=net, weight=alone.slope, offset=alone.offset)
        if stages:
            is_judged = np.isfinite(own).all(axis=1)
            earlier = mixed_logits(stages, outputs)
            stage = _joined(task, stage, earlier[is_judged], own[is_judged], targets[is_judged])
        stages.append(stage)
    return stages


def mixed_logits(stages: list[Stage], outputs: Mapping[str, Floats]) -> Floats:
    return cascade(stages, len(outputs[stages[0].net]), lambda number, rows: outputs[stages[number].net][rows])


def _joined(task: Task, alone: Stage, earlier: Floats, own: Floats, targets: Floats) -> Stage:
    """The weights leave the usual ones only as far as the evidence carries them."""
    calibrated, usual = alone.logits(0.0, own), _USUAL_CLASS_WEIGHTS if task.has_classes else _USUAL_WEIGHTS

    def cost(numbers: Floats) -> float:
        logits = numbers[0] * earlier + numbers[1] * calibrated + numbers[2]
        surprise = np.sum((numbers[:2] - usual) ** 2) / (2 * _WEIGHT_SPREAD**2)
        return float(cross_entropy(task, logits, targets) + surprise / len(targets))

    bounds = [(0, None), (0, None), (0, 0) if task.has_classes else (None, None)]
    earlier_weight, weight, offset = optimize.minimize(cost, [*usual, 0.0], bounds=bounds).x.tolist()
    return replace(
        alone, earlier_weight=earlier_weight, weight=weight * alone.weight, offset=weight * alone.offset + offset
    )


def watched_metric(data: Dataset, stages: list[Stage], outputs: Mapping[str, Floats]) -> float:
    return data.dev_metrics(mixed_logits(stages, outputs), Calibration())[data.labels.kind.watched] or 0.0


def earns_its_cost(before: float, after: float, pairs: int, *, at_any_cost: bool) -> bool:
    """Few dev pairs cannot show that a part is useless, and in general it is not."""
    worthwhile = 0.0 if at_any_cost else min(_WORTHWHILE_GAIN, _WORTHWHILE_SHARE * (1 - before))
    return bool(after - before + _NOISE / pairs**0.5 >= worthwhile)


def with_shortcuts(data: Dataset, stages: list[Stage], outputs: Mapping[str, Floats]) -> list[Stage]:
    """The stages, with the bounds past which a pair need not go on: as near as the dev metric bears."""
    task, final = data.labels.kind, mixed_logits(stages, outputs)
    least = watched_metric(data, stages, outputs) - _MOST_METRIC_LOST
    so_far = [mixed_logits(stages[:count], outputs) for count in range(1, len(stages))]
    for budget in _LOSS_BUDGETS:
        allowed = budget * len(final) / len(so_far)
        cut = [_cut(task, stage, logits, final, allowed) for stage, logits in zip(stages, so_far, strict=False)]
        if watched_metric(data, [*cut, stages[-1]], outputs) >= least:
            return [*cut, stages[-1]]
    return stages


def _cut(task: Task, stage: Stage, logits: Floats, final: Floats, allowed: float) -> Stage:
    """The loss of stopping a pair here is measured against the whole mix, which is less noisy than its label."""
    truth = log_probabilities(task, final)
    losses = (np.exp(truth) * (truth - log_probabilities(task, logits))).sum(axis=1)
    leaning = lean(logits)
    if task.has_classes:
        return replace(stage, sure_above=_bound(leaning, losses, allowed))
    # No likely match stops early: any score may be used to rank, and the order at the top is what a ranking is for.
    below = _bound(-leaning, losses, allowed)
    return replace(stage, sure_below=None if below is None else -below)


def _bound(leaning: Floats, losses: Floats, allowed: float) -> float | None:
    """The lowest lean, above zero, from which all pairs together lose no more than is allowed."""
    order = np.argsort(-leaning, kind="stable")
    stopped = order[(losses[order].cumsum() + _RESERVE <= allowed) & (leaning[order] > 0)]
    return float(leaning[stopped[-1]]) if len(stopped) else None

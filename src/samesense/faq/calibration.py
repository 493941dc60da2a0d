"""The confidence and the cut-off, moved from the general recipe towards what checked traffic shows."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import optimize

from samesense.arrays import Bools, Floats
from samesense.faq.confidence import Confidence, Evidence, sigmoid

_SLOPE_SPREAD, _OFFSET_SPREAD, _LEAD_SPREAD = 1.5, 1.0, 0.15  # of the prior around the recipe
_HALF_TRUST = 30  # checked questions with which the traffic's own cut-off counts as much as the general one
_LEAST_CUTOFF = 0.5  # an answer is never probably wrong
_SAFETY = 0.5  # standard errors by which the expected precision must pass the wanted one


@dataclass(frozen=True)
class Trials:
    """Checked questions, each ranked by an FAQ that had not learned it."""

    evidence: Evidence
    """For the best entry."""
    is_answerable: Bools
    is_right: Bools

    def __len__(self) -> int:
        return len(self.is_right)

    def __getitem__(self, rows: Bools) -> "Trials":
        evidence = {name: values[rows] for name, values in self.evidence.items()}
        return Trials(evidence, self.is_answerable[rows], self.is_right[rows])


def fit_confidence(general: Confidence, trials: Trials, traffic: Evidence, precision: float) -> Confidence:
    """`traffic` is the evidence for the best entries of questions as they come, checked or not."""
    open_trials = trials[trials.evidence["declined"] < 0.5]  # the others are declined whatever the models say
    answerable = fit_logistic(general.answerable, open_trials.evidence, open_trials.is_answerable)
    with_answers = open_trials[open_trials.is_answerable]
    right = fit_logistic(general.right, with_answers.evidence, with_answers.is_right)
    fitted = Confidence(answerable, right, general.cutoff)
    has_answer, is_the_one = fitted.chances(traffic)
    own_cutoff = expected_cutoff(has_answer * is_the_one * (1 - traffic["declined"]), precision, len(trials))
    trust = len(trials) / (len(trials) + _HALF_TRUST)
    return Confidence(answerable, right, round(trust * own_cutoff + (1 - trust) * general.cutoff, 4))


def expected_cutoff(chances: Floats, precision: float, checked: int) -> float:
    """The lowest above which the chances average to the precision. Unlike the checked questions, which were picked for
    being hard, the traffic has the real share of easy and of unanswerable ones."""
    error = np.sqrt(precision * (1 - precision) / max(1, checked / 2))
    wanted = min(precision + _SAFETY * error, (1 + precision) / 2)
    falling = np.sort(chances)[::-1]
    reaches = falling.cumsum() >= wanted * np.arange(1, len(falling) + 1)
    return float(np.clip(falling[reaches].min(initial=wanted), min(_LEAST_CUTOFF, precision - 0.1), wanted))


def fit_logistic(prior: Mapping[str, float], evidence: Evidence, outcomes: Bools) -> dict[str, float]:
    """The likeliest slopes under a normal prior around the given ones."""
    if not len(outcomes):
        return dict(prior)
    names = [name for name in prior if name != "offset"]
    features = np.stack([evidence[name] for name in names], axis=1).astype(np.float64)
    means = features.mean(axis=0)
    start = np.array([prior[name] for name in names])
    prior_logits = features @ start + prior["offset"]
    design = np.c_[features - means, np.ones(len(features))]  # centred, so that a slope can move without the offset
    spreads = np.array([*(_LEAD_SPREAD if name == "lead" else _SLOPE_SPREAD for name in names), _OFFSET_SPREAD])

    def loss(change: Floats) -> tuple[float, Floats]:
        logits = prior_logits + design @ change
        value = np.logaddexp(0, np.where(outcomes, -logits, logits)).sum() + np.sum((change / spreads) ** 2) / 2
        return float(value), (sigmoid(logits) - outcomes) @ design + change / spreads**2

    change = optimize.minimize(loss, np.zeros(len(spreads)), jac=True).x
    slopes = dict(zip(names, (start + change[:-1]).round(4).tolist(), strict=True))
    return slopes | {"offset": round(float(prior["offset"] + change[-1] - change[:-1] @ means), 4)}


def fit_matcher_weight(scores: Floats, matcher_scores: Floats, is_right: Bools, prior: float) -> float:
    """From `[Q, K]` for held-out phrasings: the likeliest weight under a softmax. A matcher that misleads gets none."""
    rows = is_right.any(axis=1)

    def loss(weight: float) -> float:
        logits = scores[rows] + weight * matcher_scores[rows]
        right = np.logaddexp.reduce(np.where(is_right[rows], logits, -np.inf), axis=1)
        return float(np.sum(np.logaddexp.reduce(logits, axis=1) - right) + ((weight - prior) / prior) ** 2 * 2)

    return round(float(min(np.linspace(0, 3 * prior, 31), key=loss)), 4)

"""The signals' weights and the cut-off, fitted on questions that the bank has not seen."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from scipy import optimize, special

from samesense.arrays import Bools, Floats, Ints
from samesense.data.sampling import random_places
from samesense.faq.fusion import MATCHER, Confidence, Rerank, Shortlist, evidence, shortlist
from samesense.faq.heads import FEWEST_SPARE_PHRASINGS, affords_heads, learn
from samesense.search.features import Features

UNANSWERABLE_SHARE = 0.2
"""The precision is for traffic in which this share of questions has no answer in the FAQ."""
_STARTING_WEIGHTS = {
    "lexical_nearest": 0.2,
    "lexical_centroid": 0.3,
    "lexical_head": 1.0,
    "dense_nearest": 1.0,
    "dense_centroid": 4.0,
    "learned_nearest": 1.0,
    "learned_centroid": 2.0,
    "dense_head": 1.0,
    MATCHER: 0.5,
}
_FOLDS, _ENOUGH_QUESTIONS, _MOST_QUESTIONS = 5, 3000, 3000
_SHORTLIST = 10
_ENOUGH_WRONG_ANSWERS = 20
_STRAYS_DECLINED = 0.96  # not all, since a few may be on this FAQ's topic


@dataclass(frozen=True)
class Material:
    """Texts by number: the phrasings, sorted by entry; then the user's unanswerable examples; then the strays."""

    features: Features
    owners: Ints
    unanswerable: int
    answers: Ints
    """For each entry, a number that entries with the same answer share."""
    rerank: Rerank | None
    """Takes the numbers of two texts."""


@dataclass(frozen=True)
class _Trials:
    found: Shortlist
    texts: Ints
    answerable: Bools


@dataclass(frozen=True)
class Tuning:
    weights: dict[str, float]
    confidence: Confidence
    held_out: dict[str, float]
    """Figures on the held-out questions; empty where there were too few."""


def tune(material: Material, precision: float) -> Tuning:
    owners = material.owners
    parts = list(_trials(material, np.random.default_rng(0)))
    names = set.intersection(*(set(part.found.signals) for part in parts))
    found = Shortlist.joined([replace(p.found, signals={n: p.found.signals[n] for n in sorted(names)}) for p in parts])
    texts, answerable = np.concatenate([p.texts for p in parts]), np.concatenate([p.answerable for p in parts])
    is_phrasing, is_stray = texts < len(owners), texts >= len(owners) + material.unanswerable
    owner = owners.take(texts, mode="clip")
    right = is_phrasing[:, None] & (material.answers[found.entries] == material.answers[owner, None])
    # Each entry counts alike, however many phrasings it has.
    importance = answerable / np.maximum(1, np.bincount(owner, answerable))[owner]
    is_fitted = np.count_nonzero(answerable) >= FEWEST_SPARE_PHRASINGS
    weights = {name: weight for name, weight in _STARTING_WEIGHTS.items() if name in names}
    if is_fitted:
        weights = _fit_weights(found.signals, right, importance * answerable.sum() / importance.sum(), weights)
    weights = {name: round(weight / sum(weights.values()), 4) for name, weight in weights.items()}
    order, grounds = evidence(found, weights, material.answers)
    grounds, is_right = grounds[:, 0], right[np.arange(len(order)), order[:, 0]]
    if not is_fitted:
        wrong = ~answerable & ~is_right & ~is_stray
        return Tuning(weights, _from_wrong_answers(grounds, wrong, is_stray, precision), {})
    traffic = (1 - UNANSWERABLE_SHARE) * importance / importance.sum()
    kinds = [kind for kind in (is_phrasing & ~answerable, ~is_phrasing & ~is_stray, is_stray) if kind.any()]
    # A few examples of a kind cannot stand for much of the traffic.
    trust = np.array([min(np.count_nonzero(kind), 100) for kind in kinds])
    for kind, share in zip(kinds, UNANSWERABLE_SHARE * trust / trust.sum(), strict=True):
        traffic[kind] = share / np.count_nonzero(kind)
    confidence = _fit_confidence(grounds, is_right, traffic * len(traffic))
    scores = confidence.apply(grounds)
    cutoff = max(
        _lowest_cutoff(scores, is_right, traffic, precision), float(np.quantile(scores[is_stray], _STRAYS_DECLINED))
    )
    held_out = {
        "questions": int(answerable.sum()),
        "top1": float(np.average(is_right, weights=importance)),
        "answered": float(np.average(scores > cutoff, weights=importance)),
        "precision": float((traffic * is_right)[scores > cutoff].sum() / (traffic[scores > cutoff].sum() or 1)),
    }
    return Tuning(weights, replace(confidence, cutoff=cutoff), held_out)


def _trials(material: Material, rng: Generator) -> Iterator[_Trials]:
    """In each fold a bank lacks some phrasings, which have an answer, and some whole entries, which then have none."""
    owners, features = material.owners, material.features
    sizes = np.bincount(owners)
    place = random_places(owners, rng)
    turn = (place + rng.integers(_FOLDS, size=len(sizes))[owners]) % _FOLDS
    queue = rng.permutation(len(sizes))
    has_spare = len(owners) - len(sizes) >= FEWEST_SPARE_PHRASINGS
    left_out = min(len(sizes) - 1, -(-len(sizes) // (2 * _FOLDS if has_spare else _FOLDS)))
    asked = 0
    for fold in range(_FOLDS):
        absent = np.isin(owners, queue.take(np.arange(left_out) + fold * left_out, mode="wrap"))
        # Entries with one phrasing cannot be asked about, so as many others stand in for them with one phrasing left.
        thinned = (rng.random(len(sizes)) < min(0.5, np.mean(sizes == 1)))[owners]
        held = (
            has_spare & ~absent & np.where(thinned, place != fold % sizes[owners], (turn == fold) & (sizes[owners] > 1))
        )
        kept = np.flatnonzero(~absent & ~held)
        entries, renumbered = np.unique(owners[kept], return_inverse=True)
        bank = learn(features[kept], renumbered, has_heads=affords_heads(owners))
        groups = np.flatnonzero(held), np.flatnonzero(absent), np.arange(len(owners), len(features))
        texts = np.concatenate([*(rng.permutation(group)[:_MOST_QUESTIONS] for group in groups[:2]), groups[2]])
        rerank = material.rerank
        found = shortlist(
            bank,
            features[texts],
            _STARTING_WEIGHTS,
            _SHORTLIST,
            rerank and (lambda questions, phrasings: rerank(texts[questions], kept[phrasings])),  # noqa: B023
        )
        answerable = np.arange(len(texts)) < min(len(groups[0]), _MOST_QUESTIONS)
        yield _Trials(replace(found, entries=entries[found.entries]), texts, answerable)
        if (asked := asked + int(np.sum(texts < len(owners)))) >= _ENOUGH_QUESTIONS:
            return


def _fit_weights(
    signals: Mapping[str, Floats], right: Bools, importance: Floats, start: dict[str, float]
) -> dict[str, float]:
    """The likeliest weights under a softmax over each shortlist. None is negative, so a useless signal ends at zero."""
    rows = right.any(axis=1) & (importance > 0)
    values = np.stack([signals[name][rows] for name in start], axis=2).astype(np.float64)
    right, importance = right[rows], importance[rows]
    prior = np.array(list(start.values()), float)
    prior *= 20 / prior.sum()

    def loss(weights: Floats) -> tuple[float, Floats]:
        chances = special.softmax(values @ weights, axis=1) + 1e-12
        found = (chances * right).sum(axis=1, keepdims=True)
        gradient = np.einsum("q,qk,qks->s", importance, chances - chances * right / found, values)
        pull = 0.1 * (weights - prior)
        return float(-importance @ np.log(found[:, 0]) + pull @ (weights - prior) / 2), gradient + pull

    weights = optimize.minimize(loss, prior, jac=True, bounds=[(0, None)] * len(prior)).x
    return dict(zip(start, weights.tolist(), strict=True)) if weights.any() else start


def _fit_confidence(grounds: Floats, is_right: Bools, importance: Floats) -> Confidence:
    def loss(numbers: Floats) -> float:
        logits = grounds @ numbers[:-1] + numbers[-1]
        return float(
            importance @ np.logaddexp(0, np.where(is_right, -logits, logits)) + 0.02 * numbers[:-1] @ numbers[:-1]
        )

    bounds = [(1, None), (0, None), (0, None), (0, None), (None, None)]
    *slopes, offset = optimize.minimize(loss, [5.0, 5.0, 0.0, 0.0, -3.0], bounds=bounds).x.tolist()
    return Confidence(slopes, offset, 0.5)


def _lowest_cutoff(scores: Floats, is_right: Bools, traffic: Floats, precision: float) -> float:
    """The lowest that keeps the precision on these trials.

    It is never so low that an answer is probably wrong, nor above the precision: a confidence of that much is enough
    in itself, and a few unlucky trials must not silence a small FAQ.
    """
    order = np.argsort(-scores)
    order = order[traffic[order] > 0]
    reached = (traffic * is_right)[order].cumsum() >= precision * traffic[order].cumsum()
    return float(np.clip(scores[order][reached].min(initial=1), min(0.5, precision - 0.4), precision))


def _from_wrong_answers(grounds: Floats, wrong: Bools, is_stray: Bools, precision: float) -> Confidence:
    """With no right answers to learn from, the cut-off is set where the answers to left-out entries rarely reach.

    A handful of these cannot place a high quantile, nor show what lead is usual: one pair of similar entries would
    silence the FAQ. Then the lead is ignored, and more may pass.
    """
    has_enough = np.count_nonzero(wrong) >= _ENOUGH_WRONG_ANSWERS
    slopes = np.array([10.0, 30.0 * has_enough, 0.0, 0.0])
    may_pass = min(0.5, (1 - precision) * (1 if has_enough else 2.5))
    logits = grounds @ slopes
    level = float(np.quantile(logits[is_stray], _STRAYS_DECLINED)) + 0.5
    if wrong.any():
        level = max(level, float(np.quantile(logits[wrong], 1 - may_pass)))
    return Confidence(slopes.tolist(), -level, 0.5)

"""A net fitted on each fold, which gives outputs for pairs that it has not seen, and then on all of the data."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from samesense.arrays import Floats
from samesense.data.pairs import Pairs
from samesense.training.dataset import Dataset
from samesense.training.fit import Fitted, fit_net
from samesense.training.loop.checkpoint import Checkpoint
from samesense.training.plan import Plan

_LEAST_UNLEARNED = 0.02  # for a smaller share of a file, training it all again is not worth the time
_ANCHOR_PAIRS = 128
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Part:
    """A net's share of a preset's run."""

    plan: Plan
    prepare: Callable[[Dataset], Dataset]
    """What is done to a fold before this net trains on it."""
    fits: list[Fitted]
    outputs: Floats
    """For the folds' dev pairs, one fold after another, each from the fit that did not see it."""

    @property
    def model(self) -> Fitted:
        return self.fits[-1]


class CrossFitter:
    def __init__(self, data: Dataset, next_checkpoint: Callable[[], Checkpoint | None]) -> None:
        self._folds, self._next_checkpoint = data.folds(), next_checkpoint
        self.data = replace(data, dev=Pairs.joined([fold.dev for fold in self._folds]))
        """With the dev pairs of all folds."""
        self.first_fits: dict[str, Fitted] = {}
        """By net, for a run that Ctrl-C cuts short."""

    def cross_fit(self, plan: Plan, prepare: Callable[[Dataset], Dataset] = lambda fold: fold) -> Part:
        has_folds = len(self._folds) > 1
        plan = replace(plan, notes_epochs=plan.notes_epochs and not has_folds)
        fits, outputs = [], []
        for number, fold in enumerate(self._folds):
            fitted = self._fit(prepare(fold), replace(plan, is_repeat=number > 0), [])
            fits.append(fitted)
            outputs.append(self._outputs(fitted, plan, fold.dev) + self._shift(fitted, fits[0], plan))
            if has_folds and plan.is_announced:
                log.info("%s: fitted fold %d of %d", plan.net, number + 1, len(self._folds))
        return Part(plan, prepare, fits, np.concatenate(outputs))

    def refit(self, part: Part) -> Part:
        """On all examples, if that would teach the net more."""
        data, plan = self.data, part.plan
        if data.whole is None or 1 - len(data.train) / len(data.whole) < _LEAST_UNLEARNED:
            return part
        if len(self._folds) == 1 and 0 < plan.settings.epoch_size < data.epoch_pairs(plan.settings.negatives):
            return part
        log.info("%s: training on all of the data", plan.net)
        whole = part.prepare(data.with_examples(data.whole, data.dev))
        fitted = self._fit(whole, replace(plan, is_repeat=True), part.fits)
        return replace(part, fits=[*part.fits, fitted], outputs=part.outputs + self._shift(part.fits[0], fitted, plan))

    def _fit(self, data: Dataset, plan: Plan, like: list[Fitted]) -> Fitted:
        fitted = fit_net(data, plan, self._next_checkpoint() if plan.keeps_checkpoints else None, like=like)
        self.first_fits.setdefault(plan.net, fitted)
        if fitted.history.interrupted:
            raise KeyboardInterrupt
        return fitted

    def _outputs(self, fitted: Fitted, plan: Plan, pairs: Pairs) -> Floats:
        return plan.processes.first(lambda: fitted.outputs(self.data.words, pairs.left, pairs.right, plan.threads))

    def _shift(self, source: Fitted, target: Fitted, plan: Plan) -> float:
        """A ranking's loss leaves the level of the outputs open, so two fits are brought level on random pairs."""
        if source is target or not self.data.labels.kind.ranks:
            return 0.0
        rng, dev = np.random.default_rng(0), self.data.dev
        left, right = rng.choice(dev.left, _ANCHOR_PAIRS), rng.choice(dev.right, _ANCHOR_PAIRS)
        anchors = Pairs(left, right, np.zeros(_ANCHOR_PAIRS))
        return float(np.median(self._outputs(target, plan, anchors)) - np.median(self._outputs(source, plan, anchors)))

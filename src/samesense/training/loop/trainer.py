"""The one training loop."""

import logging
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from math import ceil, isfinite

import numpy as np
import torch
from torch import Tensor

from samesense.arrays import Ints, Named
from samesense.errors import InputError
from samesense.log import progress
from samesense.nets.base import Net
from samesense.nets.layers.embedding import Lookup
from samesense.text.vocabulary import Corpus
from samesense.training.augment.adversary import with_adversary
from samesense.training.loop.checkpoint import Checkpoint
from samesense.training.loop.forward import run_branches, uses_bf16
from samesense.training.loop.objectives import Objective
from samesense.training.loop.threads import is_statistic, lanes, may_use_lanes
from samesense.training.plan import Plan

_FEWEST_STEPS, _SMALLEST_BATCH = 40, 16  # in an epoch; in pairs
_PATIENT_STEPS, _MOST_PATIENCE = 400, 8  # short epochs say little, so patience lasts about so many steps
_SMALLEST_LANE = 8  # in pairs
_AVERAGE_EVERY = 4
_LEAST_GAIN = 5e-4  # a smaller gain on dev still moves the best weights, but does not renew patience
log = logging.getLogger(__name__)


@dataclass
class History:
    dev: list[float] = field(default_factory=list)
    """The watched dev metric after each epoch, if the epochs are judged."""
    epochs: int = 0
    pairs: int = 0
    seconds: float = 0.0
    steps: int = 0
    interrupted: bool = False

    @property
    def best_epoch(self) -> int:
        return int(np.argmax(self.dev)) + 1 if self.dev else self.epochs

    def is_stale(self, patience: int) -> bool:
        if max(self.dev, default=0) >= 1:  # no later epoch could be kept
            return True
        return len(self.dev) > patience and max(self.dev[-patience:]) < max(self.dev[:-patience]) + _LEAST_GAIN


def _copy(net: Net) -> Net:
    """It shares the frozen weights: a token table can be most of a pretrained model."""
    frozen = {id(weight): weight for weight in net.parameters() if not weight.requires_grad}
    return deepcopy(net, frozen).eval()


def _vector_tables(net: Net) -> set[Tensor]:
    """A step touches few of their rows, so decay would only wear away the rare words."""
    lookups = [module for module in net.modules() if isinstance(module, Lookup | torch.nn.Embedding)]
    return {table for module in lookups for table in module.parameters()}


class Trainer:
    """Trains a net until its dev figure stops rising. What is judged and kept is a moving average of its weights."""

    def __init__(self, plan: Plan, net: Net, corpus: Corpus, objective: Objective) -> None:
        self.plan, self.corpus, self.objective = plan, corpus, objective
        self.settings = settings = plan.settings
        if plan.processes.count > 1:  # other machines may have rounded the start differently
            net.load_state_dict(plan.processes.first(net.state_dict))
        self.net, self.history = net.to(plan.device).train(), History()
        self.best, self.average = _copy(net), _copy(net)
        self._progress = 0.0  # the share of all planned epochs that is done
        self._bf16 = uses_bf16(settings, plan.device)
        tuned = {name: weight for name, weight in net.named_parameters() if weight.requires_grad}
        self._tuned = list(tuned.values())
        tables = _vector_tables(net)
        self._clipped = [weight for weight in self._tuned if weight not in tables]
        decayed = {weight for weight in self._clipped if weight.dim() > 1}
        rates = net.own_rates()
        kinds: dict[tuple[float, float], list[Tensor]] = defaultdict(list)
        for weight in self._tuned:
            kinds[rates.get(weight, settings.learning_rate), settings.weight_decay * (weight in decayed)].append(weight)
        groups = [{"params": weights, "peak": peak, "weight_decay": decay} for (peak, decay), weights in kinds.items()]
        optimizer = torch.optim.AdamW if settings.optimizer == "adamw" else torch.optim.SGD
        self.optimizer = optimizer(groups, lr=settings.learning_rate, fused=True)
        live, averaged = net.state_dict(), self.average.state_dict()
        moving = [name for name in live if name in tuned or is_statistic(name)]
        self._moving = [(averaged[name], live[name]) for name in moving]

    def fit(self, judge: Callable[[Net], float] | None, checkpoint: Checkpoint | None) -> Net:
        """The net at its best epoch, or without a judge at its last. Ctrl-C ends training with the best so far."""
        nets = {"net": self.net, "average": self.average, "best": self.best}
        if checkpoint and (saved := checkpoint.restore(nets, self.optimizer)):
            self.history = History(**saved)
            log.info("%s: resuming after epoch %d", self.plan.net, self.history.epochs)
        history = self.history
        try:
            while history.epochs < self.plan.epochs and not history.is_stale(self._patience()):
                loss = self._train_epoch(history.epochs + 1)
                figure = f", dev {self.objective.task.watched} {self._judge(judge):.4f}" if judge else ""
                history.epochs += 1
                if checkpoint:
                    checkpoint.save(nets, self.optimizer, vars(history))
                speed = f"{history.pairs / history.seconds:,.0f}"
                if self.plan.notes_epochs:
                    log.info("%s epoch %d: loss %.4f%s, %s pairs/s", self.plan.net, history.epochs, loss, figure, speed)
        except KeyboardInterrupt:
            if not history.steps:
                raise
            history.interrupted = True
        return self.best if history.dev else self.average.cpu()

    def _judge(self, judge: Callable[[Net], float]) -> float:
        figure = self.plan.processes.first(lambda: judge(self.average))
        if figure > max(self.history.dev, default=-np.inf):
            self.best.load_state_dict(self.average.state_dict())
        self.history.dev.append(figure)
        return figure

    def _patience(self) -> int:
        steps = self.history.steps / max(1, self.history.epochs)
        return max(self.settings.patience, min(_MOST_PATIENCE, ceil(_PATIENT_STEPS / max(steps, 1))))

    def _train_epoch(self, number: int) -> float:
        # An epoch's randomness follows from its number alone, so a resumed run repeats an unbroken one.
        rng = np.random.default_rng([self.plan.seed, number])
        processes = self.plan.processes
        own_rng = np.random.default_rng([self.plan.seed, number, 1 + processes.rank])
        torch.manual_seed(int(own_rng.integers(2**62)))
        started, total = time.perf_counter(), 0.0
        self._progress = (number - 1) / self.plan.epochs
        epoch = self.objective.draw(rng).at_most(self.settings.epoch_size or sys.maxsize, rng)
        width = epoch.right.shape[1]
        pairs = min(self.settings.batch_size, max(_SMALLEST_BATCH, epoch.right.size // _FEWEST_STEPS))
        horizon = self.settings.averaging * epoch.right.size / pairs
        threads, count = torch.get_num_threads(), 1
        if may_use_lanes(self.net):  # on a smaller part of a batch, a further thread costs more than it does
            threads = max(1, min(threads, pairs // processes.count // _SMALLEST_LANE))
            count = max(1, min(threads, self.settings.lanes, pairs // processes.count // width))

        def plain_loss(net: Net, arrays: Named, rows: Ints) -> Tensor:
            losses = [
                self.objective.loss(outputs, epoch.targets[rows])
                for outputs in run_branches(net, arrays, bf16=self._bf16)
            ]
            losses += [len(rows) * net.penalties.pop() for _ in range(len(net.penalties))]
            return torch.mul(torch.stack(losses).sum(), width / pairs)

        def loss(net: Net, rows: Ints) -> Iterator[Tensor]:
            arrays = net.limits.arrays(self.corpus, epoch.left[rows].repeat(width), epoch.right[rows].ravel())
            return with_adversary(net, lambda: plain_loss(net, arrays, rows), self.settings)

        title = f"{self.plan.net} epoch {number}"
        with (
            progress(title, epoch.right.size, "pairs") as advance,
            lanes(self.net, count, threads, loss, own_rng) as gradient,
        ):
            for rows in epoch.batches(self.corpus, self.net.limits, pairs, rng):
                own = processes.share(rows)
                if not isfinite(total := total + processes.add_up(gradient(own) if len(own) else 0.0, self._tuned)):
                    advice = f"{self.plan.settings_prefix}learning_rate={self.settings.learning_rate / 10:g}"
                    raise InputError(
                        f"the loss stopped being a number in epoch {number}; lower the step size, "
                        f"for example with --set {advice}"
                    )
                self._step(horizon)
                self._progress += len(rows) / len(epoch.left) / self.plan.epochs
                advance(len(rows) * width)
        self._update_average(horizon)
        self.history.pairs += epoch.right.size
        self.history.seconds += time.perf_counter() - started
        return total * pairs / epoch.right.size

    def _step(self, horizon: float) -> None:
        self.history.steps += 1
        share = min(self.history.steps / self.settings.warm_up, 1 - self._progress * self.settings.decay)
        for group in self.optimizer.param_groups:
            group["lr"] = group["peak"] * share
        if self.settings.clip:
            torch.nn.utils.clip_grad_norm_(self._clipped, self.settings.clip, foreach=True)
        self.optimizer.step()
        self.optimizer.zero_grad()
        if self.history.steps % _AVERAGE_EVERY == 0:
            self._update_average(horizon)

    def _update_average(self, horizon: float) -> None:
        # Early on, the average reaches back a quarter of the way to the start at most.
        weight = min(1.0, _AVERAGE_EVERY / max(1.0, min(horizon, self.history.steps / 4)))
        for averaged, live in self._moving:
            averaged.lerp_(live, weight)

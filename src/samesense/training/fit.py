"""One net, from a dataset to the files of a saved model."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from functools import partial
from importlib.metadata import version
from typing import Any

import numpy as np
import safetensors.numpy
import torch
from torch import Tensor

from samesense.arrays import Floats, Ints, Named
from samesense.data.leakage import example_hashes
from samesense.matching.matcher import CONFIG, GRAPH, TRAINED_ON, Matcher, text_files
from samesense.matching.metrics import Metrics, measure
from samesense.matching.rules import as_read, ruled
from samesense.nets.base import Net, TwoBranched
from samesense.nets.catalogue import CATALOGUE
from samesense.runtime.pairs import run_pairs
from samesense.runtime.session import Graph
from samesense.store import Files, to_json
from samesense.tasks import TASKS, Calibration
from samesense.text.vocabulary import Corpus
from samesense.training.calibration import calibrate, choose_mix
from samesense.training.dataset import Dataset
from samesense.training.export import export
from samesense.training.loop.checkpoint import Checkpoint
from samesense.training.loop.forward import run_branches, run_net, uses_bf16
from samesense.training.loop.objectives import Objective
from samesense.training.loop.trainer import History, Trainer
from samesense.training.own_nets import check_own_net
from samesense.training.plan import Plan
from samesense.training.starts.initial_net import Built, build_net

_SAMPLED_PAIRS = 128


@dataclass(frozen=True)
class Fitted:
    config: dict[str, Any]
    parts: Files
    """The model's other files."""
    history: History
    dev: Metrics

    def matcher(self, threads: int | None, **record: object) -> Matcher:
        history = self.history
        training = {"finished": not history.interrupted, "best_epoch": history.best_epoch, "watched": history.dev}
        return Matcher({CONFIG: to_json(self.config | {"training": training | record}, 2), **self.parts}, threads)


def fit_net(data: Dataset, plan: Plan, checkpoint: Checkpoint | None = None) -> Fitted:
    with _own_torch_state(min(plan.threads, plan.net_class.useful_threads or plan.threads), plan.device):
        built = build_net(data, plan)
        objective = Objective(TASKS[data.labels.task], data.train, built.settings, data.taught)
        if not plan.init:
            _settle(built.net, built.corpus, objective, plan.seed)
        if plan.net_class not in CATALOGUE.values():
            check_own_net(plan.net, built, data)
        trainer = Trainer(replace(plan, settings=built.settings), built.net, built.corpus, objective)
        sides = as_read(data.labels.task, built.corpus, data.dev.left, data.dev.right)
        best = trainer.fit(lambda net: _judge(net, data, built.corpus, sides, plan), checkpoint)
        finish = partial(_finish, best.cpu(), built, data, sides, plan, trainer.history)
        # After Ctrl-C, the other processes may be anywhere.
        return finish() if trainer.history.interrupted else plan.processes.first(finish)


@contextmanager
def _own_torch_state(threads: int, device: torch.device) -> Iterator[None]:
    """The caller's random state, thread count and gradient mode are back as they were afterwards."""
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        with torch.random.fork_rng(devices=[device] if device.type == "cuda" else []), torch.enable_grad():
            yield
    finally:
        torch.set_num_threads(before)


@torch.no_grad()
def _settle(net: Net, corpus: Corpus, objective: Objective, seed: int) -> None:
    def sample() -> tuple[Tensor, float]:
        epoch = objective.draw(rng := np.random.default_rng(seed))
        rows = rng.permutation(len(epoch.left))[:_SAMPLED_PAIRS]
        outputs = run_net(net, net.limits.arrays(corpus, epoch.left[rows], epoch.right[rows, 0]))
        return outputs, float(epoch.targets.mean())

    net.eval().settle(sample)


def _judge(net: Net, data: Dataset, corpus: Corpus, sides: tuple[Ints, Ints], plan: Plan) -> float:
    """The watched dev metric. A net with two branches first gets the mix of them that suits the dev pairs."""
    task, bf16 = TASKS[data.labels.task], uses_bf16(plan.settings, plan.device)

    @torch.no_grad()
    def run(arrays: Named) -> Floats:
        return torch.stack(run_branches(net, arrays, bf16=bf16), dim=1).cpu().numpy()

    branches = np.nan_to_num(run_pairs(run, net.limits, corpus, *sides, threads=1))
    outputs = branches[:, 0]
    if isinstance(net, TwoBranched):
        net.mix.fill_(mix := choose_mix(task, branches, data.dev.targets))
        outputs = outputs + mix * (branches[:, 1] - outputs)
    return measure(task.name, data.dev, Calibration().apply(outputs), 0.5, data.words)[task.watched] or 0.0


def _finish(net: Net, built: Built, data: Dataset, sides: tuple[Ints, Ints], plan: Plan, history: History) -> Fitted:
    task, corpus, dev = TASKS[data.labels.task], built.corpus, data.dev
    graph = Graph(model := export(net, corpus, data.train.distinct_texts()))
    outputs = run_pairs(graph, net.limits, corpus, *sides, plan.threads)
    calibration = calibrate(task, outputs, dev.targets)
    config = {
        "net": plan.net,
        "settings": built.settings.model_dump(),
        "seed": plan.seed,
        "labels": asdict(data.labels),
        "samesense": version("samesense"),
        "columns": data.columns,
        "parameters": sum(weight.numel() for weight in net.parameters()),
        "pretrained": plan.pretrained.name if plan.pretrained else plan.init and plan.init.config["pretrained"],
        "sizes": asdict(built.sizes),
        "limits": asdict(net.limits),
        "calibration": asdict(calibration),
    }
    hashes = np.union1d(
        example_hashes(data.train, data.words, task.name),
        plan.init.trained_on() if plan.init else np.empty(0, np.int64),
    )
    parts = {GRAPH: model, TRAINED_ON: safetensors.numpy.save({"hashes": hashes})}
    parts |= text_files(data.segmenter, built.vocabulary)
    scores, (lowest, highest) = calibration.apply(outputs), ruled(task.name, corpus, *sides)
    scores[lowest], scores[highest] = 0, 1
    return Fitted(config, parts, history, measure(task.name, dev, scores, calibration.threshold, data.words))

"""One net, from a dataset to the files of a saved model."""

import logging
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial

import numpy as np
import safetensors.numpy
import torch
from torch import Tensor

from samesense.arrays import Floats, Ints, Named
from samesense.data.leakage import example_hashes
from samesense.data.pairs import compacted
from samesense.encoders.conversion import network_files, pair_config, torch_network
from samesense.log import show_notes
from samesense.matching.config import CONFIG, MatcherConfig, TrainingRecord
from samesense.matching.cross_encoder import NAMES
from samesense.matching.matcher import TRAINED_ON, Matcher
from samesense.matching.metrics import Metrics, measure
from samesense.matching.rules import calibrated, fixed_scores
from samesense.matching.scorers import GRAPH, model_order, open_scorer, text_file
from samesense.nets.base import Net, TwoBranched
from samesense.nets.catalogue import CATALOGUE
from samesense.nets.transformer import TransformerSettings
from samesense.runtime.pairs import run_pairs
from samesense.store import Files
from samesense.tasks import Calibration
from samesense.text.segmenters import WrittenSegmenter
from samesense.text.vocabulary import Corpus, Vocabulary
from samesense.training.calibration import calibrate, choose_mix
from samesense.training.dataset import Dataset
from samesense.training.export import export
from samesense.training.loop.checkpoint import Checkpoint
from samesense.training.loop.forward import own_torch_state, run_branches, run_net, uses_bf16
from samesense.training.loop.objectives import Objective
from samesense.training.loop.trainer import History, Trainer
from samesense.training.own_nets import check_own_net
from samesense.training.plan import Plan
from samesense.training.starts.initial_net import Built, build_net

_SAMPLED_PAIRS = 128


@dataclass(frozen=True)
class Fitted:
    config: MatcherConfig
    parts: Files
    """The model's other files."""
    history: History
    dev: Metrics

    def matcher(self, threads: int | None, run: str | None = None, dev: Mapping[str, Metrics] | None = None) -> Matcher:
        history = self.history
        record = TrainingRecord(
            finished=not history.interrupted,
            best_epoch=history.best_epoch,
            watched=history.dev,
            run=run,
            dev=dict(dev or {}),
        )
        return Matcher({CONFIG: replace(self.config, training=record).to_json(), **self.parts}, threads)


def fit_net(data: Dataset, plan: Plan, checkpoint: Checkpoint | None = None) -> Fitted:
    data = as_the_net_reads(data, plan)
    with own_torch_state(min(plan.threads, plan.net_class.useful_threads or plan.threads), plan.device):
        built = build_net(data, plan)
        objective = Objective(data.labels.kind, data.train, built.settings, data.taught)
        if not plan.init:
            _settle(built.net, built.corpus, objective, plan.seed)
        if plan.net_class not in CATALOGUE.values():
            check_own_net(plan.net, built, data)
        trainer = Trainer(replace(plan, settings=built.settings), built.net, built.corpus, objective)
        sides = model_order(data.labels.kind, built.corpus, data.dev.left, data.dev.right)
        best = trainer.fit(lambda net: _dev_metric(net, data, built.corpus, sides, plan), checkpoint)
        finish = partial(_finish, best.cpu(), built, data, plan, trainer.history)
        # After Ctrl-C, the other processes may be anywhere.
        return finish() if trainer.history.interrupted else plan.processes.first(finish)


def as_the_net_reads(data: Dataset, plan: Plan) -> Dataset:
    """A pretrained tokenizer gets the texts as written, or as the model that is trained further got them."""
    if not plan.reads_as_written:
        return data
    if plan.init:
        return data.read_by(plan.init.segmenter)
    plain = data.segmenter
    return data.read_by(
        WrittenSegmenter(dropped=plan.settings.dropped, dictionary=plain.dictionary, synonyms=plain.synonyms)
    )


@torch.no_grad()
def _settle(net: Net, corpus: Corpus, objective: Objective, seed: int) -> None:
    def sample() -> tuple[Tensor, float]:
        epoch = objective.draw(rng := np.random.default_rng(seed))
        rows = rng.permutation(len(epoch.left))[:_SAMPLED_PAIRS]
        outputs = run_net(net, net.limits.arrays(corpus, epoch.left[rows], epoch.right[rows, 0]))
        return outputs, float(epoch.targets.mean())

    net.eval().settle(sample)


def _dev_metric(net: Net, data: Dataset, corpus: Corpus, sides: tuple[Ints, Ints], plan: Plan) -> float:
    """The watched dev metric. A net with two branches first gets the mix of them that suits the dev pairs."""
    task, bf16 = data.labels.kind, uses_bf16(plan.settings, plan.device)

    @torch.no_grad()
    def run(arrays: Named) -> Floats:
        return torch.stack(run_branches(net, arrays, bf16=bf16), dim=1).cpu().numpy()

    branches = np.nan_to_num(run_pairs(run, net.limits, corpus, *sides, threads=1))
    outputs = branches[:, 0]
    if isinstance(net, TwoBranched):
        net.mix.fill_(mix := choose_mix(task, branches, data.dev.targets))
        outputs = outputs + mix * (branches[:, 1] - outputs)
    return measure(task, data.dev, Calibration().apply(outputs), 0.5, data.words)[task.watched] or 0.0


def _finish(net: Net, built: Built, data: Dataset, plan: Plan, history: History) -> Fitted:
    """The net is calibrated and measured as it will be used: exported, and in int8 if it is a transformer."""
    config = MatcherConfig(
        net=plan.net,
        scorer="cross-encoder" if plan.reads_as_written else "net",
        settings=built.settings.model_dump(),
        seed=plan.seed,
        labels=data.labels,
        columns=data.columns,
        parameters=sum(weight.numel() for weight in net.parameters()),
        pretrained=plan.pretrained.name if plan.pretrained else plan.init.saved.pretrained if plan.init else None,
        sizes=asdict(built.sizes),
        limits=net.limits,
    )
    task, dev = data.labels.kind, data.dev
    hashes = example_hashes(data.train, data.segmenter.identities(data.words), task)
    hashes = np.union1d(hashes, plan.init.trained_on()) if plan.init else np.unique(hashes)
    parts = {**_scorer_files(net, built, data, config), TRAINED_ON: safetensors.numpy.save({"hashes": hashes})}

    texts, left, right = compacted(data.words, dev.left, dev.right)
    with show_notes(logging.ERROR):  # cuts have been counted already
        outputs = open_scorer(config, parts, plan.threads)[1].outputs(texts, left, right)
    is_judged = np.isfinite(outputs).all(axis=1)
    calibration = calibrate(task, outputs[is_judged], dev.targets[is_judged])
    scores = calibrated(task, calibration, outputs)
    fixed = fixed_scores(task, data.segmenter, texts, left, right)
    scores[fixed == 0], scores[fixed == 1] = 0, 1
    metrics = measure(task, dev, scores, calibration.threshold, data.words)
    return Fitted(replace(config, calibration=calibration), parts, history, metrics)


def _scorer_files(net: Net, built: Built, data: Dataset, config: MatcherConfig) -> Files:
    if isinstance(built.vocabulary, Vocabulary):
        graph = export(net, built.corpus, data.train.distinct_texts())
        return {GRAPH: graph, **text_file(data.segmenter, built.vocabulary)}
    assert isinstance(built.settings, TransformerSettings)
    assert net.limits.longest
    description = built.sizes.pretrained
    most_tokens = 2 * net.limits.longest + sum(map(len, description["specials"]))
    form = pair_config(config.pretrained, description, most_tokens, float32=built.settings.float32)
    network = torch_network(net.get_submodule("model"), "classifier")
    return {**network_files(network, form, NAMES), **built.tokenizer_files, **text_file(data.segmenter)}

"""One net, from a dataset to the files of a saved model."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from functools import partial
from math import ceil
from statistics import fmean

import numpy as np
import safetensors.numpy
import torch
from torch import Tensor

from samesense.arrays import Floats, Ints, Named
from samesense.data.leakage import example_hashes
from samesense.data.pairs import compacted
from samesense.encoders.conversion import network_files, pair_config, torch_network
from samesense.encoders.sentence import NAMES as ENCODER_NAMES
from samesense.encoders.transformer import TransformerConfig
from samesense.log import show_notes
from samesense.matching.config import CONFIG, MatcherConfig, ScorerKind, TrainingRecord
from samesense.matching.cross_encoder import NAMES
from samesense.matching.matcher import TRAINED_ON, Matcher
from samesense.matching.metrics import Metrics, measure
from samesense.matching.scorers import GRAPH, model_order, open_scorer, text_file
from samesense.matching.tuned_encoder import HEAD
from samesense.nets.base import Net, TwoBranched
from samesense.nets.catalogue import CATALOGUE
from samesense.nets.encoder import Encoder
from samesense.nets.transformer import PretrainedSettings
from samesense.runtime.pairs import run_pairs
from samesense.store import Files
from samesense.tasks import Calibration
from samesense.text.segmenter import Words
from samesense.text.segmenters import WrittenSegmenter
from samesense.text.vocabulary import Corpus, Vocabulary
from samesense.training.calibration import calibrate, choose_mix
from samesense.training.dataset import Dataset
from samesense.training.export import export, export_head
from samesense.training.loop.checkpoint import Checkpoint
from samesense.training.loop.forward import own_torch_state, run_branches, run_net, uses_bf16
from samesense.training.loop.objectives import Objective
from samesense.training.loop.trainer import History, Trainer
from samesense.training.own_nets import check_own_net
from samesense.training.plan import Plan
from samesense.training.starts.initial_net import Built, build_net


@dataclass(frozen=True)
class Fitted:
    config: MatcherConfig
    files: Files
    """The model's other files."""
    history: History
    branch_mix: float | None
    """That of a net with two branches."""

    def matcher(self, threads: int | None, run: str | None = None, dev: Mapping[str, Metrics] | None = None) -> Matcher:
        return Matcher(self.all_files(run, dev), threads)

    def all_files(self, run: str | None = None, dev: Mapping[str, Metrics] | None = None) -> Files:
        record = replace(self.record(run), dev=dict(dev or {}))
        return {CONFIG: replace(self.config, training=record).to_json(), **self.files}

    def record(self, run: str | None) -> TrainingRecord:
        history = self.history
        return TrainingRecord(
            finished=not history.interrupted, best_epoch=history.best_epoch, watched=history.dev, run=run
        )

    def outputs(self, words: Sequence[Words], left: Ints, right: Ints, threads: int) -> Floats:
        """As the model will be used: exported, and in int8 if it is a transformer."""
        with show_notes(logging.ERROR):  # cuts have been counted already
            return open_scorer(self.config, self.files, threads)[1].outputs(*compacted(words, left, right))

    def with_calibration(self, calibration: Calibration) -> "Fitted":
        return replace(self, config=replace(self.config, calibration=calibration))


def fit_and_judge(data: Dataset, plan: Plan, checkpoint: Checkpoint | None = None) -> tuple[Fitted, Metrics]:
    """The net, calibrated on the dev pairs, and its figures on them."""
    data = as_the_net_reads(data, plan)
    fitted = fit_net(data, plan, checkpoint)

    def judge() -> tuple[Calibration, Metrics]:
        outputs = fitted.outputs(data.words, data.dev.left, data.dev.right, plan.threads)
        calibration = calibrate(data.labels.kind, outputs, data.dev.targets)
        return calibration, data.dev_metrics(outputs, calibration)

    calibration, metrics = judge() if fitted.history.interrupted else plan.processes.first(judge)
    return fitted.with_calibration(calibration), metrics


def fit_net(data: Dataset, plan: Plan, checkpoint: Checkpoint | None = None, *, like: Sequence[Fitted] = ()) -> Fitted:
    """Not yet calibrated. With `like`, settings, epochs and the mix of branches follow those fits, not dev data."""
    if like:
        settings = plan.settings.parse(like[0].config.settings)  # or more pairs might be given another recipe
        plan = replace(plan, settings=settings, epochs=ceil(fmean(fitted.history.best_epoch for fitted in like)))
    with own_torch_state(min(plan.threads, plan.net_class.useful_threads or plan.threads), plan.device):
        with show_notes(logging.ERROR) if plan.is_repeat else nullcontext():
            built = build_net(data, plan)
        objective = Objective(data.labels.kind, data.train, built.settings, data.taught)
        if not plan.init:
            _settle(built.net, built.corpus, objective, plan.seed)
        if plan.net_class not in CATALOGUE.values():
            check_own_net(plan.net, built, data)
        if like and isinstance(built.net, TwoBranched):
            built.net.mix.fill_(fmean(fitted.branch_mix or 0.0 for fitted in like))
        trainer = Trainer(replace(plan, settings=built.settings), built.net, built.corpus, objective)
        sides = model_order(data.labels.kind, built.corpus, data.dev.left, data.dev.right)
        judge = partial(_dev_metric, data=data, corpus=built.corpus, sides=sides, plan=plan)
        best = trainer.fit(judge if plan.net_class.stops_early and not like else None, checkpoint)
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
        rows = rng.permutation(len(epoch.left))[: net.sampled_pairs]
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
    start = plan.init or plan.pulled
    pretrained = plan.pretrained.name if plan.pretrained else start.saved.pretrained if start else None
    scorer, files = _scorer_files(net, built, data, pretrained)
    config = MatcherConfig(
        net=plan.net,
        scorer=scorer,
        settings=built.settings.model_dump(),
        seed=plan.seed,
        labels=data.labels,
        columns=data.columns,
        parameters=sum(weight.numel() for weight in net.parameters()),
        pretrained=pretrained,
        sizes=asdict(built.sizes),
        limits=net.limits,
    )
    hashes = example_hashes(data.train, data.segmenter.identities(data.words), data.labels.kind)
    hashes = np.union1d(hashes, plan.init.trained_on()) if plan.init else np.unique(hashes)
    files = {**files, TRAINED_ON: safetensors.numpy.save({"hashes": hashes})}
    return Fitted(config, files, history, net.mix.item() if isinstance(net, TwoBranched) else None)


def _scorer_files(net: Net, built: Built, data: Dataset, pretrained: str | None) -> tuple[ScorerKind, Files]:
    if isinstance(built.vocabulary, Vocabulary):
        graph = export(net, built.corpus, data.train.distinct_texts())
        return "net", {GRAPH: graph, **text_file(data.segmenter, built.vocabulary)}
    assert isinstance(built.settings, PretrainedSettings)
    assert net.limits.longest
    description, float32 = built.sizes.pretrained, built.settings.float32
    specials = sum(map(len, description["specials"]))
    model, files = net.get_submodule("model"), {**built.tokenizer_files, **text_file(data.segmenter)}
    if isinstance(net, Encoder):
        form = TransformerConfig(
            name=pretrained, int8=not float32, most_tokens=net.limits.longest + specials, specials=net.specials
        )
        files |= network_files(torch_network(model, "tokens"), form, ENCODER_NAMES)
        return "tuned encoder", files | {HEAD: export_head(net)}
    form = pair_config(pretrained, description, 2 * net.limits.longest + specials, float32=float32)
    return "cross-encoder", files | network_files(torch_network(model, "classifier"), form, NAMES)

"""One net, from a dataset to the files of a saved model."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import torch

from samesense.arrays import Floats, Named
from samesense.errors import InputError, counted
from samesense.evaluation import Metrics, measure
from samesense.matcher import CONFIG, GRAPH, TEXT, Matcher
from samesense.nets.base import Net, Sizes
from samesense.nets.catalogue import find_net
from samesense.nets.layers.embedding import Embedding
from samesense.nets.settings import Settings, VectorSettings
from samesense.runtime import Graph, run_pairs
from samesense.store import Files, to_json
from samesense.tasks import TASKS, Calibration
from samesense.text.batching import canonical_order
from samesense.text.vocabulary import Corpus, Vocabulary
from samesense.training.calibration import calibrate
from samesense.training.checkpoint import Checkpoint
from samesense.training.dataset import Dataset
from samesense.training.export import export
from samesense.training.loop import History, Trainer, run_net, uses_bf16
from samesense.training.objectives import Objective
from samesense.training.vectors import starting_vectors

_SAMPLED_PAIRS = 128
log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Plan:
    net: str
    settings: Settings
    epochs: int
    seed: int
    threads: int
    vectors: Path | None = None


@dataclass(frozen=True)
class Fitted:
    config: dict[str, Any]
    parts: Files
    """The model's other files."""
    history: History
    dev: Metrics


def build_net(data: Dataset, plan: Plan) -> tuple[Net, Settings, Vocabulary, Corpus]:
    """The untrained net, the settings that it really has, and the texts as it reads them."""
    texts, settings, start = data.train.distinct_texts(), plan.settings, None
    if isinstance(settings, VectorSettings):
        own = [data.words[at] for at in texts]
        start = starting_vectors(own, settings, plan.vectors, data.segmenter.fold, plan.seed)
        settings = settings.model_copy(update={"word_dim": start.words.shape[1]})
    elif plan.vectors:
        raise InputError(f"{plan.net} uses no word vectors; leave out --vectors, or choose another --net")
    vocabulary = start.vocabulary if start else Vocabulary([], [])
    corpus = vocabulary.encode(data.words)
    spare = start.spare_words if start else 0
    sizes = Sizes(
        words=len(vocabulary.state["words"]) - spare,
        spare_words=spare,
        characters=len(vocabulary.state["characters"]),
        usual_length=int(np.ceil(np.percentile(corpus.lengths[texts], 99))),
        outputs=len(data.labels.names) if data.labels.task == "classify" else 1,
        symmetric=TASKS[data.labels.task].symmetric,
    )
    torch.manual_seed(plan.seed)
    net = find_net(plan.net)(settings, sizes)
    for module in net.modules():
        if start and isinstance(module, Embedding):
            module.start(torch.from_numpy(start.words), torch.from_numpy(start.characters))
    net.prepare(corpus, texts)
    if cut := net.limits.count_cut(corpus, texts):
        log.warning(
            "%s reads the first %d words or Chinese characters of a text; cut %s of %s (--set length=N reads more)",
            plan.net, net.limits.longest, counted(cut, "training text"), f"{len(texts):,}",
        )  # fmt: skip
    return net, settings, vocabulary, corpus


def fit_net(data: Dataset, plan: Plan, checkpoint: Checkpoint | None) -> Fitted:
    with _own_torch_state(min(plan.threads, find_net(plan.net).useful_threads or plan.threads)):
        return _fit(data, plan, checkpoint)


@contextmanager
def _own_torch_state(threads: int) -> Iterator[None]:
    """The caller's random state, thread count and gradient mode are back as they were afterwards."""
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        with torch.random.fork_rng(devices=[]), torch.enable_grad():
            yield
    finally:
        torch.set_num_threads(before)


def _fit(data: Dataset, plan: Plan, checkpoint: Checkpoint | None) -> Fitted:
    net, settings, vocabulary, corpus = build_net(data, plan)
    task, dev = TASKS[data.labels.task], data.dev
    sides = canonical_order(corpus, dev.left, dev.right) if task.symmetric else (dev.left, dev.right)

    @torch.no_grad()
    def run(net: Net, arrays: Named) -> Floats:
        return run_net(net, arrays, bf16=uses_bf16(settings)).numpy()

    def judge(net: Net) -> float:
        outputs = run_pairs(partial(run, net), net.limits, corpus, *sides, threads=1)
        scores = Calibration().apply(np.nan_to_num(outputs))
        return measure(task.name, dev, scores, 0.5, data.words)[task.watched] or 0.0

    objective = Objective(task, data.train, settings.negatives)
    sample = objective.draw(rng := np.random.default_rng(plan.seed))
    rows = rng.permutation(len(sample.left))[:_SAMPLED_PAIRS]
    with torch.no_grad():
        arrays = partial(net.limits.arrays, corpus, sample.left[rows], sample.right[rows, 0])
        net.eval().settle(lambda: run_net(net, arrays()), float(sample.targets.mean()))
    trainer = Trainer(plan.net, net, settings, corpus, objective)
    best = trainer.fit(judge, plan.epochs, plan.seed, checkpoint)

    model = export(best, corpus, data.train.distinct_texts())
    graph = Graph(model)
    outputs = run_pairs(graph, net.limits, corpus, *sides, plan.threads)
    calibration = calibrate(task, outputs, dev.targets)
    config = {
        "net": plan.net,
        "settings": settings.model_dump(),
        "seed": plan.seed,
        "labels": asdict(data.labels),
        "samesense": version("samesense"),
        "columns": data.columns,
        "inputs": graph.inputs,
        "limits": asdict(net.limits),
        "calibration": asdict(calibration),
    }
    parts = {GRAPH: model, TEXT: to_json({"segmenter": data.segmenter.state, "vocabulary": vocabulary.state})}
    scores = Matcher({CONFIG: to_json(config), **parts}, plan.threads).score_encoded(corpus, dev.left, dev.right)
    return Fitted(config, parts, trainer.history, measure(task.name, dev, scores, calibration.threshold, data.words))

"""`samesense.train`."""

import hashlib
import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from os import PathLike
from pathlib import Path
from typing import Unpack

import numpy as np
import safetensors.numpy

from samesense.data.formats import Source
from samesense.data.table import ReadOptions
from samesense.data.terms import read_dictionary, read_synonyms
from samesense.errors import InputError
from samesense.evaluation import Metrics
from samesense.matcher import CONFIG, TRAINED_ON, Matcher
from samesense.nets.catalogue import BASELINE, DEFAULT, find_net
from samesense.notes import show_notes
from samesense.overlap import example_hashes
from samesense.runtime import usable_threads
from samesense.store import to_json
from samesense.tasks import find_task
from samesense.text.segmenter import Segmenter
from samesense.training.dataset import Dataset, load_dataset
from samesense.training.destination import Destination
from samesense.training.fitting import Plan, fit_net
from samesense.training.summary import TRIVIAL, summarise, trivial_metrics

MOST_EPOCHS = 50
log = logging.getLogger(__name__)


def train(
    pairs: Source,
    *,
    out: str | PathLike[str] | None = None,
    dev: Source | None = None,
    net: str | None = None,
    task: str | None = None,
    settings: Mapping[str, object] | None = None,
    epochs: int | None = None,
    seed: int = 0,
    vectors: str | PathLike[str] | None = None,
    dictionary: str | PathLike[str] | Iterable[str] = (),
    synonyms: str | PathLike[str] | Iterable[Sequence[str]] = (),
    baseline: bool = True,
    resume: bool = False,
    overwrite: bool = False,
    threads: int | None = None,
    quiet: bool = False,
    **options: Unpack[ReadOptions],
) -> Matcher:
    """Train a matcher on a path, a DataFrame, a Dataset or a list of tuples.

    With `out`, the model is saved there, and a checkpoint beside it lets `resume=True` carry on a broken run. Ctrl-C
    saves the best model so far and is raised again; without `out`, that model is returned.
    """
    net = net or DEFAULT
    plan = Plan(
        net=net,
        settings=find_net(net).settings_class.parse(settings or {}),
        epochs=MOST_EPOCHS if epochs is None else epochs,
        seed=seed,
        threads=usable_threads(threads),
        vectors=None if vectors is None else Path(vectors),
    )
    _check_numbers(plan.epochs, seed)
    task = task and find_task(task).name
    if resume and out is None:
        raise InputError("resume needs the out folder of the run to carry on")
    destination = None if out is None else Destination(Path(out), resume=resume, overwrite=overwrite)
    with show_notes(logging.WARNING if quiet else logging.INFO):
        segmenter = Segmenter(
            dropped=plan.settings.dropped, dictionary=read_dictionary(dictionary), synonyms=read_synonyms(synonyms)
        )
        data = load_dataset(pairs, dev, task, options, segmenter, seed)
        run = _run_id(data, plan)
        if destination and (finished := destination.finished(run, threads)):
            return finished
        figures = _baselines(data, plan, with_lexical=baseline and net != BASELINE)
        fitted = fit_net(data, plan, destination.checkpoint(run) if destination else None)
        figures[net], history = fitted.dev, fitted.history
        log.info("kept epoch %d of %d\n", history.best_epoch, len(history.dev))
        log.info("%s", summarise(net, data.labels.task, figures, len(data.dev)))
        record = {"run": run, "finished": not history.interrupted, "best_epoch": history.best_epoch}
        config = fitted.config | {"training": record | {"watched": history.dev, "dev": figures}}
        hashes = safetensors.numpy.save({"hashes": np.unique(example_hashes(data.train, data.words, data.labels.task))})
        matcher = Matcher({CONFIG: to_json(config, 2), TRAINED_ON: hashes, **fitted.parts}, threads)
        if destination:
            destination.save(matcher)
    return matcher


def _baselines(data: Dataset, plan: Plan, *, with_lexical: bool) -> dict[str, Metrics]:
    figures = {TRIVIAL[data.labels.task]: trivial_metrics(data)}
    if with_lexical:
        log.info("fitting the %s baseline", BASELINE)
        plan = replace(
            plan, net=BASELINE, settings=find_net(BASELINE).settings_class(), epochs=MOST_EPOCHS, vectors=None
        )
        with show_notes(logging.WARNING):
            fitted = fit_net(data, plan, None)
        if fitted.history.interrupted:
            raise KeyboardInterrupt
        figures[BASELINE] = fitted.dev
    return figures


def _run_id(data: Dataset, plan: Plan) -> str:
    """Stands for all that decides the model, except the number of epochs."""
    vectors = plan.vectors and plan.vectors.name
    described = [plan.net, plan.settings.model_dump(), plan.seed, vectors, asdict(data.labels), data.fingerprint()]
    return hashlib.sha256(to_json(described)).hexdigest()


def _check_numbers(epochs: int, seed: int) -> None:
    if epochs < 1:
        raise InputError(f"--epochs is {epochs}; give 1 or more")
    if not 0 <= seed < 2**32:
        raise InputError(f"--seed is {seed}; give a number from 0 to {2**32 - 1}")

"""`samesense.train`."""

import hashlib
import logging
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import asdict, replace
from pathlib import Path
from typing import Unpack

import numpy as np

from samesense.data.pairs import Pairs
from samesense.data.terms import read_dictionary, read_synonyms
from samesense.errors import InputError
from samesense.log import show_notes
from samesense.matching.matcher import Matcher, as_matcher
from samesense.matching.metrics import Metrics, measure
from samesense.nets.base import Net
from samesense.nets.catalogue import BASELINE
from samesense.store import to_json
from samesense.tables.formats import Source
from samesense.tables.table import ReadOptions
from samesense.tasks import TASKS, find_task
from samesense.text.segmenter import Segmenter
from samesense.training.augment.distillation import check_teacher, taught_by
from samesense.training.augment.hard_negatives import Band, check_band, with_hard_negatives
from samesense.training.dataset import Dataset, load_dataset
from samesense.training.destination import Destination
from samesense.training.fit import Fitted, fit_net
from samesense.training.loop.distributed import launched
from samesense.training.plan import Folder, Plan, make_plan
from samesense.training.starts.vectors import text_vectors
from samesense.training.summary import TRIVIAL, summarise, trivial_metrics

_MOST_BASELINE_ROWS = 500_000
log = logging.getLogger(__name__)


def train(
    pairs: Source,
    *,
    out: Folder | None = None,
    dev: Source | None = None,
    net: str | type[Net] | None = None,
    task: str | None = None,
    settings: Mapping[str, object] | None = None,
    epochs: int | None = None,
    seed: int = 0,
    vectors: Folder | None = None,
    pretrained: Folder | None = None,
    teacher: Matcher | Folder | None = None,
    init: Matcher | Folder | None = None,
    hard_negatives: Band | None = None,
    dictionary: Folder | Iterable[str] = (),
    synonyms: Folder | Iterable[Sequence[str]] = (),
    baseline: bool = True,
    resume: bool = False,
    overwrite: bool = False,
    device: str = "auto",
    threads: int | None = None,
    quiet: bool = False,
    **options: Unpack[ReadOptions],
) -> Matcher:
    """Train a matcher on a path, a DataFrame, a Dataset or a list of tuples.

    With `out`, the model is saved there, and a checkpoint beside it lets `resume=True` carry on a broken run. Ctrl-C
    saves the best model so far and is raised again; without `out`, that model is returned.
    """
    if resume and out is None:
        raise InputError("resume needs the out folder of the run to carry on")
    if hard_negatives is not None:
        check_band(hard_negatives)
    task, processes = task and find_task(task).name, launched()
    destination = None if out is None else Destination(Path(out), processes, resume=resume, overwrite=overwrite)
    level = logging.ERROR if processes.rank else logging.WARNING if quiet else logging.INFO
    with show_notes(level), destination.reserved() if destination else nullcontext():
        plan = make_plan(
            net, settings, epochs=epochs, seed=seed, threads=threads, device=device, processes=processes,
            vectors=vectors, pretrained=pretrained, init=init,
        )  # fmt: skip
        teacher, segmenter = as_matcher(teacher, plan.threads), _segmenter(plan, dictionary, synonyms)
        data = load_dataset(pairs, dev, task, options, segmenter, seed, init=plan.init, spellings=bool(teacher))
        if teacher:
            check_teacher(teacher, data.labels)
        may_fall_back = net is None and not plan.init
        extras = [may_fall_back, teacher and teacher.fingerprint(), hard_negatives, asdict(data.labels)]
        run = hashlib.sha256(to_json([*plan.identity(), *extras, data.fingerprint()])).hexdigest()
        if processes.first(lambda: run) != run:
            raise InputError("this process has other data or settings than the first; give all of them the same")
        if processes.count > 1 or plan.device.type != "cpu":
            log.info(
                "on %s, shared among %d process%s", plan.device.type, processes.count, "es" * (processes.count > 1)
            )
        if destination and (finished := destination.finished(run, threads)):
            return finished
        if hard_negatives is not None:
            data = _mined(data, plan, hard_negatives, in_dev=dev is None)
        figures = _starting_figures(data, plan)
        lexical = _fit_baseline(data, plan) if may_fall_back or (baseline and plan.net != BASELINE) else None
        if teacher:
            data = taught_by(teacher, data, plan.settings, seed)
        fitted = fit_net(data, plan, destination.checkpoint(run) if destination else None)
        figures |= ({BASELINE: lexical.dev} if lexical else {}) | {plan.net: fitted.dev}
        log.info("kept epoch %d of %d\n", fitted.history.best_epoch, len(fitted.history.dev))
        log.info("%s", summarise(plan.net, data.labels.task, figures, len(data.dev)))
        if may_fall_back and lexical:
            fitted = _better(fitted, lexical, TASKS[data.labels.task].watched)
        matcher = fitted.matcher(threads, run=run, dev=figures)
        if destination:
            destination.save(matcher)
    return matcher


def _segmenter(plan: Plan, dictionary: Folder | Iterable[str], synonyms: Folder | Iterable[Sequence[str]]) -> Segmenter:
    terms, sets = read_dictionary(dictionary), read_synonyms(synonyms)
    if not plan.init:
        return Segmenter(dropped=plan.settings.dropped, dictionary=terms, synonyms=sets)
    if terms or sets:
        raise InputError("--init keeps the model's own dictionary and synonyms; leave those options out")
    return plan.init.segmenter


def _mined(data: Dataset, plan: Plan, band: Band, *, in_dev: bool) -> Dataset:
    if data.labels.task != "rank" or not isinstance(data.train, Pairs):
        raise InputError(f"--hard-negatives is for rankings, and the task is {data.labels.task}; give --task rank")
    vectors = text_vectors(data.words, data.train.distinct_texts(), plan.vectors, data.segmenter.fold, plan.seed)
    rng, count = np.random.default_rng(plan.seed), plan.settings.negatives
    dev = with_hard_negatives(data.dev, vectors, band, count, rng) if in_dev else data.dev
    return replace(data, train=with_hard_negatives(data.train, vectors, band, 3 * count, rng), dev=dev)


def _starting_figures(data: Dataset, plan: Plan) -> dict[str, Metrics]:
    figures = {TRIVIAL[data.labels.task]: trivial_metrics(data)}
    if before := plan.init:
        scores = before.score_encoded(before.vocabulary.encode(data.words), data.dev.left, data.dev.right)
        figures["the --init model"] = measure(before.task, data.dev, scores, before.threshold, data.words)
    return figures


def _fit_baseline(data: Dataset, plan: Plan) -> Fitted:
    log.info("fitting the %s baseline", BASELINE)
    with show_notes(max(logging.WARNING, log.getEffectiveLevel())):
        alone = make_plan(BASELINE, {"dropped": plan.settings.dropped}, seed=plan.seed, threads=plan.threads)
        most = _MOST_BASELINE_ROWS // (1 + alone.settings.negatives if data.labels.task == "rank" else 1)
        if len(data.train) > most:
            rows = np.sort(np.random.default_rng(plan.seed).permutation(len(data.train))[:most])
            data = replace(data, train=data.train[rows])
        fitted = plan.processes.first(lambda: fit_net(data, alone))
    if fitted.history.interrupted:
        raise KeyboardInterrupt
    return fitted


def _better(fitted: Fitted, lexical: Fitted, metric: str) -> Fitted:
    if (fitted.dev[metric] or 0.0) >= (lexical.dev[metric] or 0.0):
        return fitted
    log.warning("%s did better on dev, so it is the model; --net %s keeps that net", BASELINE, fitted.config["net"])
    return replace(lexical, history=replace(lexical.history, interrupted=fitted.history.interrupted))

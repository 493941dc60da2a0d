"""`samesense.train`."""

import hashlib
import logging
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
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
from samesense.tasks import Task, find_task
from samesense.text.segmenter import DROPPED, Segmenter
from samesense.text.segmenters import WrittenSegmenter
from samesense.training.augment.distillation import check_teacher, taught_by
from samesense.training.augment.hard_negatives import Band, check_band, with_hard_negatives
from samesense.training.dataset import Dataset, load_dataset
from samesense.training.destination import Destination
from samesense.training.fit import Fitted, as_the_net_reads, fit_net
from samesense.training.loop.distributed import launched
from samesense.training.plan import Folder, Plan, make_plan
from samesense.training.starts.vectors import text_vectors
from samesense.training.summary import summarise, trivial_metrics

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
    """Train a matcher. Ctrl-C saves the best model so far and is raised again; without `out`, that model is returned.

    Args:
        pairs: A path, a DataFrame, a Dataset, or a list of tuples or dicts: labelled pairs, matching pairs, triples,
            or texts with their groups.
        out: The folder to save the model in. A checkpoint beside it lets a broken run carry on.
        dev: Data that decides when to stop, the calibration and the threshold. By default, a part of `pairs`.
        net: A name from `samesense nets`, or a `Net` class. By default `swift`, or `lexical` if that does better.
        task: paraphrase, classify, grade or rank. By default the data's shape decides.
        settings: The net's settings, as `samesense nets NAME` lists them.
        epochs: The most epochs; by default 50, and 4 for a transformer.
        seed: Seeds the split and the training.
        vectors: A GloVe, word2vec or fastText file to start the word vectors from.
        pretrained: A Hugging Face name or folder: the model that `transformer` fine-tunes, or whose token table
            starts a small net's vectors.
        teacher: A matcher, or its folder, whose scores the net learns from as well.
        init: A matcher, or its folder, to train further.
        hard_negatives: For a ranking, the band of cosines, like `(0.7, 0.8)`, in which to mine wrong candidates.
        dictionary: Chinese words to keep whole, or a file of them.
        synonyms: Sets of terms that mean the same, or a file of them.
        baseline: With `net` or `init`, whether to fit `lexical` too, for the closing table.
        resume: Carry on the unfinished run in `out`.
        overwrite: Replace the model in `out`.
        device: auto, cpu or cuda.
        threads: Cores to use; by default all that are available.
        quiet: Print warnings only.
        options: How to read the tables: `left`, `right`, `label`, `text`, `group`, `positive`, `sheet`, `encoding`
            and `truncate`.
    """
    if resume and out is None:
        raise InputError("resume needs the out folder of the run to carry on")
    if hard_negatives is not None:
        check_band(hard_negatives)
    sources = _Sources(pairs, dev, find_task(task) if task else None, options, dictionary, synonyms)
    processes = launched()
    destination = None if out is None else Destination(Path(out), processes, resume=resume, overwrite=overwrite)
    level = logging.ERROR if processes.rank else logging.WARNING if quiet else logging.INFO
    with show_notes(level), destination.reserved() if destination else nullcontext():
        plan = make_plan(
            net, settings, epochs=epochs, seed=seed, threads=threads, device=device, processes=processes,
            vectors=vectors, pretrained=pretrained, init=init,
        )  # fmt: skip
        extras = _Extras(
            teacher=as_matcher(teacher, plan.threads),
            hard_negatives=hard_negatives,
            has_baseline=baseline and plan.net != BASELINE,
            may_fall_back=net is None and not plan.init,
        )
        return _run(sources, plan, extras, destination, threads)


@dataclass(frozen=True)
class _Sources:
    """What is read, and how."""

    pairs: Source
    dev: Source | None
    task: Task | None
    options: ReadOptions
    dictionary: Folder | Iterable[str]
    synonyms: Folder | Iterable[Sequence[str]]

    def load(self, plan: Plan, *, spellings: bool) -> Dataset:
        segmenter = self._segmenter(plan)
        return load_dataset(
            self.pairs, self.dev, self.task, self.options, segmenter, plan.seed, init=plan.init, spellings=spellings
        )

    def _segmenter(self, plan: Plan) -> Segmenter:
        """That of the split and the baseline too. A pretrained tokenizer gets the texts as written later on."""
        terms, sets = read_dictionary(self.dictionary), read_synonyms(self.synonyms)
        if not plan.init:
            dropped = DROPPED if plan.reads_as_written else plan.settings.dropped
            return Segmenter(dropped=dropped, dictionary=terms, synonyms=sets)
        if terms or sets:
            raise InputError("--init keeps the model's own dictionary and synonyms; leave those options out")
        return plan.init.segmenter.plain if isinstance(plan.init.segmenter, WrittenSegmenter) else plan.init.segmenter


@dataclass(frozen=True, kw_only=True)
class _Extras:
    """What a run does beside fitting its net."""

    teacher: Matcher | None
    hard_negatives: Band | None
    has_baseline: bool
    may_fall_back: bool
    """Whether the baseline is saved in the net's place if it does better."""


def _run(
    sources: _Sources, plan: Plan, extras: _Extras, destination: Destination | None, threads: int | None
) -> Matcher:
    data = sources.load(plan, spellings=bool(extras.teacher) or plan.reads_as_written)
    if extras.teacher:
        check_teacher(extras.teacher, data.labels)
    run = _run_name(data, plan, extras)
    finished = destination.finished(run, threads) if destination else None
    if finished:
        return finished
    if extras.hard_negatives is not None:
        data = _mined(data, plan, extras.hard_negatives, in_dev=sources.dev is None)

    figures = _starting_figures(data, plan)
    lexical = None
    if extras.has_baseline or extras.may_fall_back:
        lexical = _fit_baseline(data, plan)
        figures[BASELINE] = lexical.dev
    if extras.teacher:
        data = taught_by(extras.teacher, data, plan.settings, plan.seed)
    fitted = fit_net(data, plan, destination.checkpoint(run) if destination else None)
    figures[plan.net] = fitted.dev
    log.info("kept epoch %d of %d\n", fitted.history.best_epoch, len(fitted.history.dev))
    log.info("%s", summarise(plan.net, data.labels.kind, figures, len(data.dev)))

    if extras.may_fall_back and lexical:
        fitted = _better(fitted, lexical, data.labels.kind.watched)
    matcher = fitted.matcher(threads, run, figures)
    if destination:
        destination.save(matcher)
    return matcher


def _run_name(data: Dataset, plan: Plan, extras: _Extras) -> str:
    """A hash of all that decides the model, which every process of a run must share."""
    teacher = extras.teacher and extras.teacher.fingerprint()
    deciding = [*plan.identity(), extras.may_fall_back, teacher, extras.hard_negatives, asdict(data.labels)]
    run = hashlib.sha256(to_json([*deciding, data.fingerprint()])).hexdigest()
    processes = plan.processes
    if processes.first(lambda: run) != run:
        raise InputError("this process has other data or settings than the first; give all of them the same")
    if processes.count > 1 or plan.device.type != "cpu":
        log.info("on %s, shared among %d process%s", plan.device.type, processes.count, "es" * (processes.count > 1))
    return run


def _mined(data: Dataset, plan: Plan, band: Band, *, in_dev: bool) -> Dataset:
    if not data.labels.kind.ranks or not isinstance(data.train, Pairs):
        raise InputError(f"--hard-negatives is for rankings, and the task is {data.labels.task}; give --task rank")
    vectors = text_vectors(data.words, data.train.distinct_texts(), plan.vectors, data.segmenter.fold, plan.seed)
    rng, count = np.random.default_rng(plan.seed), plan.settings.negatives
    dev = with_hard_negatives(data.dev, vectors, band, count, rng) if in_dev else data.dev
    return replace(data, train=with_hard_negatives(data.train, vectors, band, 3 * count, rng), dev=dev)


def _starting_figures(data: Dataset, plan: Plan) -> dict[str, Metrics]:
    figures = {data.labels.kind.trivial_model: trivial_metrics(data)}
    before = plan.init
    if before:
        scores = before.score_words(as_the_net_reads(data, plan).words, data.dev.left, data.dev.right)
        figures["the --init model"] = measure(before.kind, data.dev, scores, before.threshold, data.words)
    return figures


def _fit_baseline(data: Dataset, plan: Plan) -> Fitted:
    log.info("fitting the %s baseline", BASELINE)
    with show_notes(max(logging.WARNING, log.getEffectiveLevel())):
        alone = make_plan(BASELINE, {"dropped": data.segmenter.dropped}, seed=plan.seed, threads=plan.threads)
        most = _MOST_BASELINE_ROWS // (1 + alone.settings.negatives if data.labels.kind.ranks else 1)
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
    log.warning("%s did better on dev, so it is the model; --net %s keeps that net", BASELINE, fitted.config.net)
    return replace(lexical, history=replace(lexical.history, interrupted=fitted.history.interrupted))

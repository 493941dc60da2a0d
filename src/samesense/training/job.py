"""One call of `train`, from its dataset to the saved matcher."""

import hashlib
import logging
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial

import numpy as np

from samesense.data.pairs import Pairs
from samesense.errors import InputError
from samesense.matching.matcher import Matcher
from samesense.matching.metrics import Metrics, measure
from samesense.nets.catalogue import BASELINE
from samesense.store import to_json
from samesense.text.segmenters import WrittenSegmenter
from samesense.training.augment.distillation import check_teacher, taught_by
from samesense.training.augment.hard_negatives import Band, with_hard_negatives
from samesense.training.baseline import baseline_plan, thinned
from samesense.training.cross_fitting import CrossFitter
from samesense.training.dataset import Dataset
from samesense.training.destination import Destination
from samesense.training.fit import fit_and_judge
from samesense.training.loop.checkpoint import Checkpoint
from samesense.training.plan import Plan
from samesense.training.preset_run import PresetRun
from samesense.training.presets import Preset
from samesense.training.starts.vectors import text_vectors
from samesense.training.summary import summarise, trivial_metrics

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Extras:
    """What a run has beside its data and its nets."""

    teacher: Matcher | None
    hard_negatives: Band | None
    before: Matcher | None
    """The model that is trained further."""


@dataclass(frozen=True)
class Job:
    data: Dataset
    plan: Plan
    """Of the one net, or of a preset's small one."""
    extras: Extras
    destination: Destination | None
    threads: int | None
    """The matcher's."""

    def __post_init__(self) -> None:
        if self.extras.teacher:
            check_teacher(self.extras.teacher, self.data.labels)

    def run_net(self, *, has_baseline: bool) -> Matcher:
        return self._saved([], partial(self._train_net, has_baseline=has_baseline and self.plan.net != BASELINE))

    def run_preset(self, preset: Preset, make_plan: Callable[..., Plan], *, has_baseline: bool) -> Matcher:
        slow_plans = [
            replace(plan, epochs=min(plan.epochs, self.plan.epochs)) for plan in preset.slow_plans(self.data, make_plan)
        ]
        thorough = self.plan.settings.with_time_to_spare(self.data.epoch_pairs(self.plan.settings.negatives))

        def train(run: str) -> Matcher:
            fitter = CrossFitter(self._with_hard_negatives(self.data), partial(self._next_checkpoint, run))
            return PresetRun(
                name=run,
                plan=replace(self.plan, settings=thorough) if slow_plans else self.plan,
                slow_plans=slow_plans,
                teach=self._taught,
                has_baseline=has_baseline and self.plan.net != BASELINE,
                fitter=fitter,
                figures=self._starting_figures(fitter.data),
                threads=self.threads,
            ).matcher()

        return self._saved([preset.name, *(plan.identity() for plan in slow_plans)], train)

    def _train_net(self, run: str, *, has_baseline: bool) -> Matcher:
        data, plan = self._with_hard_negatives(replace(self.data, whole=None)), self.plan
        figures = self._starting_figures(data)
        if has_baseline:
            log.info("fitting the %s baseline", BASELINE)
            lexical, figures[BASELINE] = fit_and_judge(thinned(data), baseline_plan(data, plan))
            if lexical.history.interrupted:
                raise KeyboardInterrupt
        fitted, figures[plan.net] = fit_and_judge(self._taught(data), plan, self._next_checkpoint(run))
        log.info("kept epoch %d of %d\n", fitted.history.best_epoch, fitted.history.epochs)
        log.info("%s", summarise(plan.net, data, figures))
        return fitted.matcher(self.threads, run, figures)

    def _saved(self, choices: Sequence[object], train: Callable[[str], Matcher]) -> Matcher:
        run = self._run_name(choices)
        finished = self.destination.finished(run, self.threads) if self.destination else None
        if finished:
            return finished
        matcher = train(run)
        if self.destination:
            self.destination.save(matcher)
        return matcher

    def _run_name(self, choices: Sequence[object]) -> str:
        """A hash of all that decides the model, which every process of a run must share."""
        plan, extras, processes = self.plan, self.extras, self.plan.processes
        teacher = extras.teacher and extras.teacher.fingerprint()
        deciding = [*plan.identity(), *choices, teacher, extras.hard_negatives, asdict(self.data.labels)]
        run = hashlib.sha256(to_json([*deciding, self.data.fingerprint()])).hexdigest()
        if processes.first(lambda: run) != run:
            raise InputError("this process has other data or settings than the first; give all of them the same")
        if processes.count > 1 or plan.device.type != "cpu":
            plural = "es" * (processes.count > 1)
            log.info("on %s, shared among %d process%s", plan.device.type, processes.count, plural)
        return run

    def _next_checkpoint(self, run: str) -> Checkpoint | None:
        return self.destination.next_checkpoint(run) if self.destination else None

    def _taught(self, data: Dataset) -> Dataset:
        teacher = self.extras.teacher
        return taught_by(teacher, data, self.plan.settings, self.plan.seed) if teacher else data

    def _with_hard_negatives(self, data: Dataset) -> Dataset:
        """A --dev file stays as it is."""
        band, plan = self.extras.hard_negatives, self.plan
        if band is None:
            return data
        if not data.labels.kind.ranks or not isinstance(data.train, Pairs):
            raise InputError(f"--hard-negatives is for rankings, and the task is {data.labels.task}; give --task rank")
        vectors = text_vectors(data.words, data.train.distinct_texts(), plan.vectors, data.segmenter.fold, plan.seed)
        rng, count = np.random.default_rng(plan.seed), plan.settings.negatives
        dev = data.dev if self.data.whole is None else with_hard_negatives(data.dev, vectors, band, count, rng)
        train = with_hard_negatives(data.train, vectors, band, 3 * count, rng)
        whole = (
            with_hard_negatives(data.whole, vectors, band, 3 * count, rng) if isinstance(data.whole, Pairs) else None
        )
        return replace(data, train=train, dev=dev, whole=whole)

    def _starting_figures(self, data: Dataset) -> dict[str, Metrics]:
        figures = {data.labels.kind.trivial_model: trivial_metrics(data)}
        before = self.extras.before
        if before:
            is_written = isinstance(before.segmenter, WrittenSegmenter)
            words = data.read_by(before.segmenter).words if is_written else data.words
            scores = before.score_words(words, data.dev.left, data.dev.right)
            figures["the --init model"] = measure(before.kind, data.dev, scores, before.threshold, data.words)
        return figures

"""A preset's run: cross-fit its nets, keep those that earn their cost, train them on all data, and mix them."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

from samesense.arrays import Floats
from samesense.matching.config import CONFIG, MatcherConfig
from samesense.matching.matcher import TRAINED_ON, Matcher
from samesense.matching.metrics import Metrics
from samesense.matching.mix import joined_files
from samesense.matching.scorers import TEXT
from samesense.nets.catalogue import BASELINE
from samesense.store import Files
from samesense.tasks import Calibration
from samesense.training.baseline import baseline_plan, thinned
from samesense.training.calibration import calibrate, with_threshold
from samesense.training.cross_fitting import CrossFitter, Part
from samesense.training.dataset import Dataset
from samesense.training.fit import Fitted
from samesense.training.mixing import earns_its_cost, fit_stages, mixed_logits, watched_metric, with_shortcuts
from samesense.training.plan import Plan
from samesense.training.presets import CROSS_ENCODER
from samesense.training.summary import scoring_speed, summarise

MIX = "mix"
log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class PresetRun:
    name: str
    """A hash of all that decides the model."""
    plan: Plan
    slow_plans: list[Plan]
    teach: Callable[[Dataset], Dataset]
    """For the small net."""
    has_baseline: bool
    fitter: CrossFitter
    figures: dict[str, Metrics]
    """The closing table, which gains a row with each net."""
    threads: int | None

    def matcher(self) -> Matcher:
        """After Ctrl-C, the small net as it was first fitted."""
        try:
            return self._finished()
        except KeyboardInterrupt:
            first = self.fitter.first_fits.get(self.plan.net)
            if first is None:
                raise
            unfinished = replace(first, history=replace(first.history, interrupted=True))
            return unfinished.matcher(self.threads, self.name, self.figures)

    def _finished(self) -> Matcher:
        lexical = self._judged(baseline_plan(self.fitter.data, self.plan), thinned) if self.has_baseline else None
        parts = [self._better(self._judged(self.plan, self.teach), lexical)]
        tried = [self._judged(plan, lambda fold: fold) for plan in self.slow_plans]
        for part in tried:
            if self.plan.processes.first(partial(self._is_worth_adding, parts, part)):
                parts.append(part)
        parts = list(map(self.fitter.refit, parts))
        matcher = Matcher(self.plan.processes.first(lambda: self._files(parts)), self.threads)
        if log.isEnabledFor(logging.INFO):
            self._note_closing_table(matcher, tried)
        return matcher

    def _judged(self, plan: Plan, prepare: Callable[[Dataset], Dataset]) -> Part:
        part = self.fitter.cross_fit(plan, prepare)
        self.figures[plan.net] = self.fitter.data.dev_metrics(part.outputs, self._calibrated(part).config.calibration)
        return part

    def _calibrated(self, part: Part) -> Fitted:
        data = self.fitter.data
        return part.model.with_calibration(calibrate(data.labels.kind, part.outputs, data.dev.targets))

    def _better(self, small: Part, lexical: Part | None) -> Part:
        metric, net = self.fitter.data.labels.kind.watched, small.plan.net
        if not lexical or small.plan.init or (self.figures[net][metric] or 0) >= (self.figures[BASELINE][metric] or 0):
            return small
        log.warning("%s did better on dev, so it takes the place of %s; --net %s keeps that net", BASELINE, net, net)
        return lexical

    def _is_worth_adding(self, parts: list[Part], part: Part) -> bool:
        data, outputs = self.fitter.data, _outputs([*parts, part])
        stages = fit_stages(data.labels.kind, outputs, data.dev.targets)
        before, after = watched_metric(data, stages[:-1], outputs), watched_metric(data, stages, outputs)
        if earns_its_cost(before, after, len(data.dev), at_any_cost=part.plan.net == CROSS_ENCODER):
            return True
        metric = data.labels.kind.watched
        log.info(
            "%s is left out: it adds %+.3f in %s, which is not worth its time", part.plan.net, after - before, metric
        )
        return False

    def _files(self, parts: list[Part]) -> Files:
        models = list(map(self._calibrated, parts))
        if len(parts) == 1:
            return models[0].all_files(self.name, self.figures)
        data, outputs = self.fitter.data, _outputs(parts)
        stages = with_shortcuts(data, fit_stages(data.labels.kind, outputs, data.dev.targets), outputs)
        logits = mixed_logits(stages, outputs)
        calibration = with_threshold(data.labels.kind, Calibration(), logits, data.dev.targets)
        first = models[0]
        config = MatcherConfig(
            net="+".join(outputs),
            scorer="mix",
            settings=first.config.settings,
            seed=first.config.seed,
            labels=data.labels,
            columns=data.columns,
            parameters=sum(model.config.parameters for model in models),
            pretrained=models[1].config.pretrained,
            stages=stages,
            calibration=calibration,
            training=replace(first.record(self.name), dev=self.figures | {MIX: data.dev_metrics(logits, calibration)}),
        )
        own = {CONFIG: config.to_json(), TEXT: first.files[TEXT], TRAINED_ON: first.files[TRAINED_ON]}
        return own | joined_files({model.config.net: model.all_files() for model in models})

    def _note_closing_table(self, matcher: Matcher, tried: list[Part]) -> None:
        data, chosen = self.fitter.data, MIX if matcher.saved.stages else matcher.saved.net
        timed = {part.plan.net: part.model.matcher(self.threads) for part in tried} | matcher.parts()
        speeds = {name: scoring_speed(model, data) for name, model in (timed | {chosen: matcher}).items()}
        table = summarise(chosen, data, matcher.saved.training.dev, speeds, own=[self.plan.net, *timed])
        log.info("\n%s", table)


def _outputs(parts: list[Part]) -> Mapping[str, Floats]:
    return {part.plan.net: part.outputs for part in parts}

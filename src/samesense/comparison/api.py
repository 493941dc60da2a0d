"""`samesense.compare`."""

import hashlib
import logging
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from importlib.metadata import version
from statistics import fmean, stdev
from typing import Any, Unpack

import numpy as np

from samesense.comparison.record import Record, Run
from samesense.comparison.results import Comparison, Result
from samesense.data.examples import Examples, read_examples
from samesense.errors import InputError, quote
from samesense.log import job_notes, show_notes
from samesense.matching.matcher import Matcher
from samesense.nets.base import Net
from samesense.nets.catalogue import BASELINE, DEFAULT, find_net
from samesense.nets.settings import VectorSettings, assignments
from samesense.store import to_json
from samesense.tables.formats import Source
from samesense.tables.table import ReadOptions
from samesense.tasks import find_task
from samesense.text.segmenter import DROPPED, Segmenter
from samesense.training.dataset import Dataset, load_dataset
from samesense.training.fit import fit_and_judge
from samesense.training.plan import Folder, Plan, make_plan

USUAL_NETS = (BASELINE, DEFAULT, "wordembed", "arc1", "arc2", "esim")
_TIMED_PAIRS = 5000
log = logging.getLogger(__name__)


def compare(
    pairs: Source,
    test: Source,
    *,
    nets: Iterable[str | type[Net]] | None = None,
    seeds: int = 3,
    dev: Source | None = None,
    task: str | None = None,
    settings: Mapping[str, object] | None = None,
    epochs: int | None = None,
    vectors: Folder | None = None,
    pretrained: Folder | None = None,
    record: Folder | None = None,
    device: str = "auto",
    threads: int | None = None,
    quiet: bool = False,
    **options: Unpack[ReadOptions],
) -> Comparison:
    """Train each net with each seed on one split, and measure it on `test`.

    A net is a name, a name with settings like "abcnn:variant=1", or a class. `settings`, `vectors` and `pretrained`
    go to each net that can use them. Each finished run is added to the file `record`, and is never run again.
    """
    if seeds < 1:
        raise InputError(f"--seeds is {seeds}; give 1 or more")
    with job_notes(quiet=quiet):
        nets = USUAL_NETS if nets is None else nets.split(",") if isinstance(nets, str) else nets
        plans = _plans(nets, settings or {}, vectors, pretrained, epochs=epochs, threads=threads, device=device)
        segmenter = Segmenter(dropped=str((settings or {}).get("dropped", DROPPED)))
        spellings = any(plan.reads_as_written for plan in plans.values())
        data = load_dataset(pairs, dev, find_task(task) if task else None, options, segmenter, 0, spellings=spellings)
        held = read_examples(test, options, labels=data.labels, remembered=data.columns, keep_blank_texts=True)
        given = [version("samesense"), data.labels.task, data.fingerprint(), held.texts, held.targets.tolist()]
        runs = Record(record, hashlib.sha256(to_json(given)).hexdigest())
        results = [_result(name, plan, seeds, data, held, runs) for name, plan in plans.items()]
    return Comparison(data.labels.task, results)


def _plans(
    nets: Iterable[str | type[Net]],
    shared: Mapping[str, object],
    vectors: Folder | None,
    pretrained: Folder | None,
    **options: Any,
) -> dict[str, Plan]:
    """All are checked before the first is trained."""
    plans, unused = {}, set(shared)
    for net in nets:
        name, *own = net.strip().split(":") if isinstance(net, str) else (net,)
        title, net_class = find_net(name)
        fields, changes = net_class.settings_class.model_fields, assignments(map(str, own))
        if "dropped" in changes:
            raise InputError("all nets read the same texts; give dropped with --set")
        has_vectors = issubclass(net_class.settings_class, VectorSettings)
        plans[":".join([title, *map(str, own)])] = make_plan(
            net_class,
            {key: value for key, value in shared.items() if key in fields} | changes,
            vectors=vectors if has_vectors else None,
            pretrained=pretrained if net_class.vocabulary == "subwords" or (has_vectors and not vectors) else None,
            **options,
        )
        unused -= fields.keys()
    if not plans:
        raise InputError("there are no nets to compare; name some with --nets")
    if unused:
        raise InputError(f"none of these nets has the setting {quote(min(unused))}; see `samesense nets NAME`")
    return plans


def _result(name: str, plan: Plan, seeds: int, data: Dataset, test: Examples, record: Record) -> Result:
    runs = []
    for seed in range(seeds):
        if (key := record.key(seeded := replace(plan, seed=seed))) in record.runs:
            log.info("%s, seed %d: taken from %s", name, seed, record.path)
        else:
            log.info("%s, seed %d", name, seed)
            try:
                run = {"net": name, "seed": seed, **_run(seeded, data, test)}
            except Exception as error:  # whatever a net does wrong, the others still run
                log.warning("%s failed: %s", name, reason := f"{type(error).__name__}: {error}".split("\n")[0])
                return Result(name, error=reason)
            record.add(key, run)
        runs.append(record.runs[key])
    columns = {metric: [run["metrics"][metric] for run in runs] for metric in runs[0]["metrics"]}
    means: Run = {
        key: fmean(run[key] for run in runs) for key in ("dev", "megabytes", "train_seconds", "pairs_a_second")
    }
    return Result(
        net=name,
        seeds=seeds,
        metrics={metric: None if None in found else fmean(found) for metric, found in columns.items()},
        spread={metric: None if None in found or seeds == 1 else stdev(found) for metric, found in columns.items()},
        parameters=runs[0]["parameters"],
        **means,
    )


def _run(plan: Plan, data: Dataset, test: Examples) -> Run:
    started = time.perf_counter()
    fitted, dev = fit_and_judge(data, plan)
    if fitted.history.interrupted:
        raise KeyboardInterrupt
    seconds, matcher, task = time.perf_counter() - started, fitted.matcher(plan.threads), data.labels.kind
    evaluation = matcher.evaluation(test)
    metrics = {name: evaluation.metrics[name] for name in task.metrics if name != "queries"}
    if task.is_equivalence:
        right = np.where(evaluation.pairs.targets == 1, evaluation.scores, 1 - evaluation.scores)
        metrics["loss"] = float(-np.log(right.clip(1e-7)).mean())
    timed = evaluation.pairs[np.arange(min(len(evaluation.pairs), _TIMED_PAIRS))]
    return {
        "dev": dev[task.watched] or 0.0,
        "parameters": matcher.saved.parameters,
        "megabytes": sum(map(len, matcher.files.values())) / 1e6,
        "train_seconds": seconds,
        "pairs_a_second": _speed(matcher, *evaluation.spelled(timed)),
        "metrics": metrics,
    }


def _speed(matcher: Matcher, left: Sequence[str], right: Sequence[str]) -> float:
    with show_notes(logging.ERROR):
        started = time.perf_counter()
        matcher.score_texts(left, right)
        return len(left) / (time.perf_counter() - started)

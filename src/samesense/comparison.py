"""`samesense.compare`: several nets on the same splits."""

import hashlib
import inspect
import json
import logging
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from statistics import fmean, stdev
from typing import Any, Unpack
from uuid import uuid4

import numpy as np

from samesense.data.examples import Examples, read_examples
from samesense.data.formats import Source
from samesense.data.table import ReadOptions
from samesense.errors import InputError, quote
from samesense.matcher import Matcher
from samesense.nets.base import Net
from samesense.nets.catalogue import BASELINE, DEFAULT, find_net
from samesense.nets.settings import VectorSettings, assignments
from samesense.notes import show_notes
from samesense.store import to_json
from samesense.tasks import TASKS, find_task
from samesense.text.segmenter import DROPPED, Segmenter
from samesense.training.dataset import Dataset, load_dataset
from samesense.training.fitting import fit_net
from samesense.training.plan import Folder, Plan, make_plan

USUAL_NETS = (BASELINE, DEFAULT, "wordembed", "arc1", "arc2", "esim")
_TIMED_PAIRS = 5000
_LINE_START = b'{"run": "'
Run = dict[str, Any]
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Result:
    """One net's figures, as means over its seeds. A net that failed has `error` and no figures."""

    net: str
    error: str | None = None
    seeds: int = 0
    metrics: dict[str, float | None] | None = None
    spread: dict[str, float | None] | None = None
    """Standard deviations over the seeds; None for a single seed."""
    dev: float | None = None
    """The metric that stopped training, on dev data. Choose by this, and the test figures stay honest."""
    parameters: int | None = None
    megabytes: float | None = None
    train_seconds: float | None = None
    pairs_a_second: float | None = None


@dataclass(frozen=True)
class Comparison:
    task: str
    results: list[Result]

    def table(self) -> list[list[str]]:
        """A header, then a row for each net."""
        task = TASKS[self.task]
        names = [name for name in task.metrics if name not in ("queries", "precision", "recall")]
        rows = [["net", *names, f"dev {task.watched}", "parameters", "MB", "training", "pairs/s"]]
        for found in self.results:
            if not (found.metrics and found.spread):
                rows.append([found.net, *[""] * (len(rows[0]) - 2), f"failed: {found.error}"])
                continue
            quality = [
                "undefined" if (mean := found.metrics[name]) is None
                else f"{mean:.3f}" + ("" if found.spread[name] is None else f" ± {found.spread[name]:.3f}")
                for name in names
            ]  # fmt: skip
            costs = f"{found.parameters:,}", f"{found.megabytes:.1f}", f"{found.train_seconds:,.0f} s"
            rows.append([found.net, *quality, f"{found.dev:.3f}", *costs, f"{found.pairs_a_second:,.0f}"])
        return rows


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
    with show_notes(logging.WARNING if quiet else logging.INFO):
        shared = {"dropped": DROPPED, **(settings or {})}
        nets = USUAL_NETS if nets is None else nets.split(",") if isinstance(nets, str) else nets
        plans = _plans(nets, shared, vectors, pretrained, epochs=epochs, threads=threads, device=device)
        data = load_dataset(
            pairs, dev, task and find_task(task).name, options, Segmenter(dropped=str(shared["dropped"])), 0
        )
        held = read_examples(test, options, labels=data.labels, remembered=data.columns, keep_blank_texts=True)
        given = [version("samesense"), data.labels.task, data.fingerprint(), held.texts, held.targets.tolist()]
        runs = _Record(record, hashlib.sha256(to_json(given)).hexdigest())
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


class _Record:
    """Finished runs, one JSON line each: figures under a hash of the data and the plan, and none of the texts."""

    def __init__(self, path: str | PathLike[str] | None, data: str) -> None:
        self.path, self.data = None if path is None else Path(path), data
        self.runs: dict[str, Run] = {}
        self._append(b"")
        for line in self.path.read_bytes().splitlines() if self.path else ():
            if line and not line.startswith(_LINE_START[: len(line)]):
                raise InputError(f"{path}: is not a record of comparisons; give --record another name")
            if line.endswith(b"}}"):  # a line that an interruption cut short is passed over
                run = json.loads(line)
                self.runs[run["run"]] = run

    def key(self, plan: Plan) -> str:
        code = None if plan.net_class.__module__.startswith("samesense.") else _code_of(plan.net_class)
        return hashlib.sha256(to_json([self.data, plan.epochs, code, *plan.identity()])).hexdigest()

    def add(self, key: str, run: Run) -> None:
        self.runs[key] = run
        self._append(b"\n" + to_json({"run": key, **run}))

    def _append(self, content: bytes) -> None:
        try:
            if self.path:
                with self.path.open("ab") as stream:
                    stream.write(content)
        except OSError as error:
            raise InputError(f"{self.path}: cannot be written ({error.strerror}); choose another --record") from None


def _code_of(net_class: type[Net]) -> str:
    """So that an edited net of the user's is run again. Where there is no source to tell by, it always is."""
    try:
        return inspect.getsource(sys.modules[net_class.__module__])
    except (OSError, TypeError, KeyError):
        return uuid4().hex


def _result(name: str, plan: Plan, seeds: int, data: Dataset, test: Examples, record: _Record) -> Result:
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
    fitted = fit_net(data, plan)
    if fitted.history.interrupted:
        raise KeyboardInterrupt
    seconds, matcher, task = time.perf_counter() - started, fitted.matcher(plan.threads), TASKS[data.labels.task]
    judged = matcher.judge(test)
    metrics = {name: judged.metrics[name] for name in task.metrics if name != "queries"}
    if task.name == "paraphrase":
        right = np.where(judged.pairs.targets == 1, judged.scores, 1 - judged.scores)
        metrics["loss"] = float(-np.log(right.clip(1e-7)).mean())
    timed = judged.pairs[np.arange(min(len(judged.pairs), _TIMED_PAIRS))]
    return {
        "dev": fitted.dev[task.watched] or 0.0,
        "parameters": matcher.config["parameters"],
        "megabytes": sum(map(len, matcher.files.values())) / 1e6,
        "train_seconds": seconds,
        "pairs_a_second": _speed(matcher, judged.spellings(timed.left), judged.spellings(timed.right)),
        "metrics": metrics,
    }


def _speed(matcher: Matcher, left: Sequence[str], right: Sequence[str]) -> float:
    with show_notes(logging.ERROR):
        started = time.perf_counter()
        matcher.score_texts(left, right)
        return len(left) / (time.perf_counter() - started)

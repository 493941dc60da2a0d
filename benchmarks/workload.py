"""The work that each library is timed on: strings in, a trained model or scores out."""

import csv
import gc
import json
import sys
import time
import timeit
from collections.abc import Callable, Iterable, Sequence, Sized
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from random import Random
from statistics import median
from typing import Any

WIDTH, UNITS, MAPS, LENGTH = 200, 100, 200, 32
Row = tuple[str, str, int]
Scorer = Callable[[Sequence[tuple[str, str]]], Sized]


@dataclass(frozen=True)
class Job:
    data: str
    net: str
    train_pairs: int
    score_pairs: int
    epochs: int
    threads: int


def read(path: Path) -> list[Row]:
    lines = path.read_text("utf-8-sig").splitlines()
    rows = (line.split("\t") for line in lines) if path.suffix == ".tsv" else csv.reader(lines[1:])
    return [(left, right, int(label)) for left, right, label in rows]


def pairs_a_second(score: Scorer, pairs: Sequence[tuple[str, str]], calls: int = 3) -> float:
    """By the median call."""
    return len(pairs) / median(
        timeit.repeat(lambda: score(pairs), "gc.enable()", number=1, repeat=calls, globals={"gc": gc})
    )


def milliseconds(call: Callable[[Any], object], inputs: Iterable[object]) -> float:
    """The median call, of one for each input."""
    times = []
    for given in inputs:
        started = time.perf_counter()
        call(given)
        times.append(time.perf_counter() - started)
    return 1000 * median(times)


def serve(train: Callable[[Job, Sequence[Row], Sequence[Row]], Scorer]) -> None:
    """Time the job that stdin describes, and print the figures as JSON."""
    job = Job(**json.load(sys.stdin))
    folder = Path(job.data) / "bq"
    rows, dev = Random(0).sample(read(folder / "train.tsv"), job.train_pairs), read(folder / "dev.csv")[:200]
    pairs = [row[:2] for row in read(folder / "test.csv")]
    with redirect_stdout(sys.stderr):
        train(job, rows[:200], dev)  # imports and first-call set-up stay outside the clock
        started = time.perf_counter()
        score = train(job, rows, dev)
        figures = {"train": job.epochs * len(rows) / (time.perf_counter() - started)}
        bulk = pairs[: job.score_pairs]
        figures |= {"lost": len(bulk) - len(score(bulk)), "bulk": pairs_a_second(score, bulk)}
        figures["one"] = median(pairs_a_second(score, [pair], 1) for pair in pairs[-200:])
    print(json.dumps(figures))

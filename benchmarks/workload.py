"""The work that each library is timed on: strings in, a trained model or scores out."""

import csv
import json
import sys
import time
from collections.abc import Callable, Sequence, Sized
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from random import Random
from statistics import median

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


def serve(train: Callable[[Job, Sequence[Row], Sequence[Row]], Scorer]) -> None:
    """Time the job that the command line describes, and print the figures as JSON."""
    job = Job(**json.loads(sys.argv[1]))
    folder = Path(job.data) / "bq"
    rows, dev = Random(0).sample(read(folder / "train.tsv"), job.train_pairs), read(folder / "dev.csv")[:200]
    pairs = [row[:2] for row in read(folder / "test.csv")]
    with redirect_stdout(sys.stderr):
        train(job, rows[:200], dev)  # imports and first-call set-up stay outside the clock
        started = time.perf_counter()
        score = train(job, rows, dev)
        figures = {"train": job.epochs * len(rows) / (time.perf_counter() - started)}

        def timed(given: Sequence[tuple[str, str]]) -> tuple[float, int]:
            started = time.perf_counter()
            returned = len(score(given))
            return time.perf_counter() - started, returned

        seconds, returned = sorted(timed(pairs[: job.score_pairs]) for _ in range(3))[1]
        figures |= {"bulk": returned / seconds, "lost": job.score_pairs - returned}
        figures["one"] = 1 / median(timed([pair])[0] for pair in pairs[-200:])
    print(json.dumps(figures))

"""Any number of short English questions: BANKING77's, with some words swapped for GloVe's."""

import csv
import gzip
from pathlib import Path
from random import Random


def questions(data: Path, count: int) -> list[str]:
    with (data / "banking77" / "train.csv").open(encoding="utf-8", newline="") as stream:
        frames = [text.split() for text, _ in csv.reader(stream)]
    with gzip.open(data / "glove" / "glove.6B.50d.top60k.txt.gz", "rt", encoding="utf-8") as stream:
        words = [word for line in stream if (word := line.split(" ", 1)[0]).isalpha()][200:20_000]
    rng = Random(0)
    found = []
    for frame in rng.choices([frame for frame in frames if 6 <= len(frame) <= 16], k=count):
        swapped = rng.sample(range(len(frame)), len(frame) // 2)
        found.append(" ".join(rng.choice(words) if at in swapped else word for at, word in enumerate(frame)))
    return found

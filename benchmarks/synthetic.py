"""Any number of short questions, nearly all distinct: real ones with some of their words or characters swapped."""

import csv
import gzip
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from random import Random


def intents(data: Path) -> list[tuple[str, str]]:
    with (data / "banking77" / "train.csv").open(encoding="utf-8", newline="") as stream:
        return [(text, intent) for text, intent in csv.reader(stream)][1:]


def _swapped(frames: list[list[str]], words: list[str], share: float, space: str) -> Iterator[str]:
    rng = Random(0)
    while True:
        frame = rng.choice(frames).copy()
        for at in rng.sample(range(len(frame)), int(len(frame) * share)):
            frame[at] = rng.choice(words)
        yield space.join(frame)


def english(data: Path) -> Iterator[str]:
    with gzip.open(data / "glove" / "glove.6B.50d.top60k.txt.gz", "rt", encoding="utf-8") as stream:
        words = [word for line in stream if (word := line.split(" ", 1)[0]).isalpha()][200:20_000]
    return _swapped([frame for text, _ in intents(data) if 6 <= len(frame := text.split()) <= 16], words, 0.5, " ")


def chinese(data: Path) -> Iterator[str]:
    texts = [line.split("\t")[0] for line in (data / "afqmc" / "train.txt").read_text("utf-8").splitlines()]
    letters = [letter for letter in "".join(texts) if letter.isalpha()]
    return _swapped([list(text) for text in texts if 8 <= len(text) <= 30 and '"' not in text], letters, 0.25, "")


def questions(data: Path, count: int) -> list[str]:
    return list(islice(english(data), count))


def sheet(texts: Iterator[str], count: int) -> list[tuple[str, str]]:
    """An FAQ's questions and answers, with one phrasing an entry."""
    return [(text, f"Answer {at}") for at, text in enumerate(islice(texts, count))]


def write_sheet(path: Path, rows: list[tuple[str, str]]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows([("question", "answer"), *rows])
    return path


def write_pairs(path: Path, texts: Iterator[str], count: int, *, labelled: bool = True, joined: int = 1) -> Path:
    """Every second pair shares a start, and has the label 1 but for a few slips. A text is `joined` questions."""
    with path.open("w", encoding="utf-8") as stream:
        stream.write("left\tright\tlabel\n" if labelled else "query\treply\n")
        for row in range(count):
            left, right = (" ".join(islice(texts, joined)).replace('"', "") for _ in range(2))
            if row % 2:
                right = left[: len(left) // 2].rsplit(" ", 1)[0] + " " + right[len(right) // 2 :].split(" ", 1)[-1]
            stream.write(f"{left}\t{right}\t{(row + (row % 11 == 0)) % 2}\n" if labelled else f"{left}\t{right}\n")
    return path

"""Time and peak memory of each command, as a whole process, with the defaults on generated questions."""

import argparse
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import synthetic
from processes import cost

Commands = Iterator[tuple[object, ...]]
"""A title, then the arguments. Each command's files are written just before it runs."""


def lines(path: Path, texts: Iterator[str], count: int) -> Path:
    with path.open("w", encoding="utf-8") as stream:
        stream.writelines(f"{text}\n" for text in islice(texts, count))
    return path


def matching(folder: Path, texts: Iterator[str], sizes: list[int]) -> Commands:
    model, pairs = folder / "model", synthetic.write_pairs(folder / "train.tsv", texts, 1000)
    test = synthetic.write_pairs(folder / "test.tsv", texts, 1000)
    yield "`train`, 1,000 pairs", "train", pairs, "--net", "swift", "--out", model, "--quiet"
    compared = "--nets", "lexical,swift", "--seeds", 1, "--record", folder / "runs", "--quiet"
    yield "`compare`, two nets on those", "compare", pairs, "--test", test, *compared
    yield "`score`, one pair", "score", model, next(texts), next(texts)
    yield "`explain`", "explain", model, next(texts), next(texts)
    yield "`explain --output`", "explain", model, next(texts), next(texts), "--output", folder / "map.png"
    yield "`evaluate --report`, 1,000 pairs", "evaluate", model, test, "--report", folder / "page.html"
    long = synthetic.write_pairs(folder / "long.tsv", texts, 1000, joined=20)
    yield "`score --input`, 1,000 pairs of long texts", "score", model, "--input", long
    for size in sizes:
        synthetic.write_pairs(test, texts, size)
        yield f"`score --input`, {size:,} pairs", "score", model, "--input", test
        yield f"`evaluate`, {size:,} pairs", "evaluate", model, test
        candidates = lines(folder / "texts.txt", texts, size)
        yield f"`rank`, {size:,} candidates", "rank", model, next(texts), "--candidates", candidates, "--top", 5
        yield f"`dedupe --encoder none`, {size:,} texts", "dedupe", candidates, "--encoder", "none"


def searching(folder: Path, texts: Iterator[str]) -> Commands:
    rows, desk, file = synthetic.sheet(texts, 1010), folder / "desk", folder / "sheet.csv"
    yield "`faq build`, 1,000 entries", "faq", "build", synthetic.write_sheet(file, rows[:1000]), "--out", desk
    yield "`faq update`, ten more", "faq", "update", desk, synthetic.write_sheet(file, rows)
    yield "`faq ask`", "faq", "ask", desk, next(texts)
    asked = synthetic.write_sheet(file, [(question[3:], answer) for question, answer in rows[:1000]])
    yield "`faq evaluate`, 1,000 questions", "faq", "evaluate", desk, asked
    for size in (1000, 20_000):
        yield f"`dedupe`, {size:,} texts", "dedupe", lines(folder / "texts.txt", texts, size)


def commands(texts: Iterator[str], sizes: list[int]) -> Commands:
    with tempfile.TemporaryDirectory() as name:
        yield from matching(Path(name), texts, sizes)
        yield from searching(Path(name), texts)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--data", type=Path, required=True, help="the folder of public data sets")
parser.add_argument("--sizes", nargs="+", type=int, default=[1000, 1_000_000])
given = parser.parse_args()
languages = synthetic.english(given.data), synthetic.chinese(given.data)
print("| Command | English | Chinese |\n|---|--:|--:|")
for both in zip(*(commands(texts, given.sizes) for texts in languages), strict=True):
    cells = (cost(*arguments) for _, *arguments in both)
    print(f"| {both[0][0]} |", " | ".join(cells), "|", flush=True)

"""Top-1 accuracy of the FAQ on public sets, beside each of its signals alone."""

import argparse
import csv
import json
from collections import defaultdict
from pathlib import Path
from random import Random
from statistics import mean

import numpy as np

from samesense import Faq
from samesense.search.encoder import Encoder

Rows = list[tuple[str, str]]


def banking77(data: Path) -> tuple[Rows, Rows]:
    def read(name: str) -> Rows:
        with (data / "banking77" / name).open(encoding="utf-8", newline="") as stream:
            return [(text, intent) for text, intent in csv.reader(stream)][1:]

    return read("train.csv"), read("test.csv")


def clinc150(data: Path) -> tuple[Rows, Rows]:
    splits = json.loads((data / "clinc150" / "data_full.json").read_bytes())
    return splits["train"], splits["test"] + [(text, "") for text, _ in splits["oos_test"]]


def ths_finance(data: Path) -> tuple[Rows, Rows]:
    lines = (line.split("\t") for line in (data / "ths_finance" / "all.tsv").read_text("utf-8").splitlines())
    rows = list({query: (query, standard) for standard, query, label in lines if label == "1"}.values())
    Random(0).shuffle(rows)
    standard = [(name, name) for name in sorted({name for _, name in rows})]
    return standard + rows[len(rows) // 5 :], rows[: len(rows) // 5]


def encode_each_text_once() -> None:
    """The same texts come back in every draw and for every signal."""
    encode, known = Encoder.encode, defaultdict(dict)

    def remembering(self: Encoder, texts: list[str]) -> np.ndarray:
        vectors = known[len(self.files["encoder.onnx"])]
        if new := [text for text in texts if text not in vectors]:
            vectors.update(zip(new, encode(self, new), strict=True))
        return np.stack([vectors[text] for text in texts])

    Encoder.encode = remembering


def measure(sheet: Rows, questions: Rows, encoder: str, threads: int | None) -> dict[str, float]:
    def named(rows: Rows) -> list[dict[str, str]]:
        return [{"text": text, "intent": intent} for text, intent in rows]

    faq = Faq.build(named(sheet), encoder=encoder, threads=threads, quiet=True)
    figures = {name: value for name, value in faq.evaluate(named(questions)).items() if value is not None}
    for signal in list(faq.config["weights"]):
        faq.config["weights"] = {signal: 1.0}
        figures[signal] = faq.evaluate(named(questions))["top1"]
    return figures


def draw(sheet: Rows, count: int, seed: int) -> Rows:
    kept = defaultdict(list)
    for row in Random(seed).sample(sheet, len(sheet)):
        kept[row[1]].append(row)
    return [row for rows in kept.values() for row in rows[:count]]


def main() -> None:
    sets = {read.__name__: read for read in (banking77, clinc150, ths_finance)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--sets", nargs="+", choices=sets, default=list(sets))
    parser.add_argument("--threads", type=int)
    given = parser.parse_args()
    encode_each_text_once()
    for name in given.sets:
        sheet, questions = sets[name](given.data)
        cases = [("default", "auto", [sheet]), ("--encoder none", "none", [sheet])]
        if name != "ths_finance":
            cases += [(f"{n} an entry", "auto", [draw(sheet, n, seed) for seed in range(5)]) for n in (1, 5)]
        for title, encoder, sheets in cases:
            runs = [measure(rows, questions, encoder, given.threads) for rows in sheets]
            figures = {key: round(mean(run[key] for run in runs if key in run), 4) for key in runs[0]}
            print(name, title, json.dumps(figures), flush=True)


if __name__ == "__main__":
    main()

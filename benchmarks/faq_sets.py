"""FAQ sheets and their traffic, from the public sets. Settings are chosen on `dev` traffic, never on `test`."""

import csv
import json
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from random import Random

from samesense.example.help_desk import questions

Rows = list[tuple[str, str]]
"""A question and its entry's id, which is blank where it has no answer."""


@dataclass(frozen=True)
class FaqSet:
    phrasings: Rows
    dev: Rows
    test: Rows
    answers: dict[str, str] | None = None
    log: Rows | None = None
    """Further traffic, which is in none of the others."""

    def sheet(self) -> list[dict[str, str]]:
        if self.answers:
            return [{"id": entry, "question": text, "answer": self.answers[entry]} for text, entry in self.phrasings]
        return [{"text": text, "intent": entry} for text, entry in self.phrasings]

    def thinned(self, count: int, seed: int = 0) -> "FaqSet":
        """With so many phrasings an entry. The rest become its log."""
        kept, log = defaultdict(list), []
        for row in Random(seed).sample(self.phrasings, len(self.phrasings)):
            (kept[row[1]] if len(kept[row[1]]) < count else log).append(row)
        return replace(self, phrasings=[row for rows in kept.values() for row in rows], log=log)

    def with_gaps(self, seed: int = 0) -> "FaqSet":
        """For a set in which every question has an answer: without a fifth of its entries."""
        if not all(entry for _, entry in self.dev):
            return self
        entries = sorted({entry for _, entry in self.phrasings})
        gone = set(Random(seed).sample(entries, len(entries) // 5))
        dev, test = ([(text, "" if entry in gone else entry) for text, entry in rows] for rows in (self.dev, self.test))
        return replace(self, phrasings=[row for row in self.phrasings if row[1] not in gone], dev=dev, test=test)


def _read(path: Path) -> list[list[str]]:
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.reader(stream))[1:]


def _shuffled(rows: Rows) -> Rows:
    return Random(0).sample(rows, len(rows))


def hint3(shop: str, data: Path) -> FaqSet:
    sheet, traffic = (
        [(text, label) for text, label in _read(data / f"hint3/{shop}_{part}.csv")] for part in ("train", "test")
    )
    traffic = _shuffled([(text, "" if label == "NO_NODES_DETECTED" else label) for text, label in traffic])
    return FaqSet(sheet, traffic[::2], traffic[1::2])


def one_phrasing(folder: str, data: Path) -> FaqSet:
    entries = _read(data / folder / "faq.csv")
    traffic = _shuffled([(text, entry) for text, entry in _read(data / folder / "questions.csv")])
    return FaqSet(
        [(row[1], row[0]) for row in entries], traffic[::2], traffic[1::2], {row[0]: row[2] for row in entries}
    )


def banking77(data: Path) -> FaqSet:
    """Dev is a tenth of the training file, which the sheet then lacks."""
    train, test = (
        [(text, intent) for text, intent in _read(data / f"banking77/{part}.csv")] for part in ("train", "test")
    )
    train = _shuffled(train)
    return FaqSet(train[1000:], train[:1000], test)


def clinc150(data: Path) -> FaqSet:
    splits = json.loads((data / "clinc150/data_full.json").read_bytes())
    rows = {
        name: [(text, "" if intent == "oos" else intent) for text, intent in split] for name, split in splits.items()
    }
    return FaqSet(
        rows["train"], rows["val"][::3] + rows["oos_val"] + rows["oos_train"], rows["test"] + rows["oos_test"]
    )


def ths_finance(data: Path, *, standard_only: bool = False) -> FaqSet:
    lines = (line.split("\t") for line in (data / "ths_finance/all.tsv").read_text("utf-8").splitlines())
    rows = _shuffled(list({query: (query, standard) for standard, query, label in lines if label == "1"}.values()))
    standard = [(name, name) for name in sorted({name for _, name in rows})]
    test, dev, rest = rows[: len(rows) // 5], rows[len(rows) // 5 :][:800], rows[len(rows) // 5 :][800:]
    return FaqSet(standard, dev, test, log=rest) if standard_only else FaqSet(standard + rest, dev, test)


def help_desk(language: str, data: Path) -> FaqSet:
    """The bundled example, which is model-written."""
    rows = [(row["text"], row["intent"]) for row in questions() if row["language"] == language]
    sheet = FaqSet(rows, [], []).thinned(3)
    return FaqSet(sheet.phrasings, sheet.log[::2], sheet.log[1::2])


SETS: dict[str, Callable[[Path], FaqSet]] = {
    "sofmattress": partial(hint3, "sofmattress"),
    "curekart": partial(hint3, "curekart"),
    "covid": partial(one_phrasing, "covid_faq"),
    "stackfaq": partial(one_phrasing, "stackfaq"),
    "ths-1": partial(ths_finance, standard_only=True),
    "ths-5": lambda data: ths_finance(data).thinned(5),
    "banking77-1": lambda data: banking77(data).thinned(1),
    "banking77-5": lambda data: banking77(data).thinned(5),
    "clinc150-1": lambda data: clinc150(data).thinned(1),
    "clinc150-5": lambda data: clinc150(data).thinned(5),
    "help-desk-zh": partial(help_desk, "zh"),
    "help-desk-en": partial(help_desk, "en"),
    "banking77": banking77,
    "clinc150": clinc150,
    "ths": ths_finance,
}

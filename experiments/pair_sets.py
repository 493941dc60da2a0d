"""Nine public sets as yes/no pairs: a pool to draw small training files from, dev pairs and test pairs."""

import csv
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from random import Random

from sklearn.feature_extraction.text import TfidfVectorizer

Row = tuple[str, str, int]
Phrasings = list[tuple[str, str]]
"""A text and its intent."""
JUDGED = 1500
"""The most dev or test pairs."""
_POOL = 8000
_NEAR = 20  # a near-miss is one of so many texts of other intents that share the most n-grams


@dataclass(frozen=True)
class PairSet:
    pool: list[list[Row]]
    """In bundles that are drawn whole, such as a question with its candidates."""
    dev: list[Row]
    test: list[Row]

    @classmethod
    def of(cls, pool: list[Row], dev: list[Row], test: list[Row]) -> "PairSet":
        return cls([[row] for row in pool], _shuffled(dev)[:JUDGED], _shuffled(test)[:JUDGED])

    def draw(self, rows: int, seed: int) -> list[Row]:
        return list(chain.from_iterable(_shuffled(self.pool, seed)))[:rows]

    def dev_without(self, drawn: list[Row]) -> list[Row]:
        taken = set(drawn)
        return [row for row in self.dev if row not in taken]


def _shuffled(items: list, seed: int = 0) -> list:
    return Random(seed).sample(items, len(items))


def _tsv(path: Path) -> list[list[str]]:
    return [line.split("\t") for line in path.read_text("utf-8-sig").splitlines()]


def _csv(path: Path) -> list[list[str]]:
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.reader(stream))[1:]


def _labelled(rows: list[list[str]], left: int = 0, right: int = 1, label: int = 2) -> list[Row]:
    return [(row[left], row[right], int(row[label])) for row in rows]


def msrp(data: Path) -> PairSet:
    """A draw of 4,000 needs nearly the whole training file, so the dev pairs are what a draw leaves of the pool."""
    train, test = (_labelled(_tsv(data / f"msrp/msr_paraphrase_{part}.txt")[1:], 3, 4, 0) for part in ("train", "test"))
    return PairSet.of(train, train, test)


def paws(data: Path) -> PairSet:
    """Pairs with the same words are kept on one side of the split."""
    by_words = defaultdict(list)
    for row in _labelled(_tsv(data / "paws/dev.tsv")[1:], 1, 2, 3):
        by_words[frozenset(row[0].lower().split())].append(row)
    rows = list(chain.from_iterable(_shuffled(list(by_words.values()))))
    return PairSet.of(rows[2 * JUDGED :], rows[JUDGED : 2 * JUDGED], rows[:JUDGED])


def bq(data: Path) -> PairSet:
    dev, test = (_labelled(_csv(data / f"bq/{part}.csv")) for part in ("dev", "test"))
    return PairSet.of(_labelled(_tsv(data / "bq/train.tsv")), dev, test)


def afqmc(data: Path) -> PairSet:
    train, test = (_labelled(_tsv(data / f"afqmc/{part}.txt")) for part in ("train", "dev"))
    return PairSet.of(train[JUDGED:], train[:JUDGED], test)


def sick(data: Path) -> PairSet:
    """Entailment against the other two classes."""
    parts = (_tsv(data / f"sick/SICK_{part}.txt")[1:] for part in ("train", "trial", "test_annotated"))
    return PairSet.of(*([(row[1], row[2], int(row[4] == "ENTAILMENT")) for row in rows] for rows in parts))


def wikiqa(data: Path) -> PairSet:
    """The questions that have an answer, each with all of its candidates."""

    def by_question(rows: list[Row]) -> list[list[Row]]:
        candidates = defaultdict(list)
        for row in rows:
            candidates[row[0]].append(row)
        return [_shuffled(rows) for rows in candidates.values() if any(label for *_, label in rows)]

    dev, test = (
        list(chain.from_iterable(by_question(_labelled(_tsv(data / f"wikiqa/WikiQA-{part}.tsv")[1:], 1, 5, 6))))
        for part in ("dev", "test")
    )
    return PairSet(by_question(_labelled(_tsv(data / "wikiqa/WikiQA-train.txt"))), dev, test)


def banking77(data: Path) -> PairSet:
    return _from_intents([(text, intent) for text, intent in _csv(data / "banking77/train.csv")])


def stackfaq(data: Path) -> PairSet:
    standard = [(row[1], row[0]) for row in _csv(data / "stackfaq/faq.csv")]
    return _from_intents(standard + [(text, entry) for text, entry in _csv(data / "stackfaq/questions.csv")])


def ths_finance(data: Path) -> PairSet:
    rows = _tsv(data / "ths_finance/all.tsv")
    return _from_intents([(query, standard) for standard, query, label in rows if label == "1"])


def _from_intents(phrasings: Phrasings) -> PairSet:
    """No text is in two of the three parts."""
    distinct = _shuffled(list(dict(phrasings).items()))
    quarter = len(distinct) // 4
    pool, dev, test = distinct[2 * quarter :], distinct[quarter : 2 * quarter], distinct[:quarter]
    return PairSet.of(_paired(pool, _POOL), _paired(dev, JUDGED), _paired(test, JUDGED))


def _paired(phrasings: Phrasings, count: int) -> list[Row]:
    """Half of the pairs share an intent, a quarter are near-misses and a quarter are strangers. Copies are dropped."""
    rng = Random(0)
    texts, intents = zip(*phrasings, strict=True)
    grams = TfidfVectorizer(analyzer="char_wb", ngram_range=(1, 3)).fit_transform(texts)
    members = defaultdict(list)
    for at, intent in enumerate(intents):
        members[intent].append(at)
    anchors = [at for at, intent in enumerate(intents) if len(members[intent]) > 1]
    pairs = {}
    for number in range(count):
        anchor = rng.choice(anchors)
        if number % 2:
            partners = [at for at in members[intents[anchor]] if at != anchor]
        else:
            nearest_first = (grams @ -grams[anchor].toarray()[0]).argsort(kind="stable").tolist()
            partners = [at for at in nearest_first if intents[at] != intents[anchor]][: _NEAR if number % 4 else None]
        partner = rng.choice(partners)
        pairs[frozenset((anchor, partner))] = texts[anchor], texts[partner], number % 2
    return list(pairs.values())


SETS: dict[str, Callable[[Path], PairSet]] = {
    load.__name__: load for load in (msrp, paws, bq, afqmc, sick, wikiqa, banking77, stackfaq, ths_finance)
}

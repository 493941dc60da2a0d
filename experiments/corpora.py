"""The public data sets, as arguments for `samesense.compare`. `data` is the folder that holds them."""

import csv
import html
import re
import tarfile
from itertools import pairwise
from pathlib import Path
from random import Random
from typing import Any

Pair = tuple[str, str]
Splits = dict[str, Any]
LI_PAIRS = 43_419
_SENTENCE_END = re.compile(r"(?<=[a-z0-9)]{2}[.?!])\"?\s+(?=\"?[A-Z])|\n {3,}")
_COMMA = re.compile(r",(?!\d)")


def glove(data: Path) -> Path:
    return data / "glove" / "glove.6B.50d.top60k.txt.gz"


def _rows(path: Path) -> list[list[str]]:
    return [line.split("\t") for line in path.read_text("utf-8-sig").splitlines()]


def msrp(data: Path) -> Splits:
    return {"pairs": data / "msrp/msr_paraphrase_train.txt", "test": data / "msrp/msr_paraphrase_test.txt"}


def bq(data: Path, pairs: int | None = None) -> Splits:
    """All of it, or a fixed sample of so many training pairs."""
    train = data / "bq/train.tsv"
    chosen = Random(0).sample(_rows(train), pairs) if pairs else train
    return {"pairs": chosen, "dev": data / "bq/dev.csv", "test": data / "bq/test.csv"}


def small_bq(data: Path, pairs: int) -> Splits:
    """A fixed sample of so many training pairs, with a dev set of half that size."""
    with (data / "bq/dev.csv").open(encoding="utf-8-sig", newline="") as stream:
        _header, *dev = csv.reader(stream)
    return bq(data, pairs) | {"dev": Random(0).sample(dev, pairs // 2)}


def afqmc(data: Path) -> Splits:
    return {"pairs": data / "afqmc/train.txt", "test": data / "afqmc/dev.txt"}


def wikiqa(data: Path) -> Splits:
    dev, test = (
        [(r[1], r[5], r[6]) for r in _rows(data / f"wikiqa/WikiQA-{part}.tsv")[1:]] for part in ("dev", "test")
    )
    return {"pairs": data / "wikiqa/WikiQA-train.txt", "dev": dev, "test": test, "task": "rank"}


def sick(data: Path) -> Splits:
    parts = {"pairs": "train", "dev": "trial", "test": "test_annotated"}
    return {key: data / f"sick/SICK_{part}.txt" for key, part in parts.items()} | {"task": "classify"}


def lccc(data: Path) -> Splits:
    return {"pairs": data / "lccc/toy_train.txt", "test": data / "lccc/toy_valid.txt"}


def dailydialog(data: Path, pairs: int | None = None) -> Splits:
    """Each turn with the next: all such pairs, or so many. Those of the dev or test dialogues stay out of training."""

    def turns(part: str) -> list[Pair]:
        lines = (data / f"dailydialog/dialogues_{part}.txt").read_text("utf-8").splitlines()
        dialogues = ([turn.strip() for turn in line.split("__eou__") if turn.strip()] for line in lines)
        return list(dict.fromkeys(pair for dialogue in dialogues for pair in pairwise(dialogue)))

    dev, test = turns("validation"), turns("test")
    held = {*dev, *test}
    train = [pair for pair in turns("train") if pair not in held]
    rng = Random(0)
    return {"pairs": rng.sample(train, pairs or len(train)), "dev": rng.sample(dev, 1000), "test": test}


def reuters(data: Path) -> dict[str, list[Pair]]:
    """Sentences that one comma splits into two clauses of 8 to 28 words, split by article.

    A clause counts only where it first stands, since many articles are near-copies of each other.
    """
    with tarfile.open(data / "reuters21578/reuters21578.tar.gz") as archive:
        files = {file.name: archive.extractfile(file).read() for file in archive if file.name.endswith(".sgm")}
    text = "".join(files[name].decode("latin-1") for name in sorted(files))
    articles, seen = [], set()
    for body in re.findall(r"<BODY>(.*?)</BODY>", text, re.DOTALL):
        articles.append([])
        for sentence in _SENTENCE_END.split(html.unescape(body)):
            clauses = [part.split() for part in _COMMA.split(re.sub(r"(?i)\s+reuter\W*$", "", sentence))]
            keys = {re.sub(r"[^a-z]", "", "".join(clause).lower()) for clause in clauses}
            if len(clauses) == 2 and all(8 <= len(clause) <= 28 for clause in clauses) and seen.isdisjoint(keys):
                seen |= keys
                articles[-1].append((" ".join(clauses[0]), " ".join(clauses[1])))
    Random(0).shuffle(articles)
    tenth = len(articles) // 10
    parts = {"pairs": articles[3 * tenth :], "dev": articles[2 * tenth : 3 * tenth], "test": articles[: 2 * tenth]}
    return {name: [pair for article in part for pair in article] for name, part in parts.items()}

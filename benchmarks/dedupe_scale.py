"""Deduplication: its shortlist's recall against scoring all pairs, and its time and memory by size."""

import argparse
import csv
import tempfile
from pathlib import Path
from random import Random

import numpy as np
from faq_sets import banking77
from processes import run_samesense
from synthetic import questions

from samesense import dedupe
from samesense.duplicates.check import DuplicateCheck
from samesense.encoders.choice import choose_encoder
from samesense.matching.lookalikes.check import LookAlikeCheck
from samesense.runtime.threads import usable_threads
from samesense.search import collection
from samesense.search.features import Featurizer
from samesense.text.segmenter import Segmenter


def scale(data: Path, count: int) -> None:
    """A tenth of the texts are copies of others with one word added."""
    texts, rng = questions(data, count - count // 10), Random(0)
    texts += [f"{text} {rng.choice(['please', 'thanks', 'again'])}" for text in texts[: count // 10]]
    with tempfile.TemporaryDirectory() as scratch:
        source, output = Path(scratch, "texts.txt"), Path(scratch, "groups.csv")
        source.write_text("\n".join(texts), "utf-8")
        seconds, gigabytes = run_samesense("dedupe", source, "--encoder", "none", "--output", output)
        with output.open(encoding="utf-8-sig", newline="") as stream:
            groups = np.array([row["group"] for row in csv.DictReader(stream)], int)
    found = np.mean(groups[: count // 10] == groups[-(count // 10) :])
    merged = 1 - len(set(groups[: -(count // 10)])) / (count - count // 10)
    print(
        f"{count:,} texts: {seconds:.0f} s, {gigabytes:.1f} GB, {found:.1%} of copies found, {merged:.2%} else merged"
    )


def recall(data: Path) -> None:
    texts, intents = (np.array(column) for column in zip(*banking77(data).test, strict=True))
    segmenter = Segmenter()
    words = [segmenter.words(text) for text in texts]
    for choice in ("none", "auto"):
        vectors = Featurizer(segmenter, choose_encoder(choice, texts, threads=usable_threads(None))).vectors(texts)
        check = DuplicateCheck(words, texts, vectors, None, None, LookAlikeCheck(segmenter))
        left, right, _ = check.matches(*np.triu_indices(len(texts), 1))
        everything = set(zip(left, right, strict=True))
        print(f"--encoder {choice}: {len(left):,} pairs, {np.mean(intents[left] == intents[right]):.1%} in one intent")
        for title, collection.EXACT_UP_TO in (("exact", len(texts)), ("approximate", 0)):
            shortlisted = set(zip(*check.shortlist(1), strict=True))
            print(f"  the {title} shortlist holds {len(everything & shortlisted) / len(everything):.1%} of them")


def look_alikes(data: Path) -> None:
    """PAWS's pairs share their words. The check was developed on its first 1,500, so these are the others."""
    rows = [line.split("\t")[-3:] for line in (data / "paws/dev.tsv").read_text("utf-8").splitlines()[1501:]]
    groups = dedupe([text for row in rows for text in row[:2]], quiet=True).group
    is_merged, is_paraphrase = groups[::2] == groups[1::2], np.array([row[2] == "1" for row in rows])
    print(
        f"PAWS, {len(rows):,} pairs: merged {is_merged[is_paraphrase].mean():.1%} of paraphrases "
        f"and {is_merged[~is_paraphrase].mean():.1%} of the others"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--texts", type=int, nargs="*", default=[100_000, 1_000_000])
    given = parser.parse_args()
    for count in given.texts:
        scale(given.data, count)
    recall(given.data)
    look_alikes(given.data)


if __name__ == "__main__":
    main()

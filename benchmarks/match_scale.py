"""`samesense match` on long lists: its time and peak memory, and its recall against an exact search."""

import argparse
import resource
import tempfile
import time
from contextlib import suppress
from itertools import islice
from pathlib import Path
from random import Random
from unittest.mock import patch

import numpy as np
from synthetic import english

from samesense.cli.app import main
from samesense.search.collection import fused
from samesense.search.index import Index

CHECKED, TOP = 500, 3


def reworded(text: str, rng: Random) -> str:
    """Without a quarter of its words."""
    words = text.split()
    return " ".join(words[at] for at in sorted(rng.sample(range(len(words)), len(words) - len(words) // 4)))


def exact_best(index: Index, queries: list[str]) -> np.ndarray:
    """Each query's `TOP` texts, from its similarity to every one of them."""
    collection = index._collection
    asked = collection.read(index._featurizer.features(queries))
    best = []
    for rows in np.array_split(np.arange(len(queries)), len(queries) // 25):
        cosines = [collection.grams @ asked.grams[rows].toarray().T]
        if asked.vectors is not None:
            cosines.append(collection.vectors @ asked.vectors[rows].T)
        scores = np.ascontiguousarray(fused(cosines).T)
        top = np.argpartition(-scores, TOP, axis=1)[:, :TOP]
        best.append(np.take_along_axis(top, np.argsort(-np.take_along_axis(scores, top, 1)), 1))
    return np.concatenate(best)


def measure(given: argparse.Namespace, folder: Path) -> None:
    """Every second left text is a right one reworded, and the others are new."""
    stream, rng = english(given.data), Random(0)
    right = [text.replace('"', "") for text in islice(stream, given.right)]
    left = [next(stream).replace('"', "") if at % 2 else reworded(rng.choice(right), rng) for at in range(given.left)]
    for name, texts in (("left.txt", left), ("right.txt", right)):
        (folder / name).write_text("\n".join(texts), "utf-8")
    del right, texts

    indexes, search, peaks = [], Index.search, []

    def watched(index: Index, *arguments: object, **options: object) -> object:
        hits = search(index, *arguments, **options)
        indexes.append(index)
        peaks.append((time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20))
        return hits

    command = ["match", folder / "left.txt", folder / "right.txt", "--top", TOP, "--output", folder / "out.csv"]
    started = time.perf_counter()
    with patch.object(Index, "search", watched), suppress(SystemExit):
        main([*map(str, command), "--encoder", given.encoder])
    print(
        "first matches after {:.0f} s and {:.2f} GB;".format(*peaks[0]),
        "last after {:.0f} s and {:.2f} GB".format(*peaks[-1]),
    )

    for title, queries in (("reworded", left[: 2 * CHECKED : 2]), ("new", left[1 : 2 * CHECKED : 2])):
        exact = exact_best(indexes[0], queries)
        found = np.array([[hit.index for hit in hits] for hits in indexes[0].search(queries, TOP)])
        recall = np.mean([np.isin(wanted, got).mean() for wanted, got in zip(exact, found, strict=True)])
        first = np.mean(found[:, 0] == exact[:, 0])
        print(f"{title} texts: the exact best comes first for {first:.1%}; recall at {TOP} is {recall:.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data sets")
    parser.add_argument("--left", type=int, default=100_000)
    parser.add_argument("--right", type=int, default=1_000_000)
    parser.add_argument("--encoder", default="auto")
    with tempfile.TemporaryDirectory() as scratch:
        measure(parser.parse_args(), Path(scratch))

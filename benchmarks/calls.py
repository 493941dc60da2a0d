"""Milliseconds for each Python call and each route, with the defaults on generated questions that never repeat."""

import argparse
import http.client
import json
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import synthetic
from processes import serving
from workload import milliseconds

import samesense

Call = tuple[str, int, Callable[[list[str]], object]]
"""A title, the number of texts that it takes, and what it does with them."""


def paired(texts: list[str]) -> list[tuple[str, str]]:
    return list(zip(texts[::2], texts[1::2], strict=True))


def post(connection: http.client.HTTPConnection, path: str, **body: object) -> None:
    connection.request("POST", path, json.dumps(body).encode(), {"Content-Type": "application/json"})
    if b'"detail":' in (reply := connection.getresponse().read()):
        raise RuntimeError(reply)


def calls(folder: Path, texts: Iterator[str]) -> Iterator[Call]:
    pairs = synthetic.write_pairs(folder / "train.tsv", texts, 1000)
    matcher = samesense.train(pairs, net="swift", epochs=2, out=folder / "model", quiet=True)
    yield "`score`, one pair", 2, lambda given: matcher.score([given])
    yield "`score`, 1,000 pairs", 2000, lambda given: matcher.score(paired(given))
    yield "`rank`, 1,000 candidates", 1001, lambda given: matcher.rank(given[0], given[1:], 5)
    yield "`evaluate`, 1,000 pairs", 2000, lambda g: matcher.evaluate([(*p, n % 2) for n, p in enumerate(paired(g))])
    yield "`explain`", 2, lambda given: matcher.explain(*given)
    yield "`dedupe`, 1,000 texts, no encoder", 1000, partial(samesense.dedupe, encoder=None, quiet=True)
    faq = samesense.Faq.build(synthetic.write_sheet(folder / "faq.csv", synthetic.sheet(texts, 1000)), quiet=True)
    yield "`ask`, of 1,000 entries", 1, lambda given: faq.ask(*given)
    yield "`ask_many`, 1,000 questions", 1000, faq.ask_many
    with serving(folder / "model") as (_, port):
        send = partial(post, http.client.HTTPConnection("127.0.0.1", port))
        yield "`POST /score`, one pair", 2, lambda given: send("/score", pairs=[given])
        yield "`POST /score`, 1,000 pairs", 2000, lambda given: send("/score", pairs=paired(given))
        yield "`POST /v2/rerank`, 100 documents", 101, lambda g: send("/v2/rerank", query=g[0], documents=g[1:])
    faq.save(folder / "desk")
    with serving(folder / "desk") as (_, port):
        send = partial(post, http.client.HTTPConnection("127.0.0.1", port))
        yield "`POST /ask`", 1, lambda given: send("/ask", question=given[0])


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--data", type=Path, required=True, help="the folder of public data sets")
data, rows = parser.parse_args().data, {}
for texts in (synthetic.english(data), synthetic.chinese(data)):
    with tempfile.TemporaryDirectory() as name:
        for title, count, call in calls(Path(name), texts):
            inputs = (list(islice(texts, count)) for _ in range(5 if count >= 1000 else 200))
            rows.setdefault(title, []).append(f"{milliseconds(call, inputs):,.1f}")
print("| Call, ms | English | Chinese |\n|---|--:|--:|")
for title, cells in rows.items():
    print(f"| {title} |", " | ".join(cells), "|")

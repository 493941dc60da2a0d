"""Pretrained models beside sentence-transformers' fastest backend and batch size: strings in, results out."""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random

import synthetic
from faq_sets import SETS
from processes import run_job
from workload import milliseconds, pairs_a_second

import samesense
from samesense.encoders.choice import ENGLISH, MULTILINGUAL, choose_encoder
from samesense.runtime.threads import usable_threads

RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
TITLES = {"one": "one a call", "short": "1,000 short", "long": "64 long", "many": "100,000 short"}


def workloads(texts: list[str]) -> dict[str, list[str]]:
    """No text comes twice. A long one is eight questions."""
    texts = Random(0).sample(distinct := list(dict.fromkeys(texts)), len(distinct))
    long = [" ".join(texts[at : at + 8]) for at in range(1100, 1100 + 8 * 64, 8)]
    return {"one": texts[1000:1100], "short": texts[:1000], "long": long}


def speeds(call: Callable[[list], object], work: dict[str, list]) -> dict[str, float]:
    call(work["short"][:64])
    bulk = {title: pairs_a_second(call, work[title], 1 if title == "many" else 3) for title in work if title != "one"}
    return {"one": 1000 / milliseconds(call, [[item] for item in work["one"]]), **bulk}


def rows(given: argparse.Namespace, exports: Path) -> Iterator[tuple[str, dict, dict]]:
    def peer(model: str, work: dict[str, list]) -> dict:
        job = {"model": model, "is_reranker": model == RERANKER, "work": work, "exports": str(exports)}
        return run_job(given.peer, "sbert_peer.py", job | {"threads": given.threads})

    english, chinese = SETS["banking77"](given.data), SETS["ths"](given.data)
    halves = [workloads([text for text, _ in english.phrasings[side::2]]) for side in (0, 1)]
    pairs = {title: list(zip(halves[0][title], halves[1][title], strict=True)) for title in halves[0]}
    theirs = peer(RERANKER, pairs)
    yield "Reranking", speeds(samesense.from_pretrained(RERANKER, threads=given.threads).score, pairs), theirs
    swift = samesense.train(english.phrasings[::4], net="swift", epochs=1, baseline=False, quiet=True)
    yield "`swift`, beside the reranker", speeds(swift.score, pairs), theirs

    for language, model, data in (("English", ENGLISH, english), ("Chinese", MULTILINGUAL, chinese)):
        work = workloads([text for text, _ in data.test + data.dev])
        many = {"many": synthetic.questions(given.data, 100_000)} if given.many and model == ENGLISH else {}
        theirs = peer(model, work | many)
        yield (
            f"Encoding {language}",
            speeds(choose_encoder(model, [], threads=given.threads).encode, work | many),
            theirs,
        )
        faq = samesense.Faq.build(data.thinned(10).sheet(), tune=False, threads=given.threads, quiet=True)
        del work["long"]
        yield f"Asking in {language}, beside encoding alone", speeds(faq.ask_many, work), theirs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data sets")
    parser.add_argument("--peer", required=True, help="the Python of an environment with sentence-transformers")
    parser.add_argument("--exports", type=Path, help="a folder that keeps the peer's exported models")
    parser.add_argument("--many", action="store_true", help="also encode 100,000 texts")
    parser.add_argument("--threads", type=int, default=usable_threads(None))
    given = parser.parse_args()
    print("| Job | Input | samesense | Its fastest | Setting | Ratio |\n|---|---|--:|--:|---|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        for job, ours, theirs in rows(given, given.exports or Path(scratch)):
            for title, speed in ours.items():
                best, backend, size = theirs[title]
                cells = job, TITLES[title], f"{speed:,.0f}", f"{best:,.0f}", f"{backend}, {size}", f"{speed / best:.2f}"
                print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()

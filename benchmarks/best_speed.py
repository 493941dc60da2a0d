"""A model of the preset `best` beside sentence-transformers' CrossEncoder of the same base, on a set's test pairs."""

import argparse
import sys
import tempfile
from pathlib import Path

from pretrained import TITLES, speeds
from processes import run_job

import samesense
from samesense.runtime.threads import usable_threads

sys.path.append(str(Path(__file__).parents[1] / "experiments"))
from pair_sets import SETS

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a folder that experiments/accuracy.py made")
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data sets")
    parser.add_argument("--peer", required=True, help="the Python of an environment with sentence-transformers")
    parser.add_argument("--exports", type=Path, help="a folder that keeps the peer's exported models")
    parser.add_argument("--set", choices=SETS, default="bq")
    parser.add_argument("--threads", type=int, default=usable_threads(None))
    given = parser.parse_args()

    matcher = samesense.load(given.model, threads=given.threads)
    pairs = [pair[:2] for pair in SETS[given.set](given.data).test]
    work = {"one": pairs[1000:1100], "short": pairs[:1000]}
    with tempfile.TemporaryDirectory() as scratch:
        job = {"model": matcher.parts()["transformer"].config["pretrained"], "is_reranker": True, "work": work}
        job |= {"exports": str(given.exports or scratch), "threads": given.threads}
        theirs = run_job(given.peer, "sbert_peer.py", job)
    ours = speeds(matcher.score, work)

    print("| Input | samesense | CrossEncoder | Setting | Ratio |\n|---|--:|--:|---|--:|")
    for title, of_peer in (("short", "as installed"), ("short", "short"), ("one", "one")):
        speed, backend, size = theirs[of_peer]
        print(
            f"| {TITLES[title]} | {ours[title]:,.0f} | {speed:,.0f} | {backend}, {size} | {ours[title] / speed:.1f} |"
        )

"""The default preset on 1,000 pairs: its training as a whole process, and its scoring beside sentence-transformers'."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from pretrained import TITLES, speeds
from processes import run_job, run_samesense

import samesense
from samesense.runtime.threads import usable_threads

sys.path.append(str(Path(__file__).parents[1] / "experiments"))
from pair_sets import SETS


def row(name: str, given: argparse.Namespace, scratch: Path) -> list[str]:
    pairs, source = SETS[name](given.data), scratch / f"{name}.json"
    source.write_text(json.dumps([{"left": a, "right": b, "label": y} for a, b, y in pairs.draw(1000, 0)]), "utf-8")
    seconds, gigabytes = run_samesense("train", source, "--out", scratch / name, "--threads", given.threads)
    matcher = samesense.load(scratch / name, threads=given.threads)
    work = {"one": [pair[:2] for pair in pairs.test[1000:1100]], "short": [pair[:2] for pair in pairs.test[:1000]]}
    job = {"model": matcher.config["pretrained"], "is_reranker": False, "has_pairs": True, "work": work}
    theirs = run_job(
        given.peer, "sbert_peer.py", job | {"exports": str(given.exports or scratch), "threads": given.threads}
    )
    ours = speeds(matcher.score, work)
    ratios = [f"{ours[title]:,.0f} / {theirs[title][0]:,.0f} = {ours[title] / theirs[title][0]:.2f}" for title in work]
    return [name, f"{seconds:.0f} s, {gigabytes:.1f} GB", *ratios]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data sets")
    parser.add_argument("--peer", required=True, help="the Python of an environment with sentence-transformers")
    parser.add_argument("--exports", type=Path, help="a folder that keeps the peer's exported models")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=["banking77", "msrp", "bq"])
    parser.add_argument("--threads", type=int, default=usable_threads(None))
    arguments = parser.parse_args()
    print(f"| Set | `train` | {TITLES['one']} | {TITLES['short']} |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for chosen in arguments.sets:
            print("|", " | ".join(row(chosen, arguments, Path(folder))), "|", flush=True)

"""One table from one run: samesense's nets beside MatchZoo's and beside the hardware, one process after the other."""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from statistics import median

import ceiling
import numpy as np
import synthetic
from processes import run_job, run_python
from workload import Job, pairs_a_second

import samesense
from samesense.runtime.threads import usable_threads

# Pairs to train on, pairs to score and epochs.
SIZES = {"esim": (12_000, 10_000, 2), "arc1": (40_000, 10_000, 2), "arc2": (3000, 2000, 2)}
SIZES |= {"dssm": (20_000, 5000, 2), "cdssm": (3000, 2000, 2), "diin": (4000, 2000, 2)}
SIZES |= dict.fromkeys(["mv-lstm", "matchpyramid"], (40_000, 10_000, 2))
MEASURES = {"train": "training", "bulk": "bulk scoring", "one": "one pair a call"}
Row = tuple[str, str, float, float]


def matchzoo(given: argparse.Namespace) -> Iterator[Row]:
    for net in given.nets:
        job = asdict(Job(str(given.data), net, *SIZES[net], given.threads))
        ours, theirs = (
            run_job(sys.executable, "samesense_side.py", job),
            run_job(given.matchzoo, "matchzoo_peer.py", job),
        )
        for key, title in MEASURES.items():
            yield f"`{net}`, {title}, pairs/s", "MatchZoo-py", ours[key], theirs[key]
        for name, figures in (("samesense", ours), ("MatchZoo-py", theirs)):
            if figures["lost"]:
                print(f"{name} returned no score for {figures['lost']} pairs", file=sys.stderr)


def english(given: argparse.Namespace) -> Iterator[Row]:
    """On pairs of BANKING77's questions. No text comes twice, so nothing is gained by remembering one."""
    rows = synthetic.intents(given.data)
    texts = list(dict.fromkeys(text for text, _ in rows))
    np.random.default_rng(0).shuffle(texts)
    pairs, options = list(zip(texts[::2], texts[1::2], strict=False)), {"epochs": 1, "baseline": False, "quiet": True}
    small = {net: samesense.train(rows[::4], net=net, threads=given.threads, **options) for net in ("swift", "esim")}

    speeds = {net: pairs_a_second(matcher.score, pairs) for net, matcher in small.items()}
    most = ceiling.matrix_product_flops(given.threads)
    for net, matcher in small.items():
        useful = speeds[net] * ceiling.useful_flops(matcher, pairs)
        yield f"`{net}`, bulk scoring, useful GFLOP/s", "a large matrix product", useful / 1e9, most / 1e9

    with tempfile.TemporaryDirectory() as folder:
        small["swift"].save(model := Path(folder) / "model")
        commands = [["-c", "import torch"], ["-m", "samesense", "--help"]]
        commands += [["-m", "samesense", "score", model, *pair] for pair in (pairs[0], ("怎么开发票", "发票如何开具"))]
        torch, *ours_in_ms = (1000 * median(run_python(*command)[0] for _ in range(5)) for command in commands)
    for title, found in zip(("`--help`", "`score`, English", "`score`, Chinese"), ours_in_ms, strict=True):
        yield f"{title}, whole process, ms", "`import torch`", found, torch


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data sets")
    parser.add_argument("--matchzoo", help="the Python of an environment with MatchZoo-py")
    parser.add_argument("--nets", nargs="+", choices=SIZES, default=list(SIZES), help="to set beside MatchZoo-py")
    parser.add_argument("--threads", type=int, default=usable_threads(None))
    given = parser.parse_args()
    print("| Measure | Beside | samesense | It | Ratio |\n|---|---|--:|--:|--:|", flush=True)
    for part in [english] + [matchzoo] * bool(given.matchzoo):
        for title, peer, ours, theirs in part(given):
            ratio = f"{ours / theirs:.2f}" if ours < 3 * theirs else f"{ours / theirs:.1f}"
            print(f"| {title} | {peer} | {ours:,.0f} | {theirs:,.0f} | {ratio} |", flush=True)

"""Time samesense beside MatchZoo-py on BQ, at the same widths and threads, one process after the other."""

import argparse
import json
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

from workload import Job

from samesense.runtime import usable_threads

# Pairs to train on, pairs to score and epochs: about a minute of training for the slower library.
SIZES = {"esim": (20_000, 10_000, 2), "arc1": (50_000, 10_000, 2), "arc2": (4_000, 2_000, 2)}
MEASURES = {"train": "training", "bulk": "bulk scoring", "one": "one pair a call"}


def run(python: str, script: str, job: Job) -> dict[str, float]:
    command = [python, str(Path(__file__).with_name(script)), json.dumps(asdict(job))]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    if done.returncode:
        sys.exit(f"{script} failed:\n{done.stderr[-3000:]}")
    return json.loads(done.stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, help="the folder that holds bq/")
    parser.add_argument("--peer", required=True, help="the Python of an environment with MatchZoo-py")
    parser.add_argument("--nets", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--threads", type=int, default=usable_threads(None))
    given = parser.parse_args()
    print("| Net | Pairs a second | samesense | MatchZoo-py | Ratio |\n|---|---|--:|--:|--:|", flush=True)
    for net in given.nets:
        job = Job(given.data, net, *SIZES[net], given.threads)
        ours, theirs = run(sys.executable, "samesense_side.py", job), run(given.peer, "matchzoo_peer.py", job)
        for key, title in MEASURES.items():
            print(
                f"| {net} | {title} | {ours[key]:,.0f} | {theirs[key]:,.0f} | {ours[key] / theirs[key]:.1f}× |",
                flush=True,
            )
        for name, figures in (("samesense", ours), ("MatchZoo-py", theirs)):
            if figures["lost"]:
                print(f"{name} returned no score for {figures['lost']} of {job.score_pairs} pairs", file=sys.stderr)


if __name__ == "__main__":
    main()

"""What the experiments share: their options, their record of finished runs, and their tables."""

import argparse
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import samesense
from samesense.comparison.results import Result

HU_NETS = ["urae", "deepmatch", "senmlp", "wordembed", "senna", "arc1", "arc2"]


class Experiment:
    def __init__(self, description: str, *, seeds: int = 1, parts: Sequence[str] = ()) -> None:
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("--data", type=Path, required=True, help="the folder of public data sets")
        parser.add_argument("--record", default="experiments.jsonl", help="finished runs, which are not run again")
        parser.add_argument("--seeds", type=int, default=seeds)
        parser.add_argument("--threads", type=int)
        parser.add_argument("--nets", nargs="+", help="run only these")
        if parts:
            parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
        self.given = parser.parse_args()
        self.data: Path = self.given.data

    def compare(self, nets: Iterable[str], **options: Any) -> dict[str, Result]:
        given = self.given
        if not (nets := [net for net in nets if not given.nets or net in given.nets]):
            return {}
        found = samesense.compare(nets=nets, seeds=given.seeds, record=given.record, threads=given.threads, **options)
        return {result.net: result for result in found.results}


def percent(results: Mapping[str, Result], net: str, metric: str) -> str:
    if (result := results.get(net)) is None or result.error:
        return "failed" if result else ""
    spread = result.spread[metric]
    return f"{100 * result.metrics[metric]:.1f}" + ("" if spread is None else f" ± {100 * spread:.1f}")


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (header, ["---", *["--:"] * (len(header) - 1)], *rows):
        print("|", " | ".join(map(str, row)), "|")
    print(flush=True)

"""What the experiments share: their options, their record of finished runs, and their tables."""

import argparse
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import samesense
from samesense.comparison.results import Result

HU_NETS = ["urae", "deepmatch", "senmlp", "wordembed", "senna", "arc1", "arc2"]


class Experiment:
    """A script's command line, and the comparisons that it runs."""

    def __init__(self, description: str, *, parts: Sequence[str] = ()) -> None:
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("--data", type=Path, required=True, help="the folder of public data sets")
        parser.add_argument("--record", default="experiments.jsonl", help="finished runs, which are not run again")
        parser.add_argument("--seeds", type=int, help="in place of the number that each table has in the manual")
        parser.add_argument("--threads", type=int)
        parser.add_argument("--nets", nargs="+", help="run only these")
        if parts:
            parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
        self.given = parser.parse_args()
        self.data: Path = self.given.data

    def chosen(self, nets: Iterable[str]) -> list[str]:
        """Those that `--nets` does not leave out."""
        return [net for net in nets if not self.given.nets or net in self.given.nets]

    def train(self, name: str, **options: Any) -> samesense.Matcher:
        """A model for several tests. It is kept in a folder beside the record, and not trained again."""
        folder = Path(self.given.record).with_name("models")
        folder.mkdir(exist_ok=True)
        return samesense.train(out=folder / name, resume=True, baseline=False, threads=self.given.threads, **options)

    def compare(self, nets: Iterable[str], *, seeds: int = 1, **options: Any) -> dict[str, Result]:
        """Each chosen net's result, by its name."""
        given = self.given
        nets = self.chosen(nets)
        if not nets:
            return {}
        comparison = samesense.compare(
            nets=nets, seeds=given.seeds or seeds, record=given.record, threads=given.threads, **options
        )
        return {result.net: result for result in comparison.results}


def percent(results: Mapping[str, Result], net: str, metric: str) -> str:
    """A test metric's mean and standard deviation over the seeds. The metric "dev" is the one that stopped training."""
    if (result := results.get(net)) is None or result.error:
        return "failed" if result else ""
    if metric == "dev":
        return f"{100 * result.dev:.1f}"
    spread = result.spread[metric]
    return f"{100 * result.metrics[metric]:.1f}" + ("" if spread is None else f" ± {100 * spread:.1f}")


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (header, ["---", *["--:"] * (len(header) - 1)], *rows):
        print("|", " | ".join(map(str, row)), "|")
    print(flush=True)

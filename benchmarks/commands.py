"""Time and peak memory of the matcher's commands, as whole processes, with the default net on generated questions."""

import argparse
import tempfile
from itertools import islice
from pathlib import Path

import synthetic
from processes import run_samesense

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--data", type=Path, required=True, help="the folder of public data sets")
parser.add_argument("--sizes", nargs="+", type=int, default=[1000, 100_000])
parser.add_argument("--languages", nargs="+", choices=["english", "chinese"], default=["english", "chinese"])
given = parser.parse_args()


def timed(title: str, *arguments: object) -> None:
    print("| {} | {} | {:.1f} s | {:.2f} GB |".format(title, language, *run_samesense(*arguments)), flush=True)


print("| Command | Texts | Time | Peak memory |\n|---|---|--:|--:|")
for language in given.languages:
    with tempfile.TemporaryDirectory() as name:
        folder, texts = Path(name), getattr(synthetic, language)(given.data)
        model, pairs = folder / "model", synthetic.write_pairs(folder / "train.tsv", texts, 1000)
        test = synthetic.write_pairs(folder / "test.tsv", texts, 1000)
        timed("`train`, 1,000 pairs", "train", pairs, "--net", "swift", "--out", model, "--quiet")
        compared = "--nets", "lexical,swift", "--seeds", 1, "--record", folder / "runs", "--quiet"
        timed("`compare`, two nets on those", "compare", pairs, "--test", test, *compared)
        timed("`score`, one pair", "score", model, next(texts), next(texts))
        timed("`explain`", "explain", model, next(texts), next(texts))
        timed("`explain --output`", "explain", model, next(texts), next(texts), "--output", folder / "map.png")
        timed("`evaluate --report`, 1,000 pairs", "evaluate", model, test, "--report", folder / "page.html")
        long = synthetic.write_pairs(folder / "long.tsv", texts, 1000, joined=20)
        timed("`score --input`, 1,000 pairs of 20 questions a text", "score", model, "--input", long)
        for size in given.sizes:
            synthetic.write_pairs(test, texts, size)
            (candidates := folder / "candidates.txt").write_text("\n".join(islice(texts, size)), "utf-8")
            timed(f"`score --input`, {size:,} pairs", "score", model, "--input", test)
            timed(f"`evaluate`, {size:,} pairs", "evaluate", model, test)
            timed(f"`rank`, {size:,} candidates", "rank", model, next(texts), "--candidates", candidates, "--top", 5)

"""Each net at its default size, on generated questions, half of them English and half Chinese."""

import argparse
import logging
import tempfile
from itertools import chain, cycle, islice
from pathlib import Path
from statistics import median

import synthetic
from processes import cost, samesense_output
from workload import pairs_a_second

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
TRANSFORMER_ROWS = 10_000

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--data", type=Path, required=True, help="the folder of public data sets")
parser.add_argument("--nets", nargs="+", default=[line.split()[0] for line in samesense_output("nets").splitlines()])
parser.add_argument("--rows", type=int, default=1_000_000)
given = parser.parse_args()
languages = synthetic.english(given.data), synthetic.chinese(given.data)
mixed = chain.from_iterable(islice(texts, 4) for texts in cycle(languages))

with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    pairs, many, few = (
        synthetic.write_pairs(folder / f"{at}.tsv", mixed, rows)
        for at, rows in enumerate((1000, given.rows, min(given.rows, TRANSFORMER_ROWS)))
    )
    longest = ["".join(islice(languages[1], 1000))[:5000] for _ in range(2)]
    print(f"| Net | `train` | `score --input`, {given.rows:,} pairs | `score`, 5,000 characters a text |")
    print("|---|--:|--:|--:|")
    for net in given.nets:
        start, source = (["--pretrained", MULTILINGUAL], few) if net == "transformer" else ([], many)
        commands = [
            ["train", pairs, "--net", net, *start, "--epochs", 3, "--no-baseline", "--quiet", "--out", folder / net],
            ["score", folder / net, "--input", source],
            ["score", folder / net, *longest],
        ]
        cells = (cost(*command) for command in commands)
        print(f"| `{net}` |", " | ".join(cells), "|", flush=True)

    import samesense  # only now: a child's peak memory starts from its parent's

    logging.getLogger("samesense").setLevel(logging.ERROR)
    short = [list(islice(zip(texts, texts, strict=True), 1200)) for texts in languages]
    long = [[tuple(" ".join(islice(texts, 20)) for _ in range(2)) for _ in range(64)] for texts in languages]
    print("\n| Net | One pair, ms | 1,000 English | 1,000 Chinese | Long English | Long Chinese |")
    print("|---|--:|--:|--:|--:|--:|")
    for net in given.nets:
        matcher = samesense.load(folder / net)
        one = median(pairs_a_second(matcher.score, [pair], 1) for rows in short for pair in rows[1000:])
        speeds = [pairs_a_second(matcher.score, rows[:1000]) for rows in short + long]
        cut = " (cut)" * bool(matcher.config["limits"]["longest"])
        print(f"| `{net}`{cut} | {1000 / one:.2f} |", " | ".join(f"{speed:,.0f}" for speed in speeds), "|", flush=True)

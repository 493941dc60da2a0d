"""Each net's scoring speed from Python at its default size, on generated questions: pairs a second."""

import argparse
import logging
from itertools import islice
from pathlib import Path
from statistics import median

import synthetic
from workload import pairs_a_second

import samesense
from samesense.nets.catalogue import CATALOGUE

NETS = [name for name in CATALOGUE if name != "transformer"]
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--data", type=Path, required=True, help="the folder of public data sets")
parser.add_argument("--nets", nargs="+", choices=NETS, default=NETS)
given = parser.parse_args()
logging.basicConfig(level=logging.ERROR, handlers=[logging.NullHandler()])

english, chinese = synthetic.english(given.data), synthetic.chinese(given.data)
short = [list(islice(zip(texts, texts, strict=True), 4000)) for texts in (english, chinese)]
long = [tuple(" ".join(islice(english, 20)) for _ in range(2)) for _ in range(32)]
rows = [(*pair, at % 2) for at, pair in enumerate(short[0][:2000] + short[1][:2000])]
print("| Net | One pair a call | English | Chinese | 200 words a text |\n|---|--:|--:|--:|--:|")
for net in given.nets:
    settings = {"skip_gram": False} if "skip_gram" in CATALOGUE[net].settings_class.model_fields else {}
    matcher = samesense.train(rows, dev=rows[:20], net=net, settings=settings, epochs=1, baseline=False, quiet=True)
    speeds = [median(pairs_a_second(matcher.score, [pair], 1) for pair in short[0][-200:])]
    speeds += [pairs_a_second(matcher.score, pairs) for pairs in (short[0][2000:], short[1][2000:], long)]
    cut = matcher.config["limits"]["longest"]
    print(
        f"| `{net}` |",
        " | ".join(f"{speed:,.0f}" for speed in speeds),
        f"(cut at {cut}) |" if cut and cut < 200 else "|",
        flush=True,
    )

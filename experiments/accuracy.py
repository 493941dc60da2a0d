"""The table of docs/accuracy.md: the presets, `swift` with a pretrained table or a teacher, and the transformer."""

import argparse
import json
from pathlib import Path
from statistics import fmean
from typing import Any

import corpora

import samesense
from samesense.tasks import TASKS

SETS = {name: getattr(corpora, name) for name in ("msrp", "bq", "afqmc", "wikiqa", "sick")}
ROWS = ["lexical", "swift", "balanced", "best", "pretrained", "transformer", "teacher"]
ENGLISH, CHINESE = "intfloat/e5-small-v2", "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
TRANSFORMERS = {"wikiqa": "cross-encoder/ms-marco-MiniLM-L6-v2", "bq": CHINESE, "afqmc": CHINESE}
TABLES = dict.fromkeys(["bq", "afqmc"], "google-bert/bert-base-chinese")


def options(row: str, name: str, models: Path) -> dict[str, Any]:
    return {
        **{net: {"net": net} for net in ("lexical", "swift")},
        **{preset: {"preset": preset} for preset in ("balanced", "best")},
        "pretrained": {"net": "swift", "pretrained": TABLES.get(name, "sentence-transformers/all-MiniLM-L6-v2")},
        "transformer": {"net": "transformer", "pretrained": TRANSFORMERS.get(name, ENGLISH)},
        "teacher": {"net": "swift", "teacher": models / f"{name}-transformer-0"},
    }[row]


def measure(name: str, row: str, seed: int, given: argparse.Namespace) -> dict[str, float]:
    out = given.models / f"{name}-{row}-{seed}"
    if not (saved := out.with_suffix(".json")).exists():
        splits = SETS[name](given.data)
        test, chosen = splits.pop("test"), options(row, name, given.models)
        matcher = samesense.train(**splits, **chosen, seed=seed, out=out, resume=True, threads=given.threads)
        metrics = matcher.evaluate(test)
        saved.write_text(json.dumps({"figure": metrics[TASKS[matcher.task].headline], **metrics}), "utf-8")
    return json.loads(saved.read_bytes())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data sets")
    parser.add_argument("--models", type=Path, default=Path("models"), help="finished runs, which are not run again")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--kinds", nargs="+", choices=ROWS, default=ROWS[:3])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--threads", type=int)
    given = parser.parse_args()
    given.models.mkdir(exist_ok=True)
    for row in given.kinds:
        for name in given.sets:
            runs = [measure(name, row, seed, given) for seed in given.seeds]
            figures = [100 * run["figure"] for run in runs]
            ece = f", calibration error {fmean(run['ece'] for run in runs):.3f}" if "ece" in runs[0] else ""
            print(f"{row} on {name}: {fmean(figures):.1f} ({min(figures):.1f}–{max(figures):.1f}){ece}", flush=True)

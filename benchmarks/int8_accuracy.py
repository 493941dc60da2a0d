"""What int8 changes beside float32, and how far a score moves with its batch."""

import argparse
import csv
from pathlib import Path

import numpy as np
from faq_accuracy import figures, whole
from faq_sets import SETS
from sklearn.metrics import roc_auc_score

import samesense

RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"


def table(path: Path) -> list[list[str]]:
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.reader(stream, delimiter="\t", quoting=csv.QUOTE_NONE))[1:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data sets")
    data = parser.parse_args().data
    wikiqa = [(row[1], row[5], int(row[6])) for row in table(data / "wikiqa/WikiQA-test.tsv")]
    msrp = table(data / "msrp/msr_paraphrase_test.txt")
    pairs = [(row[3], row[4]) for row in msrp]
    for float32 in (False, True):
        print("float32" if float32 else "int8")
        reranker = samesense.from_pretrained(RERANKER, float32=float32, quiet=True)
        answerable = {query for query, _, label in wikiqa if label}
        print("  WikiQA MAP", reranker.evaluate([row for row in wikiqa if row[0] in answerable])["map"])
        scores = reranker.score(pairs)
        print("  MSRP AUC", roc_auc_score([row[0] == "1" for row in msrp], scores))
        if not float32:
            alone = [reranker.score([pair])[0] for pair in pairs]
            print(f"  most that one of {len(pairs):,} scores moves with its batch", np.abs(alone - scores).max())
        for name in ("banking77", "clinc150", "ths"):
            given = whole(name, SETS[name](data))
            faq = samesense.Faq.build(given.sheet(), tune=False, float32=float32, quiet=True)
            print(f"  {name} top-1", figures(faq, given.test)["top-1"], flush=True)


if __name__ == "__main__":
    main()

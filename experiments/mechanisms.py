"""What MatchPyramid's matrices, ABCNN's counts and RE2's projection each add, on dev data and on test data."""

import corpora
from running import Experiment, percent, print_table

MATCHPYRAMID = ["matchpyramid:similarity=dot", "matchpyramid:similarity=indicator", "matchpyramid"]
ABCNN = ["abcnn:counts=false", "abcnn"]
RE2 = ["re2", "re2:alignment=projected"]
NETS = {
    "msrp": [*MATCHPYRAMID, *ABCNN, "abcnn:tune_vectors=false"],
    "bq": [*MATCHPYRAMID, *ABCNN],
    "wikiqa": [*MATCHPYRAMID, *ABCNN, *RE2],
    "sick": [*ABCNN, "abcnn:shared_words=drop"],
}

if __name__ == "__main__":
    run = Experiment(__doc__, parts=list(NETS))
    english = {"vectors": corpora.glove(run.data)}
    parts = {
        "msrp": corpora.msrp(run.data) | english,
        "bq": corpora.small_bq(run.data, 10_000) | {"epochs": 5},
        "wikiqa": corpora.wikiqa(run.data) | english | {"epochs": 8},
        "sick": corpora.sick(run.data) | english,
    }
    for part in run.given.parts:
        results = run.compare(NETS[part], **parts[part])
        metric = "map" if part == "wikiqa" else "accuracy"
        rows = [[net, percent(results, net, "dev"), percent(results, net, metric)] for net in results]
        print_table([part, "Dev", f"Test {metric}"], rows)

"""Each net on WikiQA, and on MSRP and SICK where there is a published figure to put beside it."""

import corpora
from li_tables import NETS
from running import Experiment, percent, print_table

ABCNN = "abcnn:variant=3"
WIKIQA = {"dssm": 56.5, "cdssm": 55.9, "arc2": 58.5, "arc1": 58.7, "mv-lstm": 59.9, "matchpyramid": 64.3}
WIKIQA |= {ABCNN: 69.2, "re2": 74.5}
MSRP = {"dssm": 70.1, "cdssm": 69.8, ABCNN: 75.1, "matchpyramid": 75.9}
PARTS = {
    "wikiqa": (corpora.wikiqa, "map", dict.fromkeys(NETS, "") | WIKIQA),
    "msrp": (corpora.msrp, "accuracy", MSRP),
    "sick": (corpora.sick, "accuracy", {ABCNN: 86.2}),
}

if __name__ == "__main__":
    run = Experiment(__doc__, parts=list(PARTS))
    for part in run.given.parts:
        corpus, metric, published = PARTS[part]
        epochs = 8 if part == "wikiqa" else None
        found = run.compare(published, vectors=corpora.glove(run.data), epochs=epochs, **corpus(run.data))
        print_table([part, metric, "Published"], [[net, percent(found, net, metric), published[net]] for net in found])

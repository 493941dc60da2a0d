"""Hu et al.'s paraphrase identification on MSRP: their table, and ours with our defaults and with their recipe."""

import corpora
from running import Experiment, percent, print_table

PAPER = {
    "senmlp": (68.4, 79.5),
    "wordembed": (68.7, 80.49),
    "senna": (68.4, 79.7),
    "arc1": (69.6, 80.27),
    "arc2": (69.9, 80.91),
}
RECIPE = {
    "start": "random",
    "tune_vectors": False,
    "rescale_vectors": False,
    "character_dim": 0,
    "optimizer": "sgd",
    "learning_rate": 0.1,  # the paper gives neither this nor its dropout
    "dropout": 0.1,
    "warm_up": 1,
    "clip": 0,
    "averaging": 0,
    "weight_decay": 0,
}

if __name__ == "__main__":
    run = Experiment(__doc__)
    splits = corpora.msrp(run.data) | {"vectors": corpora.glove(run.data)}
    ours = [run.compare(PAPER, settings=settings, **splits) for settings in ({}, RECIPE)]
    print_table(
        ["Net", "Paper: accuracy", "F1", "Our defaults: accuracy", "F1", "Their recipe: accuracy", "F1"],
        [[net, *PAPER[net], *(percent(found, net, m) for found in ours for m in ("accuracy", "f1"))] for net in PAPER],
    )

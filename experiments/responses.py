"""Hu et al.'s response matching, one in five, on DailyDialog and LCCC in place of Weibo."""

import corpora
from running import HU_NETS, Experiment, percent, print_table

PAPER = dict(zip(HU_NETS[1:], (49.85, 52.22, 54.31, 56.48, 59.18, 61.95), strict=True))
NETS = [*PAPER, "lexical"]
LEADERS = ["wordembed", "arc1", "arc2"]
CHANGES = ["start=random", "dropout=0.2", "maps=100", "maps=400"]
SETTINGS = {"negatives": 2, "length": 32}

if __name__ == "__main__":
    run = Experiment(__doc__, parts=["dailydialog", "lccc", "words", "variants", "converged", "all-pairs"])
    english = {"vectors": corpora.glove(run.data)}
    sample, whole = corpora.dailydialog(run.data, 10_000) | english, corpora.dailydialog(run.data) | english
    chinese, briefly = corpora.lccc(run.data), {"epochs": 5, "settings": SETTINGS}
    parts = {
        "dailydialog": {"nets": NETS, **briefly, **sample},
        "lccc": {"nets": NETS, **briefly, **chinese},
        "words": {"nets": ["arc1:positions=words", "arc2:positions=words"], **briefly, **chinese},
        "variants": {"nets": [f"arc{n}:{change}" for n in (1, 2) for change in CHANGES], **briefly, **sample},
        "converged": {"nets": LEADERS, "settings": SETTINGS, **sample},
        "all-pairs": {"nets": LEADERS, "epochs": 5, "settings": SETTINGS | {"negatives": 1, "patience": 1}, **whole},
    }
    for part in run.given.parts:
        results = run.compare(task="rank", **parts[part])
        rows = [[net, PAPER.get(net, ""), percent(results, net, "p_at_1")] for net in results]
        print_table([part, "Paper, Weibo", "P@1"], rows)

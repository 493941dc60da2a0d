"""Hu et al.'s response matching, one in five, on DailyDialog and LCCC in place of Weibo."""

import corpora
from running import HU_NETS, Experiment, percent, print_table

PAPER = dict(zip(HU_NETS[1:], (49.85, 52.22, 54.31, 56.48, 59.18, 61.95), strict=True))

if __name__ == "__main__":
    run = Experiment(__doc__)
    english = corpora.dailydialog(run.data, 10_000) | {"vectors": corpora.glove(run.data)}
    nets, settings = [*PAPER, "lexical"], {"negatives": 2, "length": 32}
    found = [
        run.compare(nets, task="rank", epochs=5, settings=settings, **splits)
        for splits in (english, corpora.lccc(run.data))
    ]
    print_table(
        ["Net", "Paper, Weibo", "DailyDialog", "LCCC"],
        [[net, PAPER.get(net, ""), *(percent(results, net, "p_at_1") for results in found)] for net in nets],
    )

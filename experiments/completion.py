"""Hu et al.'s sentence completion on Reuters-21578: the second clause among five, with hard and random negatives."""

import corpora
from running import HU_NETS, Experiment, percent, print_table

import samesense

PAPER = dict(zip(HU_NETS, (25.76, 32.5, 36.14, 37.63, 41.56, 47.51, 49.62), strict=True))

if __name__ == "__main__":
    run = Experiment(__doc__, parts=["hard", "random"])
    matching, vectors = corpora.reuters(run.data), corpora.glove(run.data)
    print({name: len(pairs) for name, pairs in matching.items()}, end="\n\n")
    hard = {
        name: samesense.hard_negatives(pairs, (0.7, 0.8), count=12 if name == "pairs" else 4, vectors=vectors)
        for name, pairs in matching.items()
    }
    nets = [*HU_NETS, "lexical"]
    splits = {"hard": hard, "random": matching}
    found = [
        run.compare(nets, task="rank", vectors=vectors, epochs=5, settings={"negatives": 2}, **splits[part])
        for part in run.given.parts
    ]
    print_table(
        ["Net", "Paper, hard", *(f"Ours, {part}" for part in run.given.parts)],
        [[net, PAPER.get(net, ""), *(percent(results, net, "p_at_1") for results in found)] for net in nets],
    )

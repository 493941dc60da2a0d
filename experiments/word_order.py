"""Hu et al.'s two experiments on word order, on the Reuters clauses. A shuffled answer is a third kind of negative."""

from random import Random

import corpora
from running import Experiment, percent, print_table

NETS = ["wordembed", "arc1", "arc2"]  # the first cannot see order, and shows what chance looks like


def with_shuffled(pairs: list[corpora.Pair], copies: int) -> list[tuple[str, str, int]]:
    """Each match, and wrong candidates made of the answer's own words. Its full stop would give the order away."""
    rng, rows = Random(0), []
    for query, answer in pairs:
        words = answer.rstrip(".").split()
        rows.append((query, answer, 1))
        rows += [(query, " ".join(rng.sample(words, len(words))), 0) for _ in range(copies)]
    return rows


if __name__ == "__main__":
    run = Experiment(__doc__)
    pairs = corpora.reuters(run.data)
    options = {"task": "rank", "vectors": corpora.glove(run.data), "epochs": 4, "settings": {"negatives": 2}}
    order = run.compare(NETS, **pairs | {"test": with_shuffled(pairs["test"], 1)}, **options)
    shuffled = {"pairs": with_shuffled(pairs["pairs"], 6), "dev": with_shuffled(pairs["dev"], 4)}
    matching = run.compare(NETS, **pairs | shuffled, **options)
    print_table(
        ["Net", "Trained on random; right or shuffled (chance 50)", "Trained on shuffled; one in five (chance 20)"],
        [[net, percent(order, net, "p_at_1"), percent(matching, net, "p_at_1")] for net in NETS],
    )

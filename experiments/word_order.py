"""Hu et al.'s two experiments on word order, on the Reuters clauses. A shuffled answer is a third kind of negative."""

from random import Random

import corpora
from running import Experiment, print_table

# A net that starts as a distance picks among real clauses before it has learned anything, so these start at random.
SETTINGS = {"start": "random", "negatives": 2}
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
    clauses = corpora.reuters(run.data)
    real_clauses, one_shuffle, four_shuffles = clauses["test"], *(with_shuffled(clauses["test"], n) for n in (1, 4))
    random_negatives = {"pairs": clauses["pairs"], "dev": clauses["dev"]}
    shuffled_negatives = {"pairs": with_shuffled(clauses["pairs"], 6), "dev": with_shuffled(clauses["dev"], 4)}
    rows = []
    for net in run.chosen(NETS):
        options = {"net": net, "task": "rank", "vectors": corpora.glove(run.data), "epochs": 4, "settings": SETTINGS}
        on_random = run.train(f"order-{net}-random", **random_negatives, **options)
        on_shuffled = run.train(f"order-{net}-shuffled", **shuffled_negatives, **options)
        trials = [(on_random, one_shuffle), (on_shuffled, four_shuffles), (on_shuffled, real_clauses)]
        rows.append([net, *(f"{100 * matcher.evaluate(test)['p_at_1']:.1f}" for matcher, test in trials)])
    header = [
        "Trained on random: against 1 shuffle",
        "Trained on shuffles: against 4 shuffles",
        "against 4 real clauses",
    ]
    print_table(["Net", *header], rows)

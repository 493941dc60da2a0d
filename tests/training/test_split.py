import numpy as np
import pytest

from samesense.data.pairs import Grouped, Pairs
from samesense.data.split import hold_out
from samesense.tasks import TASKS


def clustered(groups, size, count, share):
    """Pairs over texts in groups of `size`, in which every text stands many times."""
    rng = np.random.default_rng(0)
    left = rng.integers(groups * size, size=count)
    step = np.where(rng.random(count) < share, 0, rng.integers(1, min(groups, 3), count))
    right = (left // size + step) % groups * size + rng.integers(size, size=count)
    return Pairs(left, right, (step == 0).astype(float))


@pytest.mark.parametrize("seed", range(3))
def test_dev_holds_whole_groups_that_training_never_touches(seed):
    pairs = clustered(groups=300, size=5, count=12_000, share=0.3)
    train, dev = hold_out(pairs, TASKS["paraphrase"], np.random.default_rng(seed))
    group = pairs[pairs.targets == 1].components(1500)
    seen_left, seen_right = (np.isin(group[side], group[train.distinct_texts()]) for side in (dev.left, dev.right))
    assert not (seen_left & seen_right).any()
    assert not (seen_left | seen_right)[dev.targets == 1].any()
    assert np.mean((~seen_left & ~seen_right)[dev.targets == 0]) > 0.4  # by chance alone, a tenth or less
    assert dev.targets.mean() == pytest.approx(pairs.targets.mean(), abs=0.01)
    assert len(dev) > 600
    assert len(train) > 8500


def test_a_few_huge_groups_fall_back_to_single_texts_and_say_so(caplog):
    train, dev = hold_out(
        clustered(groups=3, size=100, count=3000, share=0.5), TASKS["paraphrase"], np.random.default_rng(0)
    )
    assert not (np.isin(dev.left, train.distinct_texts()) & np.isin(dev.right, train.distinct_texts())).any()
    assert "too few groups" in caplog.text


def test_a_ranking_holds_out_whole_queries():
    pairs = Pairs(np.arange(1000) // 5, np.arange(1000) + 100, (np.arange(1000) % 5 == 0).astype(float))
    train, dev = hold_out(pairs, TASKS["rank"], np.random.default_rng(0))
    assert len(dev) == 100
    assert not np.isin(dev.left, train.distinct_texts()).any()


@pytest.mark.parametrize(("groups", "whole"), [(40, True), (4, False)])
def test_grouped_texts_are_held_out_by_group_where_there_are_enough(groups, whole):
    train, dev = hold_out(
        Grouped(np.arange(400), np.arange(400) % groups), TASKS["paraphrase"], np.random.default_rng(0)
    )
    assert sorted([*train.texts, *dev.texts]) == list(range(400))
    assert np.isin(dev.groups, train.groups).any() != whole

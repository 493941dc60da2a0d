"""Dev data that is as new to the net as real input will be.

A split by pair leaks: the same texts stand in many pairs, so the net would have seen both sides of most dev pairs.
Whole groups are held out instead, and every pair that touches one leaves training.
"""

import logging
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from samesense.arrays import Bools, Floats, Ints
from samesense.data.pairs import Grouped, Pairs
from samesense.data.sampling import random_places
from samesense.errors import InputError
from samesense.tasks import Task

_MOST_DEV = 5000
_SMALL_DEV = 100  # a small file gives up to a fifth to get so many
_MATCHING_GRADE = 0.8  # texts graded so high count as one group
_GRADE_BINS = 4
_COMMON_SHARE = 0.05  # a rarer label does not decide how much is held out
_FEWEST_QUERIES = 5
_FEWEST_GROUPS = 3
_MOST_IN_THREE_FOLDS, _MOST_CROSS_FITTED = 400, 2500  # rows
_TOO_FEW_GROUPS = (
    "too few groups of matching texts to hold some out whole; held out single texts, so dev figures may flatter"
)
log = logging.getLogger(__name__)


def hold_out(examples: Pairs | Grouped, task: Task, rng: Generator) -> tuple[Pairs | Grouped, Pairs | Grouped]:
    """Training and dev examples. Grades are expected between 0 and 1."""
    wanted = _dev_size(len(examples))
    if isinstance(examples, Grouped):
        return _split_groups(examples, wanted, rng)
    if task.ranks:
        return _split_queries(examples, wanted, rng)
    text_count = int(examples.distinct_texts()[-1]) + 1
    strata = _Strata.of(examples.targets, task)
    if not task.has_classes:
        groups = examples[examples.targets >= _MATCHING_GRADE].components(text_count)
        split = _split_pairs(examples, groups, strata, wanted, rng)
        if split:
            return split
        log.warning(_TOO_FEW_GROUPS)
    split = _split_pairs(examples, np.arange(text_count), strata, wanted, rng)
    if split:
        return split
    raise InputError("too few distinct texts to hold out dev pairs with every label; add pairs, or give --dev")


def _dev_size(examples: int) -> int:
    of_a_small_file = min(examples // 5, _SMALL_DEV)
    return min(max(examples // 10, of_a_small_file), _MOST_DEV)


@dataclass(frozen=True)
class _Strata:
    """Labels, or bins of grades, which dev should have in the file's shares."""

    of_pairs: Ints
    shares: Floats
    common: Ints
    """At least the two commonest."""

    @classmethod
    def of(cls, targets: Floats, task: Task) -> "_Strata":
        if task.has_grades:
            targets = np.minimum(targets * _GRADE_BINS, _GRADE_BINS - 1)
        strata = targets.astype(int)
        shares = np.bincount(strata) / len(strata)
        second_largest = np.sort(shares)[-2]
        return cls(strata, shares, np.flatnonzero(shares >= min(_COMMON_SHARE, second_largest)))

    def largest_sample(self, available: Bools) -> float:
        """How many of these pairs a sample with the file's shares can have."""
        counts = np.bincount(self.of_pairs[available], minlength=len(self.shares))
        return float(np.min(counts[self.common] / self.shares[self.common]))

    def sample(self, rows: Ints, size: float) -> Ints:
        """Each stratum's first rows."""
        quotas = np.ceil(size * self.shares).astype(int)
        return np.concatenate([rows[self.of_pairs[rows] == stratum][:quota] for stratum, quota in enumerate(quotas)])


def _split_pairs(
    pairs: Pairs, groups: Ints, strata: _Strata, wanted: int, rng: Generator
) -> tuple[Pairs, Pairs] | None:
    """Groups are held out one after another. None if that gives too little dev, or leaves too little training."""
    left = groups[pairs.left]
    right = groups[pairs.right]
    times = _hold_out_times(left, right, wanted, rng)
    touched_at = np.minimum(times[left], times[right])
    inside_at = np.maximum(times[left], times[right])  # when both of a pair's texts are held out
    stop = _stopping_time(touched_at, inside_at, strata, wanted)
    touched = touched_at <= stop

    size = min(wanted, strata.largest_sample(touched))
    rows = np.flatnonzero(touched)
    inside_first = rows[np.lexsort((rng.random(len(rows)), inside_at[rows] > stop))]
    dev = strata.sample(inside_first, size)

    has_enough_dev = size >= wanted / 4
    has_enough_training = np.count_nonzero(touched) <= 0.6 * len(pairs)
    trains_every_label = np.isin(strata.common, strata.of_pairs[~touched]).all()
    if has_enough_dev and has_enough_training and trains_every_label:
        return pairs[~touched], pairs[np.sort(dev)]
    return None


def _stopping_time(touched_at: Floats, inside_at: Floats, strata: _Strata, wanted: int) -> float:
    """When each label has its share of pairs with both texts held out, or else when training has lost enough."""
    quotas = np.ceil(strata.shares * wanted).astype(int)
    filled_at = [np.sort(inside_at[strata.of_pairs == stratum])[quotas[stratum] - 1] for stratum in strata.common]
    most_lost = min(5 * wanted // 2, len(touched_at) // 3)
    return float(min(max(filled_at), np.sort(touched_at)[most_lost], 1.0))


def _hold_out_times(left: Ints, right: Ints, wanted: int, rng: Generator) -> Floats:
    """For each group, a random time between 0 and 1, or never for one that would swamp dev."""
    group_count = max(left.max(), right.max()) + 1
    across = left != right
    pair_counts = np.bincount(np.concatenate([left, right[across]]), minlength=group_count)
    too_large = pair_counts > max(wanted / 50, min(wanted / 2, _SMALL_DEV), 4)
    times = np.where(too_large, np.inf, rng.random(group_count))

    # Each group brings one of its neighbours along, or hardly any pair across two groups would have both held out.
    rows = rng.permutation(np.flatnonzero(across & ~too_large[left] & ~too_large[right]))
    ends = np.stack([left[rows], right[rows]], axis=1)
    hosts, first = np.unique(ends.ravel(), return_index=True)
    neighbours = ends[:, ::-1].ravel()[first]
    np.minimum.at(times, neighbours, times[hosts])
    return times


def _split_queries(pairs: Pairs, wanted: int, rng: Generator) -> tuple[Pairs, Pairs]:
    queries = rng.permutation(np.unique(pairs.left[pairs.targets == 1]))
    if len(queries) < _FEWEST_QUERIES:
        raise InputError(
            f"a ranking needs at least {_FEWEST_QUERIES} queries that have a match; add more, or give --dev"
        )
    held_queries = queries[: max(2, round(len(queries) * wanted / len(pairs)))]
    held = np.isin(pairs.left, held_queries)
    kept = ~held & ~np.isin(pairs.right, held_queries)
    if not pairs.targets[kept].any():
        raise InputError("every matching pair touches a held-out query; add more queries, or give --dev")
    return pairs[kept], pairs[held]


def _split_groups(grouped: Grouped, wanted: int, rng: Generator) -> tuple[Grouped, Grouped]:
    sizes = np.bincount(grouped.groups)
    groups = rng.permutation(np.flatnonzero(sizes > 1))
    count = max(_FEWEST_GROUPS, int(sizes[groups].cumsum().searchsorted(wanted)))
    held = np.isin(grouped.groups, groups[:count])
    if 3 * count > len(groups) or held.mean() > 1 / 3:
        log.warning(_TOO_FEW_GROUPS)
        held = _some_of_each_group(grouped, wanted, rng)
    return grouped[~np.isin(grouped.texts, grouped.texts[held])], grouped[held]


def _some_of_each_group(grouped: Grouped, wanted: int, rng: Generator) -> Bools:
    """At least two texts, which make a pair, from each group that would keep two."""
    sizes = np.bincount(grouped.groups)[grouped.groups]
    quotas = np.maximum(2, sizes * wanted // len(grouped))
    held: Bools = (sizes >= 4) & (random_places(grouped.groups, rng) < quotas)
    if len(np.unique(grouped.groups[held])) < 2:
        raise InputError("too few texts to hold some out; add groups, give two of them 4 texts each, or give --dev")
    return held


def folds(examples: Pairs | Grouped, task: Task, rng: Generator) -> list[Bools] | None:
    """For cross-fitting: parts that share no text, or in a ranking no query. Each is dev data once.

    None for a file that is large enough to do without, or that does not fall apart so.
    """
    if len(examples) > _MOST_CROSS_FITTED:
        return None
    count = 3 if len(examples) <= _MOST_IN_THREE_FOLDS else 2
    if isinstance(examples, Grouped):
        units, marks = _joined_groups(examples), [np.bincount(examples.groups)[examples.groups] > 1]
    elif task.ranks:
        units, marks = examples.left, [examples.targets == 1]
    else:
        strata = _Strata.of(examples.targets, task)
        units = examples.components(int(examples.distinct_texts()[-1]) + 1)[examples.left]
        marks = [strata.of_pairs == stratum for stratum in strata.common]
    numbers = _dealt(units, count, rng)
    parts = [numbers == number for number in range(count)]
    is_even = all(part.mean() > 0.8 / count for part in parts)
    is_varied = all(len(np.unique(units[part & mark])) >= _FEWEST_GROUPS for part in parts for mark in marks)
    return parts if is_even and is_varied else None


def _joined_groups(grouped: Grouped) -> Ints:
    """For each row, a number that it shares with its group, and with the other groups of that group's texts."""
    first_text = int(grouped.groups.max()) + 1
    memberships = Pairs(grouped.groups, first_text + grouped.texts, np.ones(len(grouped)))
    return memberships.components(first_text + int(grouped.texts.max()) + 1)[grouped.groups]


def _dealt(units: Ints, count: int, rng: Generator) -> Ints:
    """Each row's fold. A unit goes whole to the smallest fold so far, the largest units first."""
    _, of_rows, sizes = np.unique(units, return_inverse=True, return_counts=True)
    loads, numbers = np.zeros(count, int), np.empty(len(sizes), int)
    for unit in np.lexsort((rng.random(len(sizes)), -sizes)):
        numbers[unit] = loads.argmin()
        loads[numbers[unit]] += sizes[unit]
    return numbers[of_rows]

"""Dev data that is as new to the net as real input will be.

A split by pair leaks: the same texts stand in many pairs, so the net would have seen both sides of most dev pairs.
Whole groups are held out instead, and every pair that touches one leaves training.
"""

import logging

import numpy as np
from numpy.random import Generator

from samesense.arrays import Floats, Ints
from samesense.data.pairs import Grouped, Pairs
from samesense.data.sampling import random_places
from samesense.errors import InputError

_MOST_DEV = 5000
_TOO_FEW_GROUPS = (
    "too few groups of matching texts to hold some out whole; held out single texts, so dev figures may flatter"
)
log = logging.getLogger(__name__)


def hold_out(examples: Pairs | Grouped, task: str, rng: Generator) -> tuple[Pairs | Grouped, Pairs | Grouped]:
    """Training and dev examples. Grades are expected between 0 and 1."""
    wanted = min(max(len(examples) // 10, min(len(examples) // 5, 100)), _MOST_DEV)
    if isinstance(examples, Grouped):
        return _split_groups(examples, wanted, rng)
    if task == "rank":
        return _split_queries(examples, wanted, rng)
    count = int(examples.distinct_texts()[-1]) + 1
    strata = np.minimum(examples.targets * 4, 3) if task == "grade" else examples.targets
    if task != "classify":
        groups = examples[examples.targets >= 0.8].components(count)
        if split := _split_pairs(examples, groups, strata.astype(int), wanted, rng):
            return split
        log.warning(_TOO_FEW_GROUPS)
    if split := _split_pairs(examples, np.arange(count), strata.astype(int), wanted, rng):
        return split
    raise InputError("too few distinct texts to hold out dev pairs with every label; add pairs, or give --dev")


def _split_pairs(pairs: Pairs, groups: Ints, strata: Ints, wanted: int, rng: Generator) -> tuple[Pairs, Pairs] | None:
    left, right = groups[pairs.left], groups[pairs.right]
    turn = _turns(left, right, wanted, rng)
    touched_at, inside_at = np.minimum(turn[left], turn[right]), np.maximum(turn[left], turn[right])
    shares = np.bincount(strata) / len(pairs)
    common = np.flatnonzero(shares >= min(0.05, np.sort(shares)[-2]))
    quotas = np.ceil(shares * wanted).astype(int)
    # Stop when each label has its share of pairs with both texts held out, or when training has lost enough.
    enough = max(np.sort(inside_at[strata == label])[quotas[label] - 1] for label in common)
    last = min(enough, np.sort(touched_at)[min(5 * wanted // 2, len(pairs) // 3)], 1.0)
    touched = touched_at <= last
    size = min(wanted, *(np.count_nonzero(touched & (strata == label)) / shares[label] for label in common))
    rows = np.flatnonzero(touched)
    rows = rows[np.lexsort((rng.random(len(rows)), inside_at[rows] > last))]
    dev = np.concatenate(
        [rows[strata[rows] == label][: int(np.ceil(size * share))] for label, share in enumerate(shares)]
    )
    if size < wanted / 4 or np.count_nonzero(touched) > 0.6 * len(pairs) or not np.isin(common, strata[~touched]).all():
        return None
    return pairs[~touched], pairs[np.sort(dev)]


def _turns(left: Ints, right: Ints, wanted: int, rng: Generator) -> Floats:
    """When each group is held out: a random time between 0 and 1, or never for a group that would swamp dev."""
    count = max(left.max(), right.max()) + 1
    across = left != right
    too_large = np.bincount(np.concatenate([left, right[across]]), minlength=count) > max(
        wanted / 50, min(wanted / 2, 100), 4
    )
    turn = np.where(too_large, np.inf, rng.random(count))
    # Each group brings one of its neighbours along, or hardly any pair across two groups would have both held out.
    rows = rng.permutation(np.flatnonzero(across & ~too_large[left] & ~too_large[right]))
    ends = np.stack([left[rows], right[rows]], axis=1)
    hosts, first = np.unique(ends.ravel(), return_index=True)
    np.minimum.at(turn, ends[:, ::-1].ravel()[first], turn[hosts])
    return turn


def _split_queries(pairs: Pairs, wanted: int, rng: Generator) -> tuple[Pairs, Pairs]:
    queries = rng.permutation(np.unique(pairs.left[pairs.targets == 1]))
    if len(queries) < 5:
        raise InputError("a ranking needs at least 5 queries that have a match; add more, or give --dev")
    count = max(2, round(len(queries) * wanted / len(pairs)))
    held = np.isin(pairs.left, queries[:count])
    kept = ~held & ~np.isin(pairs.right, queries[:count])
    if not pairs.targets[kept].any():
        raise InputError("every matching pair touches a held-out query; add more queries, or give --dev")
    return pairs[kept], pairs[held]


def _split_groups(grouped: Grouped, wanted: int, rng: Generator) -> tuple[Grouped, Grouped]:
    sizes = np.bincount(grouped.groups)
    groups = rng.permutation(np.flatnonzero(sizes > 1))
    count = max(3, int(sizes[groups].cumsum().searchsorted(wanted)))
    held = np.isin(grouped.groups, groups[:count])
    if 3 * count > len(groups) or held.mean() > 1 / 3:
        log.warning(_TOO_FEW_GROUPS)
        place = random_places(grouped.groups, rng)
        size = sizes[grouped.groups]
        held = (size >= 4) & (place < np.maximum(2, size * wanted // len(grouped)))
        if len(np.unique(grouped.groups[held])) < 2:
            raise InputError("too few texts to hold some out; add groups, give two of them 4 texts each, or give --dev")
    return grouped[~np.isin(grouped.texts, grouped.texts[held])], grouped[held]

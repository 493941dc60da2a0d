"""Negatives for a ranking, and pairs from groups. A known match is never drawn as a negative."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from samesense.arrays import Bools, Ints, runs, slices_within
from samesense.data.pairs import Grouped, Pairs, pair_codes, split_codes, unordered_codes
from samesense.errors import InputError
from samesense.tasks import Task

EVALUATION_NEGATIVES = 4
"""Random wrong candidates for each query of a file that holds only matches: Hu et al.'s one in five."""
_TRIES = 30
_LOOKUPS = 1 << 20  # at a time


def _contains(ordered: Ints, values: Ints) -> Bools:
    if not len(ordered):
        return np.zeros(values.shape, bool)
    found: Bools = ordered.take(ordered.searchsorted(values), mode="clip") == values
    return found


def _draw_unmatched(anchors: Ints, pool: Ints, matches: Callable[[Ints, Ints], Bools], rng: Generator) -> Ints:
    """For each anchor, a text from the pool that does not match it; -1 where none turned up."""
    drawn = np.full(len(anchors), -1)
    open_rows = np.arange(len(anchors))
    for _ in range(_TRIES):
        if not len(open_rows):
            break
        trial = rng.choice(pool, len(open_rows))
        rejected = matches(anchors[open_rows], trial)
        drawn[open_rows[~rejected]] = trial[~rejected]
        open_rows = open_rows[rejected]
    return drawn


def random_places(groups: Ints, rng: Generator) -> Ints:
    """Each item's place, from 0, when the items of its group are shuffled."""
    sizes = np.bincount(groups)
    places = np.empty(len(groups), int)
    places[np.lexsort((rng.random(len(groups)), groups))] = runs(0 * sizes, sizes)
    return places


class Ranking:
    """Queries with their matches, and with the wrong candidates that the file gives."""

    def __init__(self, pairs: Pairs) -> None:
        self.matching = pairs[pairs.targets == 1]
        self._known = np.unique(self.matching.codes(symmetric=True))
        wrong = pairs[(pairs.targets == 0) & ~self.matches(pairs.left, pairs.right)]
        self._wrong_queries, self._wrong = split_codes(np.unique(wrong.codes(symmetric=False)))
        self._pool = pairs.right  # with repeats, so that a reply's frequency says nothing about its being right

    def matches(self, queries: Ints, candidates: Ints) -> Bools:
        codes = unordered_codes(queries, candidates)
        found: Bools = (queries == candidates) | _contains(self._known, codes)
        return found

    def draw(self, count: int, rng: Generator) -> tuple[Ints, Ints]:
        """Queries `[N]` and candidates `[N, 1 + count]`: a match, the query's own negatives, then random ones."""
        queries = self.matching.left
        first = self._wrong_queries.searchsorted(queries)
        given = self._wrong_queries.searchsorted(queries, side="right") - first
        shuffled = self._wrong[np.lexsort((rng.random(len(self._wrong)), self._wrong_queries))]
        start = rng.integers(np.maximum(given, 1))
        candidates = np.empty((len(queries), 1 + count), np.int32)
        candidates[:, 0] = self.matching.right
        for slot in range(count):
            own = given > slot
            column = candidates[:, 1 + slot]
            column[own] = shuffled[first[own] + (start[own] + slot) % given[own]]
            column[~own] = _draw_unmatched(queries[~own], self._pool, self.matches, rng)
        whole = (candidates >= 0).all(axis=1)
        if not whole.any():
            raise InputError("every query matches every candidate, so there are no negatives; add more kinds of pairs")
        return (queries, candidates) if whole.all() else (queries[whole], candidates[whole])

    def with_random_negatives(self, rng: Generator) -> Pairs:
        """The matches, and for each query `EVALUATION_NEGATIVES` distinct texts that are not, if there are so many."""
        queries = np.unique(self.matching.left)
        taken = np.empty(0, np.int64)

        def unusable(queries: Ints, candidates: Ints) -> Bools:
            return self.matches(queries, candidates) | _contains(taken, pair_codes(queries, candidates))

        for _ in range(EVALUATION_NEGATIVES):
            drawn = _draw_unmatched(queries, self._pool, unusable, rng)
            taken = np.union1d(taken, pair_codes(queries[drawn >= 0], drawn[drawn >= 0]))
        return _labelled((self.matching.left, self.matching.right), split_codes(taken))


class Chains:
    """Pairs that follow from labelled ones: if a matches b, it stands to any c as b does."""

    _LONGEST = 200  # a longer chain is more likely a run of loose matches than one meaning

    def __init__(self, pairs: Pairs) -> None:
        self.pairs = pairs
        self._groups = pairs[pairs.targets == 1].components(int(max(pairs.left.max(), pairs.right.max())) + 1)
        self._sizes, self._members = np.bincount(self._groups), self._groups.argsort(kind="stable")
        self._usable = self._sizes <= self._LONGEST
        # A chain whose ends are labelled as no match shows that matching is not transitive there.
        left, right = self._groups[pairs.left], self._groups[pairs.right]
        self._usable[left[(left == right) & (pairs.targets == 0)]] = False

    def varied(self, share: float, rng: Generator) -> Pairs:
        starts = self._sizes.cumsum() - self._sizes

        def vary(texts: Ints) -> Ints:
            groups = self._groups[texts]
            others = self._members[starts[groups] + rng.integers(self._sizes[groups])]
            return np.where(self._usable[groups] & (rng.random(len(texts)) < share), others, texts)

        given = self.pairs
        left, right = vary(given.left), vary(given.right)
        same = left == right
        return Pairs(np.where(same, given.left, left), np.where(same, given.right, right), given.targets)


def pairs_from_groups(grouped: Grouped, rounds: int, rng: Generator) -> Pairs:
    """In each round, each text meets one other text of its group and one from outside its groups."""
    groups, texts = split_codes(np.unique(pair_codes(grouped.groups, grouped.texts)))
    memberships = np.sort(pair_codes(texts, groups))
    members, their_groups = split_codes(memberships)

    first_group = members.searchsorted(np.arange(members[-1] + 2))
    group_counts = np.diff(first_group)

    def share_a_group(anchors: Ints, others: Ints) -> Bools:
        """Each distinct pair is looked up once, from the text with fewer groups: one may stand in thousands."""
        codes, copies = np.unique(unordered_codes(anchors, others), return_inverse=True)
        a, b = split_codes(codes)
        a_has_fewer = group_counts[a] <= group_counts[b]
        few, many = np.where(a_has_fewer, a, b), np.where(a_has_fewer, b, a)
        shared = np.zeros(len(codes), bool)
        for block in slices_within(group_counts[few], _LOOKUPS):
            counts = group_counts[few[block]]
            rows = np.arange(block.start, block.stop).repeat(counts)
            wanted = pair_codes(many[rows], their_groups[runs(first_group[few[block]], counts)])
            shared[rows[_contains(memberships, wanted)]] = True
        return shared[copies]

    first = groups.searchsorted(groups)
    size = groups.searchsorted(groups, side="right") - first
    rows = np.tile(np.flatnonzero(size > 1), rounds)
    partners = texts[first[rows] + (rows - first[rows] + rng.integers(1, size[rows])) % size[rows]]
    strangers = _draw_unmatched(texts[rows], texts, share_a_group, rng)
    if not (strangers >= 0).any():
        raise InputError("pairs need two groups, and two different texts in one of them; add more texts")
    return _labelled((texts[rows], partners), (texts[rows][strangers >= 0], strangers[strangers >= 0]))


def fixed_pairs(examples: Pairs | Grouped, task: Task) -> Pairs:
    """Pairs to evaluate on. Those that have to be drawn are the same every time."""
    rng = np.random.default_rng(0)
    if isinstance(examples, Grouped):
        return pairs_from_groups(examples, rounds=max(1, min(10, 1000 // len(examples))), rng=rng)
    if task.ranks and examples.targets.all():
        return Ranking(examples).with_random_negatives(rng)
    return examples


def _labelled(matching: tuple[Ints, Ints], wrong: tuple[Ints, Ints]) -> Pairs:
    left, right = (np.concatenate(side) for side in zip(matching, wrong, strict=True))
    return Pairs(left, right, np.repeat([1.0, 0.0], [len(matching[0]), len(wrong[0])]))

"""From pairs of duplicates to groups. A text joins only a leader that it matches itself, so no chain can form."""

import numpy as np

from samesense.arrays import Floats, Ints
from samesense.duplicates.check import DuplicateCheck

_UNGROUPED = -1


class _Links:
    """Each text's duplicates among its shortlist."""

    def __init__(self, left: Ints, right: Ints, scores: Floats, count: int) -> None:
        ends = np.concatenate([left, right])
        order = np.lexsort((-np.tile(scores, 2), ends))
        self.ends = ends[order]
        self.others = np.concatenate([right, left])[order]
        self.bounds = self.ends.searchsorted(np.arange(count + 1))

    def around(self, texts: list[int]) -> set[int]:
        return {other for text in texts for other in self.others[self.bounds[text] : self.bounds[text + 1]].tolist()}


def find_leaders(check: DuplicateCheck, copies: Ints, threads: int) -> Ints:
    """For each distinct text, the one that stands for its group. `copies` is how often each was given."""
    count = len(copies)
    links = _Links(*check.matches(*check.shortlist(threads)), count)
    has_duplicates = np.diff(links.bounds) > 0
    leaders = np.where(has_duplicates, _UNGROUPED, np.arange(count))
    support = copies + np.bincount(links.ends, copies[links.others], count)
    best_supported_first = np.lexsort((-copies, -support))
    for text in best_supported_first[has_duplicates[best_supported_first]].tolist():
        if leaders[text] == _UNGROUPED:
            _gather(text, leaders, links, check)
    return leaders


def _gather(leader: int, leaders: Ints, links: _Links, check: DuplicateCheck) -> None:
    """A shortlist is shorter than a large group, so the members' own duplicates are tried against the leader too."""
    leaders[leader] = leader
    tried = links.around([leader])
    joined = [text for text in sorted(tried) if leaders[text] == _UNGROUPED]
    while joined:
        leaders[joined] = leader
        untried = links.around(joined) - tried
        tried |= untried
        candidates = np.array([text for text in sorted(untried) if leaders[text] == _UNGROUPED], np.intp)
        if not len(candidates):
            return
        joined = check.matches(np.full(len(candidates), leader), candidates)[1].tolist()

"""Entries that an FAQ's owner should look at."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from samesense.errors import counted, quote
from samesense.faq.entry import Entry
from samesense.faq.fitting import Featured
from samesense.search.collection import Collection

Pairs = list[list[str]]
"""Each is `[id, id, question, question]`."""
_CONFUSABLE, _CONFUSABLE_GRAMS = 0.9, 0.8  # the mean of two phrasings' cosines, with an encoder and without
_SHOWN, _KEPT = 5, 200
log = logging.getLogger(__name__)


def find_conflicts(entries: Sequence[Entry], featured: Featured) -> tuple[Pairs, Pairs]:
    """Pairs of entries with different answers: those with an equal question, and those with close ones."""
    texts = [text for entry in entries for text in entry.phrasings]

    def differing(phrasings: Iterable[tuple[int, int]]) -> Pairs:
        pairs: dict[tuple[str, str], list[str]] = {}
        for a, b in phrasings:
            first, second = entries[featured.entry_ids[a]], entries[featured.entry_ids[b]]
            if first.answer != second.answer:
                pairs.setdefault((first.id, second.id), [first.id, second.id, texts[a], texts[b]])
        return list(pairs.values())

    copies = defaultdict(list)
    for at, words in enumerate(featured.words):
        copies[words].append(at)
    conflicts = differing(pair for same in copies.values() for pair in pairwise(same))
    confusable = differing((a, b) for a, b in _close_pairs(featured) if featured.words[a] != featured.words[b])
    _warn(conflicts, "conflicts", "an equal question but different answers, which only a filter can tell apart")
    _warn(confusable, "confusable", "questions that are easily confused")
    return conflicts[:_KEPT], confusable[:_KEPT]


def _close_pairs(featured: Featured) -> Iterable[tuple[int, int]]:
    """Phrasings of different entries, the closest first. Close ones share most of their n-grams."""
    collection = Collection.of(featured.phrasings)
    left, right = Collection(collection.weighting, collection.grams, None).neighbours(3)
    across = featured.entry_ids[left] != featured.entry_ids[right]
    left, right = left[across], right[across]
    closeness = np.mean(collection.similarities(left, right), axis=0)
    least = _CONFUSABLE_GRAMS if collection.vectors is None else _CONFUSABLE
    closest = np.argsort(-closeness)[: np.count_nonzero(closeness >= least)]
    return zip(left[closest].tolist(), right[closest].tolist(), strict=True)


def _warn(pairs: Pairs, key: str, problem: str) -> None:
    if not pairs:
        return
    lines = [f"  {quote(a)} in {quote(first)}; {quote(b)} in {quote(second)}" for first, second, a, b in pairs[:_SHOWN]]
    if len(pairs) > _SHOWN:
        lines.append(f"  ...faq.json lists up to {_KEPT} under {key}")
    log.warning("%s of entries with %s:\n%s", counted(len(pairs), "pair"), problem, "\n".join(lines))

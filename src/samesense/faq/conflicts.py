"""Entries that an FAQ's owner should look at."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from samesense.errors import counted, quote
from samesense.faq.sheet import Entry
from samesense.faq.signals import Bank
from samesense.text.segmenter import Words

_CONFUSABLE = 0.9  # the mean of the lexical and dense cosines of two phrasings
_SHOWN, _KEPT = 5, 200
log = logging.getLogger(__name__)


def review(entries: Sequence[Entry], words: Sequence[Words], bank: Bank) -> dict[str, list[list[str]]]:
    """Pairs of entries with different answers, as `[id, id, question, question]`: equal questions, and close ones."""
    texts = [text for entry in entries for text in entry.phrasings]

    def differing(pairs: Sequence[tuple[int, int]]) -> list[list[str]]:
        found: dict[tuple[str, str], list[str]] = {}
        for a, b in pairs:
            first, second = entries[bank.owners[a]], entries[bank.owners[b]]
            if first.answer != second.answer:
                found.setdefault((first.id, second.id), [first.id, second.id, texts[a], texts[b]])
        return list(found.values())

    copies = defaultdict(list)
    for at, text in enumerate(words):
        copies[text].append(at)
    left, right = bank.index.neighbours(3)
    across = bank.owners[left] != bank.owners[right]
    left, right = left[across], right[across]
    closeness = np.mean(bank.index.similarities(left, right), axis=0)
    order = np.argsort(-closeness)[: np.count_nonzero(closeness >= _CONFUSABLE - 0.1 * (bank.index.vectors is None))]
    found = {
        "conflicts": differing([pair for same in copies.values() for pair in pairwise(same)]),
        "confusable": differing(
            [(a, b) for a, b in zip(left[order], right[order], strict=True) if words[a] != words[b]]
        ),
    }
    for kind, problem in (
        ("conflicts", "an equal question but different answers"),
        ("confusable", "questions that are easily confused"),
    ):
        if pairs := found[kind]:
            lines = [
                f"  {quote(a)} in {quote(first)}; {quote(b)} in {quote(second)}"
                for first, second, a, b in pairs[:_SHOWN]
            ]
            more = [f"  ...faq.json lists up to {_KEPT} under {kind}"] if len(pairs) > _SHOWN else []
            log.warning("%s of entries with %s:\n%s", counted(len(pairs), "pair"), problem, "\n".join(lines + more))
    return {kind: pairs[:_KEPT] for kind, pairs in found.items()}

"""Array types, and a few small operations that NumPy lacks."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]
Named = dict[str, NDArray[Any]]


def runs(starts: Ints, lengths: Ints) -> Ints:
    """`arange(start, start + length)` for each pair, laid end to end."""
    found: Ints = np.repeat(starts - (lengths.cumsum() - lengths), lengths)
    found += np.arange(len(found))
    return found


def inverse_frequency(counts: Ints | Floats, texts: int) -> Floats:
    """Smoothed IDF, given how many of the texts hold each term."""
    found: Floats = np.log((texts + 1) / (counts + 1)) + 1
    return found


def slices_within(costs: Ints, budget: int) -> Iterator[slice]:
    """Consecutive rows whose costs add up to at most the budget. A row that costs more gets a slice of its own."""
    totals = np.cumsum(costs)
    start = 0
    while start < len(totals):
        spent = totals[start - 1] if start else 0
        stop = max(start + 1, int(totals.searchsorted(spent + budget, side="right")))
        yield slice(start, stop)
        start = stop

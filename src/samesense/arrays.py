"""Array types, and two small operations that NumPy lacks."""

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

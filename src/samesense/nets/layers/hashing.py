"""Strings known by their hashes alone. A hash of zero is padding."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from samesense.arrays import Ints, inverse_frequency
from samesense.nets.base import Tokens
from samesense.text.vocabulary import MOST_PIECES, PADDING

_PRIME = 2**31 - 1


def chain(first: Tensor, second: Tensor) -> Tensor:
    """The hash of one string followed by another; both are below 2³¹, and so is the result."""
    return (first * 1_000_003 + second) % _PRIME + 1


def short_keys(side: Tokens) -> Tensor:
    return (side.keys % _PRIME + 1) * side.mask


def texts_with(batches: Iterable[Tensor], buckets: int) -> tuple[Ints, int]:
    """How many texts have a hash in each bucket, and how many texts there are."""
    counts, texts = np.zeros(buckets, np.int64), 0
    for hashes in batches:
        ordered = np.sort(hashes.flatten(1).numpy())
        np.add.at(counts, ordered[np.diff(ordered, prepend=0) > 0] % buckets, 1)
        texts += len(hashes)
    return counts, texts


def idf(batches: Iterable[Tensor], buckets: int) -> Tensor:
    return torch.from_numpy(inverse_frequency(*texts_with(batches, buckets)))


def letter_trigrams(side: Tokens) -> Tensor:
    """`[B, L, P]`: each position's trigrams, with a boundary mark at both ends ("#go", "goo", "ood", "od#")."""
    marked = functional.pad(side.pieces, (1, 1))
    trigrams = chain(chain(marked[:, :, :-2], side.pieces), marked[:, :, 2:]) * (side.pieces != PADDING)
    # A word's letters stop at MOST_PIECES. Its key takes the last trigram's place, so that its end still counts.
    is_last = torch.arange(side.pieces.shape[2], device=trigrams.device) == MOST_PIECES - 1
    return torch.where(is_last & (trigrams > 0), short_keys(side).unsqueeze(2), trigrams)


def bag(rows: Tensor, table: Tensor, mode: str, *, training: bool) -> Tensor:
    """The "sum" or "mean" of a table's rows along the last axis of `[B, L, P]`. Row 0 is padding, and zero."""
    if training:  # the same without the [B, L, P, D] gradient; ONNX has no such operator
        found = functional.embedding_bag(rows.flatten(0, 1), table, mode=mode, padding_idx=PADDING)
        return found.view(*rows.shape[:2], -1)
    total = functional.embedding(rows, table).sum(2)
    return total if mode == "sum" else total / (rows != PADDING).sum(2, keepdim=True).clamp(min=1)


class Rows(nn.Module):
    """Hashes to the rows of a small table: padding, then rows that rare hashes share, then one for each common hash."""

    SHARED, _BUCKETS = 1021, 2**18
    own: Tensor

    def __init__(self, common: int) -> None:
        super().__init__()
        self.common, self.count = common, 1 + self.SHARED + common
        self.register_buffer("own", torch.zeros(self._BUCKETS, dtype=torch.int32))

    def fit(self, batches: Iterable[Tensor]) -> None:
        counts, _ = texts_with(batches, self._BUCKETS)
        top = (-counts).argsort(kind="stable")[: min(self.common, np.count_nonzero(counts))]
        self.own[torch.from_numpy(top)] = torch.arange(len(top), dtype=torch.int32) + 1 + self.SHARED

    def forward(self, hashes: Tensor) -> Tensor:
        own = self.own[hashes % self._BUCKETS].long()
        return torch.where(own > 0, own, hashes % self.SHARED + 1) * (hashes > 0)

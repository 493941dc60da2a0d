"""What two texts share, told without saying which words they are. A few hundred pairs are enough to learn from it."""

from collections.abc import Iterable
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from samesense.nets.base import Tokens
from samesense.nets.layers import hashing
from samesense.nets.layers.dense import unit_length
from samesense.nets.layers.inference import products
from samesense.nets.layers.masking import cell_mask, zero_padding
from samesense.text.vocabulary import UNKNOWN

_STEM = 4  # letters


class Shared(NamedTuple):
    """Both are centred and stretched to a spread near 1."""

    positions: Tensor
    """[B, L, Overlap.FEATURES]"""
    text: Tensor
    """[B, Overlap.TOTALS]"""


class Overlap(nn.Module):
    """For each position: whether the other side has its string, its stem, and the 2- and 3-gram around it; its best
    cosine there; and its IDF, alone and times how far it is matched. For each text: their shares and sums."""

    FEATURES, TOTALS, _BUCKETS = 9, 11, 2**17
    idf: Tensor
    places: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("idf", torch.ones(self._BUCKETS))
        self.register_buffer("places", (2**15 - 19) ** torch.arange(_STEM))

    def fit(self, texts: Iterable[Tokens]) -> None:
        idf = hashing.idf((side.keys * side.mask for side in texts), self._BUCKETS)
        self.idf[:] = idf / idf.max()

    @torch.no_grad()
    def forward(self, left: Tokens, right: Tokens, left_vectors: Tensor, right_vectors: Tensor) -> list[Shared]:
        real = cell_mask(left.mask, right.mask)
        same = (left.keys.unsqueeze(2) == right.keys.unsqueeze(1)) & real
        same_stem = (self._stems(left).unsqueeze(2) == self._stems(right).unsqueeze(1)) & real
        padded = functional.pad(same.float(), (1, 1, 1, 1))
        bigram = padded[:, 1:-1, 1:-1] * padded[:, 2:, 2:]
        cosines = products(unit_length(left_vectors), unit_length(right_vectors)).relu() * real
        grids = [same.float(), (same | same_stem).float(), bigram, bigram * padded[:, :-2, :-2], cosines]
        return [self._side(side, [grid.amax(axis) for grid in grids]) for side, axis in ((left, 2), (right, 1))]

    def _stems(self, side: Tokens) -> Tensor:
        """A position that starts with an unknown character has no stem but itself."""
        stems = (functional.pad(side.pieces, (0, _STEM))[:, :, :_STEM] * self.places).sum(2)
        return torch.where(side.pieces[:, :, 0] == UNKNOWN, side.keys, stems)

    def _side(self, side: Tokens, matches: list[Tensor]) -> Shared:
        exact, stem, _, _, cosine = matches
        idf = self.idf[side.keys % self._BUCKETS] * side.mask
        features = torch.stack([*matches, idf, idf * exact, idf * (1 - stem), idf * (1 - cosine)], dim=-1)
        sums, length = features.sum(1), side.mask.sum(1, keepdim=True).clamp(min=1).float()
        shares = [sums[:, :6] / length, sums[:, 6:7] / sums[:, 5:6].clamp(min=0.1)]
        totals = torch.cat([*shares, (1 + sums[:, 6:]).log() / 2, length.log() / 3], dim=1)
        return Shared(zero_padding(2.5 * (features - 0.4), side.mask), 4 * (totals - 0.5))

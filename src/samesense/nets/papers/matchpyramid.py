from typing import Literal

import torch
from pydantic import NonNegativeInt, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from samesense.nets.base import Net, Sizes, Tokens
from samesense.nets.layers.dense import mlp, unit_length
from samesense.nets.layers.embedding import SCALE, Embedding
from samesense.nets.layers.inference import products
from samesense.nets.layers.masking import cell_mask
from samesense.nets.settings import Share, VectorSettings
from samesense.text.batching import Limits


class MatchPyramidSettings(VectorSettings):
    similarity: Literal["indicator", "dot", "cosine", "indicator+dot"] = "indicator+dot"
    """the matrix: indicator (1 where two words are the same), dot, cosine, or indicator+dot as two channels"""
    maps: PositiveInt = 8
    """feature maps in the first convolution; the second has twice as many"""
    grid: PositiveInt = 8
    """rows and columns after dynamic pooling"""
    length: PositiveInt = 256
    """positions at which texts are cut"""
    word_dim: PositiveInt = 50
    character_dim: NonNegativeInt = 50
    hidden: PositiveInt = 128
    dropout: Share = 0.1
    token_dropout: Share = 0.0


def dynamic_pool(values: Tensor, mask: Tensor, bins: int) -> Tensor:
    """`[B, L, D]` to `[B, bins, D]`: the maxima of equal stretches of each text's own length."""
    batch, length = mask.shape
    lengths, steps = mask.sum(1).clamp(min=1).view(-1, 1, 1), torch.arange(bins, device=mask.device).unsqueeze(1)
    first = torch.div(steps * lengths, bins, rounding_mode="floor")
    last = torch.div((steps + 1) * lengths - 1, bins, rounding_mode="floor")
    places = torch.minimum(first + torch.arange(length // bins + 2, device=mask.device), last)  # [B, bins, window]
    places = places + length * torch.arange(batch, device=mask.device).view(-1, 1, 1)
    return functional.embedding(places, values.flatten(0, 1)).max(2).values


class MatchPyramid(Net):
    """MatchPyramid: the matrix of word similarities, read as an image by a CNN (Pang et al. 2016).

    Departures: the paper reads one matrix, and the default here reads its indicator and its dot products together
    (`similarity` chooses one); character vectors join the word vectors; the optimizer is AdamW.
    """

    settings_class = MatchPyramidSettings

    def __init__(self, settings: MatchPyramidSettings, sizes: Sizes) -> None:
        super().__init__(settings, sizes)
        self.limits, self.grid, self.maps = Limits(longest=settings.length), settings.grid, settings.maps
        self.matrices = settings.similarity.split("+")
        if self.matrices != ["indicator"]:
            self.embed = Embedding(settings, sizes)
        self.first = nn.Conv2d(len(self.matrices), self.maps, 5, padding=2)
        self.first.weight.data[::2, 0, 2, 2] += 1  # half of the maps start by passing a single match on
        self.second = nn.Conv2d(self.maps, 2 * self.maps, 3, padding=1)
        self.head = mlp(2 * self.maps * (-(-self.grid // 2)) ** 2, settings.hidden, sizes.outputs, settings.dropout)

    def forward(self, left: Tokens, right: Tokens) -> Tensor:
        image = torch.stack([self._matrix(kind, left, right) for kind in self.matrices], dim=1)
        # In bf16, these small convolutions would compile a kernel for each new pair of lengths.
        with torch.autocast(image.device.type, enabled=False):
            maps = self.first(2 * image * cell_mask(left.mask, right.mask).unsqueeze(1))  # [B, maps, L, L']
            rows = dynamic_pool(maps.permute(0, 2, 3, 1).flatten(2), left.mask, self.grid)
            rows = rows.view(-1, self.grid, right.mask.shape[1], self.maps).transpose(1, 2).flatten(2)
            pooled = dynamic_pool(rows, right.mask, self.grid).view(-1, self.grid, self.grid, self.maps).relu()
            top = functional.max_pool2d(self.second(pooled.permute(0, 3, 2, 1)), 2, ceil_mode=True).relu()
        outputs: Tensor = self.head(top.flatten(1))
        return outputs

    def _matrix(self, kind: str, left: Tokens, right: Tokens) -> Tensor:
        """`[B, L, L']`, scaled so that a position meets itself with about 1."""
        if kind == "indicator":
            return (left.keys.unsqueeze(2) == right.keys.unsqueeze(1)).float()
        a, b = self.embed(left), self.embed(right)
        if kind == "cosine":
            return products(unit_length(a), unit_length(b))
        scaled: Tensor = products(a, b) / SCALE**2 / a.shape[2]
        return scaled

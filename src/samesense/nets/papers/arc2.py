from collections.abc import Mapping
from typing import Self

import torch
from pydantic import PositiveFloat
from torch import Tensor, nn

from samesense.nets.base import Sizes, Tokens
from samesense.nets.layers.convolution import (
    DETECTOR_THRESHOLD,
    WINDOW,
    GatedGridLayer,
    extend,
    real_windows,
    shrink,
    start_on_single_words,
    swap_halves,
    windows,
)
from samesense.nets.layers.dense import mlp, start_as_a_distance
from samesense.nets.layers.masking import pool, sink_padding
from samesense.nets.papers.arc1 import ArcSettings
from samesense.nets.papers.siamese import Comparing
from samesense.text.batching import Limits


class Arc2Settings(ArcSettings):
    kernel_scale: PositiveFloat = 0.1
    """AdamW's step on the 2-D kernels, as a share of learning_rate; 1 with start=random"""
    learning_rate: PositiveFloat = 8e-4

    @classmethod
    def of_saved(cls, values: Mapping[str, object], *, symmetric: bool) -> Self:
        """A folder without `kernel_scale` holds the kernels themselves."""
        return super().of_saved({"kernel_scale": 1.0, **values}, symmetric=symmetric)

    def adapted(self, pairs: int, *, pretrained: bool) -> dict[str, object]:
        """A random start has no kernels worth protecting, and all its layers take the small step."""
        adapted = super().adapted(pairs, pretrained=pretrained)
        if self.start == "random":
            adapted |= {"kernel_scale": 1.0, "learning_rate": 1e-4}
        return adapted


class PairedWindows(nn.Module):
    """The convolution over each pair of windows and the first pooling, without building the unpooled grid.

    `W[x; y] + b` is `u + v`, and max commutes with that sum and with ReLU, so `u` and `v` are pooled first. The gate
    keeps a cell if either window is real, so a pooled cell is the larger of (real u + any v) and (any u + real v).
    That is simply (any u + any v), except where both sides hold a padded window.
    """

    def __init__(self, width: int, maps: int, size: int, mirrored: bool) -> None:
        super().__init__()
        self.left = nn.Linear(WINDOW * width, maps)
        self.right = None if mirrored else nn.Linear(WINDOW * width, maps, bias=False)
        self.size = size
        if mirrored:
            with torch.no_grad():  # the first half of the maps starts on the left text, and so the second on the right
                start_on_single_words(self.left.weight[: maps // 2])
                self.left.weight[maps // 2 :] *= 0.05
                self.left.bias.fill_(-DETECTOR_THRESHOLD / 2)  # each side adds it once

    def forward(self, left: Tensor, right: Tensor, left_mask: Tensor, right_mask: Tensor) -> tuple[Tensor, ...]:
        any_u, real_u, left_mask = self._pooled(left, left_mask, self.left)
        any_v, real_v, right_mask = self._pooled(right, right_mask, self.right or self.left)
        if self.right is None:
            any_v, real_v = swap_halves(any_v, 2), swap_halves(real_v, 2)
        # max(0, a, b) by ReLUs alone, whose gradient is far cheaper than a maximum's.
        first = (real_u.unsqueeze(2) + any_v.unsqueeze(1)).relu()
        grid = first + (any_u.unsqueeze(2) + real_v.unsqueeze(1) - first).relu()
        return grid.permute(0, 3, 1, 2), left_mask, right_mask  # [B, maps, L, L']

    def _pooled(self, values: Tensor, mask: Tensor, filters: nn.Linear) -> tuple[Tensor, Tensor, Tensor]:
        # Two more positions make the last pooled row pure padding, which stands for all the rows after it.
        maps = windows(nn.functional.pad(values, (0, 0, 0, 2)), filters, self.size)
        real = real_windows(mask, maps)
        return pool(maps, 2), pool(sink_padding(maps, real), 2), real[:, ::2]


class Arc2(Comparing):
    """ARC-II: convolve over every pair of windows from the two texts (Hu et al. 2014, section 3.2).

    Departures: those of ARC-I. The 2-D kernels are 3 × 3. The sides share weights, as ARC-I's towers do: half of the
    maps mirror the others, and they start near the special case that is an ARC-I of half the width. `start=random`, or
    an odd number of maps, undoes that. The 2-D kernels take smaller steps than the other weights (`kernel_scale`).
    """

    settings_class = Arc2Settings

    def __init__(self, settings: Arc2Settings, sizes: Sizes) -> None:
        super().__init__(settings, sizes, compares=settings.start == "distance" and settings.maps % 2 == 0)
        length, mirrored = settings.fixed_length(sizes), self.compares
        self.limits = Limits(longest=length)
        self.paired = PairedWindows(self.embed.width, settings.maps, length, mirrored)
        self.layers = nn.ModuleList(
            GatedGridLayer(settings.maps, shrink(length, depth), mirrored, settings.kernel_scale) for depth in (1, 2)
        )
        self.size = shrink(length, layers=3)
        self.head = mlp(self.size**2 * settings.maps, settings.hidden, sizes.outputs, settings.dropout)
        if mirrored:
            start_as_a_distance(self.head, lambda weight: weight.view(len(weight), 2, settings.maps // 2, -1).mT)

    def forward(self, left: Tokens, right: Tokens) -> Tensor:
        vectors = [self.embed(side) for side in (left, right)]
        grid, left_mask, right_mask = self.paired(*vectors, left.mask, right.mask)
        for layer in self.layers:
            grid, left_mask, right_mask = layer(grid, left_mask, right_mask)
        outputs: Tensor = self.head(extend(grid, self.size - 1, self.size).flatten(1))
        return outputs

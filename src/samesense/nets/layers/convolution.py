"""Convolutions along a text. Those of Hu et al. 2014 are gated, and computed only as far as a batch's longest text.

The paper pads every text to a fixed length. Here a layer's input may stop early: the positions past its end are
known (zeros along one text; copies of the last row or column of a grid), so they are filled in as they are needed.
`size` is always the length that the input has in the paper's form.

The gate reads the mask, not the values, so a real window whose inputs all happen to be zero stays on.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from samesense.nets.layers.masking import pool, zero_padding

WINDOW = 3
SHORTEST_FIXED_LENGTH = 22
"""The least that leaves one position after three narrow convolutions and poolings."""
DETECTOR_THRESHOLD = 0.5
"""One standard deviation of a word vector's projection, so that a detector fires on about one word in six."""
_FAINT = 0.1  # what is left of the random weights beside those that a start sets


class Convolution(nn.Linear):
    """A window of three over `[B, L, D]`, as one matrix product. Padding counts as zeros."""

    def __init__(self, width: int, maps: int) -> None:
        super().__init__(WINDOW * width, maps)

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:  # type: ignore[override]
        """One output for each position."""
        return self._slide(values, mask, 1)

    def wide(self, values: Tensor, mask: Tensor) -> Tensor:
        """Two more outputs, for the windows that only touch the text's ends."""
        return self._slide(values, mask, 2)

    def _slide(self, values: Tensor, mask: Tensor, margin: int) -> Tensor:
        padded = functional.pad(zero_padding(values, mask), (0, 0, margin, margin))
        return super().forward(torch.cat([padded[:, :-2], padded[:, 1:-1], padded[:, 2:]], dim=-1))


def shrink(size: int, layers: int = 1) -> int:
    """The length left after so many convolutions, each followed by pooling."""
    return shrink((size - WINDOW + 1) // 2, layers - 1) if layers else size


def windows(values: Tensor, layer: nn.Linear, size: int) -> Tensor:
    """A narrow 1-D convolution of `[B, L, D]`, as one matrix product. The output's length is even."""
    padded = functional.pad(values, (0, 0, 0, WINDOW))
    length = (values.shape[1] + 1) // 2 * 2
    parts = [padded[:, start : start + length][:, : shrink(size) * 2] for start in range(WINDOW)]
    found: Tensor = layer(torch.cat(parts, dim=-1))
    return found


def real_windows(mask: Tensor, like: Tensor) -> Tensor:
    """Which of the windows in `like` hold a real position: with padding on the right, those that start on one."""
    return torch.arange(like.shape[1], device=mask.device) < mask.sum(1, keepdim=True)


@torch.no_grad()
def start_on_single_words(weight: Tensor) -> None:
    """Make filters `[maps, WINDOW × width]` read a random projection of their window's first word.

    A random filter over the whole window answers differently to one word in each of its contexts, so two texts that
    share words, but no phrases, would look unrelated.
    """
    maps, width = len(weight), weight.shape[1] // WINDOW
    weight.mul_(_FAINT)
    weight[:, :width] += torch.randn(maps, width) / width**0.5


@torch.no_grad()
def start_by_passing_on(weight: Tensor, taps: int) -> None:
    """Make each of the filters `[maps, WINDOW, maps]` add up its own map over the first `taps` places of its window."""
    weight.mul_(_FAINT)
    weight[:, :taps] += torch.eye(len(weight)).unsqueeze(1) / taps**0.5


class GatedLayer(nn.Module):
    """Convolution, ReLU, the gate and pooling along one text."""

    def __init__(self, width: int, maps: int, size: int) -> None:
        super().__init__()
        self.filters = nn.Linear(WINDOW * width, maps)
        self.size = size

    def forward(self, values: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        maps = windows(values, self.filters, self.size)
        real = real_windows(mask, maps)
        return pool(zero_padding(maps, real), 2).relu(), real[:, ::2]


def extend(grid: Tensor, by: int, size: int) -> Tensor:
    """Repeat the last row and column of `[B, D, L, L']`, but not past `size`."""
    # Tensors, which the export traces. Slicing afterwards would cost a copy of the gradient in another layout.
    rows, columns = (torch.as_tensor(size - length).clamp(max=by) for length in grid.shape[2:])
    return functional.pad(grid, (0, columns, 0, rows), mode="replicate")  # type: ignore[arg-type]


def swap_halves(values: Tensor, axis: int) -> Tensor:
    return values.roll(int(values.shape[axis]) // 2, axis)


class GatedGridLayer(nn.Module):
    """Convolution, ReLU, the gate and pooling over both texts. A cell is off when it covers padding on both sides.

    When `mirrored`, the second half of the filters is the first with the two texts' roles exchanged. The kernels
    are the stored weights times `scale`, which leaves the start as it is and makes AdamW's steps so much smaller.
    """

    def __init__(self, maps: int, size: int, mirrored: bool, scale: float = 1.0) -> None:
        super().__init__()
        self.filters = nn.Conv2d(maps, maps // 2 if mirrored else maps, WINDOW)
        self.size, self.mirrored = size, mirrored
        if mirrored:
            self._start_along_the_left_text(maps // 2)
        self.scale = scale
        self.filters.weight.data /= scale

    @torch.no_grad()
    def _start_along_the_left_text(self, own_maps: int) -> None:
        """As a 1-D convolution of that text's maps. With one tap, two such layers would miss half of a long text."""
        for weight in self.filters.parameters():
            weight.mul_(0.07)
        along_left = self.filters.weight[:, :own_maps, :, 0].mT  # [maps, WINDOW, maps]
        along_left.normal_(std=(WINDOW * own_maps) ** -0.5)
        start_by_passing_on(along_left, taps=2)

    def forward(self, grid: Tensor, left_mask: Tensor, right_mask: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        kept = shrink(self.size) * 2
        weight, bias = self.scale * self.filters.weight, self.filters.bias
        if self.mirrored and bias is not None:
            weight, bias = torch.cat([weight, swap_halves(weight, 1).transpose(2, 3)]), torch.cat([bias, bias])
        maps = functional.conv2d(extend(grid, WINDOW - 1, kept + WINDOW - 1), weight, bias)
        left, right = real_windows(left_mask, maps[:, 0]), real_windows(right_mask, maps[:, 0, 0])
        gate = (left.unsqueeze(2) | right.unsqueeze(1)).unsqueeze(1)
        pooled = functional.max_pool2d(extend(maps * gate.to(maps.dtype), 2, kept), 2)
        return pooled.relu(), left[:, ::2], right[:, ::2]

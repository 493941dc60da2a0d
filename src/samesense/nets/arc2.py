import torch
from torch import Tensor, nn

from samesense.nets.arc1 import ArcSettings
from samesense.nets.base import Net, Sizes, Tokens
from samesense.nets.layers.convolution import WINDOW, GatedGridLayer, extend, real_windows, shrink, windows
from samesense.nets.layers.dense import mlp, start_as_a_distance
from samesense.nets.layers.embedding import Embedding
from samesense.nets.layers.masking import pool, sink_padding
from samesense.text.batching import Limits


class PairedWindows(nn.Module):
    """The convolution over each pair of windows and the first pooling, without building the unpooled grid.

    `W[x; y] + b` is `u + v`, and max commutes with that sum and with ReLU, so `u` and `v` are pooled first. The gate
    keeps a cell if either window is real, so a pooled cell is the larger of (real u + any v) and (any u + real v).
    That is simply (any u + any v), except where both sides hold a padded window.
    """

    def __init__(self, width: int, maps: int, size: int) -> None:
        super().__init__()
        self.left = nn.Linear(WINDOW * width, maps)
        self.right = nn.Linear(WINDOW * width, maps, bias=False)
        self.size = size

    def forward(self, left: Tensor, right: Tensor, left_mask: Tensor, right_mask: Tensor) -> tuple[Tensor, ...]:
        any_u, real_u, left_mask = self._pooled(left, left_mask, self.left)
        any_v, real_v, right_mask = self._pooled(right, right_mask, self.right)
        grid = torch.maximum(real_u.unsqueeze(2) + any_v.unsqueeze(1), any_u.unsqueeze(2) + real_v.unsqueeze(1))
        return grid.relu().permute(0, 3, 1, 2), left_mask, right_mask  # [B, maps, L, L']

    def _pooled(self, values: Tensor, mask: Tensor, filters: nn.Linear) -> tuple[Tensor, Tensor, Tensor]:
        # Two more positions make the last pooled row pure padding, which stands for all the rows after it.
        maps = windows(nn.functional.pad(values, (0, 0, 0, 2)), filters, self.size)
        real = real_windows(mask, maps)
        return pool(maps, 2), pool(sink_padding(maps, real), 2), real[:, ::2]


class Arc2(Net):
    """ARC-II: convolve over every pair of windows from the two texts (Hu et al. 2014, section 3.2).

    Departures: those of ARC-I. The 2-D kernels are 3 × 3. In symmetric tasks the weights start near the special case
    that is ARC-I, and the interactions grow from there.
    """

    settings_class = ArcSettings

    def __init__(self, settings: ArcSettings, sizes: Sizes) -> None:
        super().__init__()
        length = settings.fixed_length(sizes)
        self.limits = Limits(longest=length)
        self.embed = Embedding(settings, sizes)
        self.paired = PairedWindows(self.embed.width, settings.maps, length)
        self.layers = nn.ModuleList(GatedGridLayer(settings.maps, shrink(length, depth)) for depth in (1, 2))
        self.size = shrink(length, layers=3)
        self.head = mlp(self.size**2 * settings.maps, settings.hidden, sizes.outputs, settings.dropout)
        if sizes.symmetric and settings.maps % 2 == 0:
            self._start_near_arc1(settings.maps // 2)

    @torch.no_grad()
    def _start_near_arc1(self, half: int) -> None:
        """Half of the maps start on the left text and half, with the same filters, on the right."""
        first = self.paired
        filters = first.left.weight[:half].clone()
        for weight in [*first.parameters(), *self.layers.parameters()]:
            weight.mul_(0.1)
        first.left.weight[:half] += filters
        first.right.weight[half:] += filters
        for weight in (weight for weight in self.layers.parameters() if weight.dim() == 4):
            filters = torch.randn(half, half, WINDOW) / (WINDOW * half) ** 0.5
            weight[:half, :half, :, 0] += filters
            weight[half:, half:, 0, :] += filters
        start_as_a_distance(self.head, lambda weight: weight.view(len(weight), 2, half, -1).transpose(2, 3))

    def forward(self, left: Tokens, right: Tokens) -> Tensor:
        vectors = [self.embed(side) for side in (left, right)]
        grid, left_mask, right_mask = self.paired(*vectors, left.mask, right.mask)
        for layer in self.layers:
            grid, left_mask, right_mask = layer(grid, left_mask, right_mask)
        outputs: Tensor = self.head(extend(grid, self.size - 1, self.size).flatten(1))
        return outputs

import torch
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from samesense.nets.base import Net, Sizes, Tokens
from samesense.nets.layers.dense import Dropout
from samesense.nets.layers.embedding import Embedding
from samesense.nets.layers.inference import exact_matches, products
from samesense.nets.layers.masking import cell_mask, masked_softmax
from samesense.nets.settings import Share, VectorSettings
from samesense.text.batching import Limits


class DiinSettings(VectorSettings):
    units: PositiveInt = 64
    """width of the encoder, and so the channels of the interaction tensor"""
    blocks: PositiveInt = 2
    """dense blocks, each with its transition"""
    layers: PositiveInt = 2
    """convolutions in a dense block"""
    growth: PositiveInt = 16
    """channels that each convolution adds"""
    length: PositiveInt = 128
    """positions at which texts are cut"""
    word_dim: PositiveInt = 50
    character_dim: NonNegativeInt = 50
    dropout: Share = 0.1
    learning_rate: PositiveFloat = 2e-3


class Encoder(nn.Module):
    """Two highway layers, self-attention, and the fuse gate."""

    def __init__(self, width: int, units: int) -> None:
        super().__init__()
        self.units = units
        self.narrow = nn.Linear(width, units)
        self.highways = nn.ModuleList(nn.Linear(units, 2 * units) for _ in range(2))
        # w·[a; b; a ⊙ b], less the term in a, which softmax over b cancels
        self.attend = nn.Parameter(torch.randn(2, units) * units**-0.5)
        self.fuse = nn.Linear(2 * units, 3 * units)

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:
        values, units = self.narrow(values), self.units
        for highway in self.highways:
            both = highway(values)
            values = values + (both[..., :units] - 1).sigmoid() * (both[..., units:].relu() - values)
        weights = masked_softmax(products(values * self.attend[0] + self.attend[1], values), mask)
        gates = self.fuse(torch.cat([values, products(weights, values.transpose(1, 2))], dim=-1))
        new, keep, take = gates[..., :units].tanh(), gates[..., units : 2 * units], gates[..., 2 * units :]
        fused: Tensor = (keep + 2).sigmoid() * values + take.sigmoid() * new
        return fused


class DenseBlock(nn.Module):
    """Each convolution sees all the maps before it. A transition halves the channels, the rows and the columns."""

    def __init__(self, channels: int, layers: int, growth: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(nn.Conv2d(channels + n * growth, growth, 3, padding=1) for n in range(layers))
        self.channels = (channels + layers * growth + 1) // 2
        self.transition = nn.Conv2d(channels + layers * growth, self.channels, 1)
        for layer in (*self.layers, self.transition):
            nn.init.kaiming_normal_(layer.weight)

    def forward(self, grid: Tensor, real: Tensor) -> Tensor:
        for layer in self.layers:
            grid = torch.cat([grid, layer(grid).relu() * real], dim=1)
        return functional.max_pool2d(self.transition(grid).relu() * real, 2, ceil_mode=True)


class Diin(Net):
    """DIIN: a DenseNet over the element-wise products of every two encoded words (Gong et al. 2018).

    Departures: far smaller; character vectors are averaged; no part-of-speech tags; one encoder serves both sides;
    transitions end in a ReLU; the last maps are max-pooled, not flattened, so that no length is fixed.
    """

    settings_class = DiinSettings

    def __init__(self, settings: DiinSettings, sizes: Sizes) -> None:
        super().__init__(settings, sizes)
        self.limits = Limits(longest=settings.length)
        self.embed = Embedding(settings, sizes)
        self.encode = Encoder(self.embed.width + 1, settings.units)
        channels = -(-settings.units // 4)
        self.scale_down = nn.Linear(settings.units, channels)
        nn.init.normal_(self.scale_down.weight, std=3 * settings.units**-0.5)
        self.scale_down.weight.data[::2].abs_()  # half of the channels start as a similarity
        self.blocks = nn.ModuleList()
        for _ in range(settings.blocks):
            self.blocks.append(block := DenseBlock(channels, settings.layers, settings.growth))
            channels = block.channels
        self.output = nn.Sequential(Dropout(settings.dropout), nn.Linear(channels, sizes.outputs))

    def interact(self, a: Tensor, b: Tensor) -> Tensor:
        """`W (aᵢ ⊙ bⱼ)` as `[B, L, L', channels]`: it equals `(W ⊙ bⱼ) aᵢ`, so the full tensor is never built."""
        weighted = (b.unsqueeze(2) * self.scale_down.weight).flatten(1, 2)
        return products(a, weighted).view(a.shape[0], a.shape[1], b.shape[1], -1) + self.scale_down.bias

    def forward(self, left: Tokens, right: Tokens) -> Tensor:
        encoded = [
            self.encode(torch.cat([self.embed(side), matched], dim=-1), side.mask)
            for side, matched in zip((left, right), exact_matches(left, right), strict=True)
        ]
        real = cell_mask(left.mask, right.mask).unsqueeze(1)
        grid = self.interact(*encoded).permute(0, 3, 1, 2) * real
        for block in self.blocks:
            grid, real = block(grid, real), real[:, :, ::2, ::2]
        outputs: Tensor = self.output(grid.amax((2, 3)))
        return outputs

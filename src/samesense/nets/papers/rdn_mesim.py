from typing import Literal

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from samesense.nets.base import Net, Sizes, Tokens
from samesense.nets.layers.convolution import Convolution
from samesense.nets.layers.dense import Dropout, mlp, unit_length
from samesense.nets.layers.embedding import Embedding
from samesense.nets.layers.inference import LocalInference
from samesense.nets.layers.masking import MaskedBatchNorm, masked_mean, masked_top
from samesense.nets.layers.recurrent import BiRNN
from samesense.nets.papers.esim import EsimSettings


class RdnMesimSettings(EsimSettings):
    blocks: PositiveInt = 2
    """dense blocks in RDN, each with its transition"""
    position: Literal["encoding", "inference", "composition"] = "encoding"
    """the layer that RDN ends: encoding, inference or composition"""
    cell: Literal["lstm", "gru", "cnn"] = "lstm"
    """inside a dense block: lstm or gru (both bidirectional), or cnn"""
    k: PositiveInt = 3
    """values kept for each channel by k-max pooling"""


class DenseBlock(nn.Module):
    """`BatchNorm([x; u; c])`, where u is the cell's output at unit length and c is u under attention over channels."""

    def __init__(self, width: int, units: int, cell: str) -> None:
        super().__init__()
        self.added = 2 * units
        recurrent = nn.GRU if cell == "gru" else nn.LSTM
        self.cell = Convolution(width, self.added) if cell == "cnn" else BiRNN(width, units, recurrent)
        self.attend = nn.Linear(self.added, self.added)
        self.norm = MaskedBatchNorm(width + 2 * self.added)
        nn.init.constant_(self.norm.weight[width:], 0.05)  # the new channels start faint and earn their weight

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:
        hidden = self.cell(values, mask)
        unit = unit_length(hidden.tanh() if isinstance(self.cell, Convolution) else hidden)
        attended = self.added * self.attend(unit).softmax(-1) * unit
        normed: Tensor = self.norm(torch.cat([values, unit, attended], dim=-1), mask)
        return normed


class Transition(nn.Module):
    """Narrow a dense block's channels back to those of its input."""

    def __init__(self, width: int, units: int) -> None:
        super().__init__()
        self.narrow = nn.Linear(width + 4 * units, width, bias=False)  # batch norm would cancel a bias
        self.norm = MaskedBatchNorm(width)
        with torch.no_grad():  # start by passing the block's input on; at random, two blocks leave a ninth of it
            self.narrow.weight[:, :width] += torch.eye(width)

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:
        normed: Tensor = self.norm(self.narrow(values), mask)
        return normed


class RdnMesim(Net):
    """RDN-MESIM: ESIM with dense recurrent blocks in its encoder, and k-max pooling (Li et al. 2021).

    Departures: a Chinese position is a character, unless `positions=words`. Chosen where the paper is silent: the
    widths; k = 3; dropout; RDN starts close to the identity; channel attention is scaled by the width, without which
    batch norm's epsilon swamps it.
    """

    settings_class = RdnMesimSettings

    def __init__(self, settings: RdnMesimSettings, sizes: Sizes) -> None:
        super().__init__(settings, sizes)
        units, width = settings.units, 2 * settings.units
        self.k, self.position = settings.k, settings.position
        self.embed = Embedding(settings, sizes)
        self.dropout = Dropout(settings.dropout)
        self.encode = BiRNN(self.embed.width, units)
        inner = settings.projection if self.position == "inference" else width
        blocks = [(DenseBlock(inner, units, settings.cell), Transition(inner, units)) for _ in range(settings.blocks)]
        self.rdn = nn.ModuleList(layer for block in blocks for layer in block)
        # Dot products of batch-normed vectors grow with the width; at full size they would saturate the alignment.
        nn.init.constant_(blocks[-1][1].norm.weight, (24 / width) ** 0.5)
        self.infer = LocalInference(width, settings.projection)
        self.compose = BiRNN(settings.projection, settings.units)
        self.head = mlp(2 * (2 + self.k) * width, settings.hidden, sizes.outputs, settings.dropout)

    def forward(self, left: Tokens, right: Tokens) -> Tensor:
        encoded = [self._rdn("encoding", self.encode(self.embed(side), side.mask), side) for side in (left, right)]
        inferred = self.infer(*encoded, left.mask, right.mask)
        pooled = []
        for values, side in zip(inferred, (left, right), strict=True):
            composed = self.compose(self.dropout(self._rdn("inference", values, side)), side.mask)
            composed = self._rdn("composition", composed, side)
            top = masked_top(composed, side.mask, self.k)
            pooled += [masked_mean(composed, side.mask), top[:, 0], top.flatten(1)]  # average, max, k-max
        outputs: Tensor = self.head(torch.cat(pooled, dim=-1))
        return outputs

    def _rdn(self, position: str, values: Tensor, side: Tokens) -> Tensor:
        for layer in self.rdn if position == self.position else ():
            values = layer(values, side.mask)
        return values

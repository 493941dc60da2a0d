import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from samesense.nets.base import Net, Sizes, Tokens
from samesense.nets.esim import EsimSettings
from samesense.nets.layers.dense import Dropout, mlp
from samesense.nets.layers.embedding import Embedding
from samesense.nets.layers.inference import LocalInference
from samesense.nets.layers.masking import MaskedBatchNorm, masked_mean, masked_top
from samesense.nets.layers.recurrent import BiLSTM
from samesense.text.batching import Limits


class RdnMesimSettings(EsimSettings):
    blocks: PositiveInt = 2
    """dense blocks in RDN, each with its transition"""
    k: PositiveInt = 3
    """values kept for each channel by k-max pooling"""


class DenseBlock(nn.Module):
    """`BatchNorm([x; u; c])`, where u is a BiLSTM's output at unit length and c is u under attention over channels."""

    def __init__(self, units: int) -> None:
        super().__init__()
        self.width = 2 * units
        self.cell = BiLSTM(self.width, units)
        self.attend = nn.Linear(self.width, self.width)
        self.norm = MaskedBatchNorm(3 * self.width)
        nn.init.constant_(self.norm.weight[self.width :], 0.05)  # the new channels start faint and earn their weight

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:
        hidden = self.cell(values, mask)
        unit = hidden * ((hidden * hidden).sum(-1, keepdim=True) + 1e-12).rsqrt()
        attended = self.width * self.attend(unit).softmax(-1) * unit
        normed: Tensor = self.norm(torch.cat([values, unit, attended], dim=-1), mask)
        return normed


class Transition(nn.Module):
    """Narrow a dense block's channels back to those of its input."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.narrow = nn.Linear(3 * width, width, bias=False)  # batch norm would cancel a bias
        self.norm = MaskedBatchNorm(width)
        with torch.no_grad():  # start by passing the block's input on; at random, two blocks leave a ninth of it
            self.narrow.weight[:, :width] += torch.eye(width)

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:
        normed: Tensor = self.norm(self.narrow(values), mask)
        return normed


class RdnMesim(Net):
    """RDN-MESIM: ESIM with dense recurrent blocks in its encoder, and k-max pooling (Li et al. 2021).

    Chosen where the paper is silent: the widths; k = 3; dropout; RDN starts close to the identity; channel attention
    is scaled by the width, without which batch norm's epsilon swamps it.
    """

    settings_class = RdnMesimSettings

    def __init__(self, settings: RdnMesimSettings, sizes: Sizes) -> None:
        super().__init__()
        width = 2 * settings.units
        self.k = settings.k
        self.limits = Limits(shortest=settings.k)
        self.embed = Embedding(settings, sizes)
        self.dropout = Dropout(settings.dropout)
        rdn = [layer for _ in range(settings.blocks) for layer in (DenseBlock(settings.units), Transition(width))]
        self.encoder = nn.ModuleList([BiLSTM(self.embed.width, settings.units), *rdn])
        # Dot products of batch-normed vectors grow with the width; at full size they would saturate the alignment.
        nn.init.constant_(rdn[-1].norm.weight, (24 / width) ** 0.5)
        self.infer = LocalInference(width, settings.projection)
        self.compose = BiLSTM(settings.projection, settings.units)
        self.head = mlp(2 * (2 + self.k) * width, settings.hidden, sizes.outputs, settings.dropout)

    def forward(self, left: Tokens, right: Tokens) -> Tensor:
        inferred = self.infer(self._encode(left), self._encode(right), left.mask, right.mask)
        pooled = []
        for values, side in zip(inferred, (left, right), strict=True):
            composed = self.compose(self.dropout(values), side.mask)
            top = masked_top(composed, side.mask, self.k)
            pooled += [masked_mean(composed, side.mask), top[:, 0], top.flatten(1)]  # average, max, k-max
        outputs: Tensor = self.head(torch.cat(pooled, dim=-1))
        return outputs

    def _encode(self, side: Tokens) -> Tensor:
        values: Tensor = self.embed(side)
        for layer in self.encoder:
            values = layer(values, side.mask)
        return values

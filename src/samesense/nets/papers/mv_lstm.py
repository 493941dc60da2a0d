from typing import Literal

import torch
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn

from samesense.nets.base import Net, Sizes, Tokens
from samesense.nets.layers.dense import mlp, unit_length
from samesense.nets.layers.embedding import Embedding
from samesense.nets.layers.inference import products
from samesense.nets.layers.masking import cell_mask, masked_top
from samesense.nets.layers.recurrent import BiRNN
from samesense.nets.settings import Share, VectorSettings


class MvLstmSettings(VectorSettings):
    units: PositiveInt = 50
    """LSTM units in each direction"""
    interaction: Literal["cosine", "bilinear", "tensor"] = "tensor"
    """cosine, bilinear or tensor"""
    slices: PositiveInt = 5
    """slices of the tensor layer"""
    k: PositiveInt = 10
    """strongest interactions kept from each slice"""
    word_dim: PositiveInt = 50
    character_dim: NonNegativeInt = 50
    hidden: PositiveInt = 100
    dropout: Share = 0.1
    token_dropout: Share = 0.05
    learning_rate: PositiveFloat = 2e-3


class MvLstm(Net):
    """MV-LSTM: every pair of BiLSTM states interacts, and the k strongest go to an MLP (Wan et al. 2016).

    Departures: character vectors join the word vectors; the bilinear forms start near the identity.
    """

    settings_class = MvLstmSettings

    def __init__(self, settings: MvLstmSettings, sizes: Sizes) -> None:
        super().__init__(settings, sizes)
        self.width, self.k = 2 * settings.units, settings.k
        self.slices = settings.slices if settings.interaction == "tensor" else 1
        self.embed = Embedding(settings, sizes)
        self.encode = BiRNN(self.embed.width, settings.units)
        self.forms = (
            None if settings.interaction == "cosine" else nn.Linear(self.width, self.slices * self.width, False)
        )
        if self.forms:
            self.forms.weight.data += torch.eye(self.width).repeat(self.slices, 1)
        self.linear = nn.Linear(self.width, 2 * self.slices) if settings.interaction == "tensor" else None
        self.head = mlp(self.k * self.slices, settings.hidden, sizes.outputs, 0)

    def interact(self, a: Tensor, b: Tensor) -> Tensor:
        """`[B, L, slices, L']`"""
        if not self.forms:
            return products(unit_length(a), unit_length(b)).unsqueeze(2)
        formed = self.forms(a).reshape(a.shape[0], -1, self.width)
        found = products(formed, b).view(a.shape[0], a.shape[1], self.slices, -1)
        if not self.linear:
            return found
        own, other = self.linear(a)[:, :, : self.slices], self.linear(b)[:, :, self.slices :]
        return torch.relu(found + own.unsqueeze(3) + other.transpose(1, 2).unsqueeze(1))

    def forward(self, left: Tokens, right: Tokens) -> Tensor:
        cells = self.interact(*(self.encode(self.embed(side), side.mask) for side in (left, right)))
        top = masked_top(cells.transpose(2, 3).flatten(1, 2), cell_mask(left.mask, right.mask).flatten(1), self.k)
        outputs: Tensor = self.head(top.flatten(1))
        return outputs

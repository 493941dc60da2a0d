import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from samesense.nets.base import Net, Sizes, Tokens
from samesense.nets.layers.dense import Dropout, mlp
from samesense.nets.layers.embedding import Embedding
from samesense.nets.layers.inference import LocalInference
from samesense.nets.layers.masking import masked_max, masked_mean
from samesense.nets.layers.recurrent import BiRNN
from samesense.nets.settings import VectorSettings


class EsimSettings(VectorSettings):
    units: PositiveInt = 100
    """LSTM units in each direction"""
    projection: PositiveInt = 100
    """width that local inference is projected to"""


class Esim(Net):
    """ESIM: encode, align, compose and pool (Chen et al. 2017, its sequential model).

    Departures: character vectors join the word vectors; the widths are smaller; dropout is shared along a text.
    """

    settings_class = EsimSettings

    def __init__(self, settings: EsimSettings, sizes: Sizes) -> None:
        super().__init__(settings, sizes)
        width = 2 * settings.units
        self.embed = Embedding(settings, sizes)
        self.dropout = Dropout(settings.dropout)
        self.encode = BiRNN(self.embed.width, settings.units)
        self.infer = LocalInference(width, settings.projection)
        self.compose = BiRNN(settings.projection, settings.units)
        self.head = mlp(4 * width, settings.hidden, sizes.outputs, settings.dropout, nn.Tanh)

    def forward(self, left: Tokens, right: Tokens) -> Tensor:
        encoded = [self.encode(self.embed(side), side.mask) for side in (left, right)]
        pooled = []
        for inferred, side in zip(self.infer(*encoded, left.mask, right.mask), (left, right), strict=True):
            composed = self.compose(self.dropout(inferred), side.mask)
            pooled += [masked_mean(composed, side.mask), masked_max(composed, side.mask)]
        outputs: Tensor = self.head(torch.cat(pooled, dim=-1))
        return outputs

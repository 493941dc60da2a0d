import torch
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt
from torch import Tensor, nn

from samesense.nets.base import Net, Sizes, Tokens
from samesense.nets.layers.dense import Dropout, mlp
from samesense.nets.layers.embedding import Embedding
from samesense.nets.layers.inference import Alignment, exact_matches
from samesense.nets.layers.masking import masked_max, masked_mean
from samesense.nets.layers.recurrent import BiRNN
from samesense.nets.settings import VectorSettings


class DrcnSettings(VectorSettings):
    units: PositiveInt = 50
    """LSTM units in each direction"""
    layers: PositiveInt = 3
    """densely connected layers; an autoencoder follows every second one and the last"""
    bottleneck: PositiveInt = 128
    """width that an autoencoder narrows to"""
    reconstruction: NonNegativeFloat = 0.1
    """weight of the autoencoders' error in the loss"""
    word_dim: PositiveInt = 50
    character_dim: NonNegativeInt = 50


class Layer(nn.Module):
    """`[h; a; x]`: a BiLSTM's states, their co-attention by cosine, and the layer's own input."""

    def __init__(self, width: int, units: int) -> None:
        super().__init__()
        self.encode, self.align = BiRNN(width, units), Alignment(cosine=True)

    def forward(self, sides: list[Tensor], masks: list[Tensor]) -> list[Tensor]:
        hidden = [self.encode(*both) for both in zip(sides, masks, strict=True)]
        return [torch.cat(parts, dim=-1) for parts in zip(hidden, self.align(*hidden, *masks), sides, strict=True)]


class Bottleneck(nn.Module):
    def __init__(self, width: int, narrow: int, dropout: float) -> None:
        super().__init__()
        self.encode = nn.Sequential(Dropout(dropout), nn.Linear(width, narrow), nn.ReLU())
        self.decode = nn.Linear(narrow, width)
        nn.init.kaiming_normal_(self.encode[1].weight)  # type: ignore[arg-type]

    def error(self, wide: Tensor, narrow: Tensor, mask: Tensor) -> Tensor:
        return masked_mean((self.decode(narrow) - wide.detach()).square(), mask).float().mean()


class Drcn(Net):
    """DRCN: densely connected recurrent and co-attentive layers, kept narrow by autoencoders (Kim et al. 2019).

    Departures: three layers for five, and narrower; one table of word vectors; character vectors are averaged; one
    hidden layer in the head, with no batch norm; the cosines are scaled by a learned temperature.
    """

    settings_class = DrcnSettings

    def __init__(self, settings: DrcnSettings, sizes: Sizes) -> None:
        super().__init__(settings, sizes)
        self.embed, self.reconstruction = Embedding(settings, sizes), settings.reconstruction
        self.layers, width = nn.ModuleList(), self.embed.width + 1
        for number in range(1, settings.layers + 1):
            self.layers.append(Layer(width, settings.units))
            width += 4 * settings.units
            if number % 2 == 0 or number == settings.layers:
                self.layers.append(Bottleneck(width, settings.bottleneck, settings.dropout))
                width = settings.bottleneck
        self.head = mlp(5 * width, settings.hidden, sizes.outputs, settings.dropout)

    def forward(self, left: Tokens, right: Tokens) -> Tensor:
        embedded, masks = [self.embed(left), self.embed(right)], [left.mask, right.mask]
        flags = exact_matches(left, right)
        sides = [torch.cat([side, flag.to(side.dtype)], dim=-1) for side, flag in zip(embedded, flags, strict=True)]
        for layer in self.layers:
            if isinstance(layer, Bottleneck):
                wide, sides = sides, [layer.encode(side) for side in sides]
                if self.training:
                    self.penalties += [self.reconstruction * error for error in map(layer.error, wide, sides, masks)]
            else:
                sides = layer(sides, masks)
        p, q = map(masked_max, sides, masks)
        outputs: Tensor = self.head(torch.cat([p, q, p + q, p - q, (p - q).abs()], dim=-1))
        return outputs

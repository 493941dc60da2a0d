from collections.abc import Callable

import torch
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn

from samesense.nets.base import Net, Sizes, Tokens
from samesense.nets.layers.convolution import SHORTEST_FIXED_LENGTH, GatedLayer, shrink
from samesense.nets.layers.dense import mlp, start_as_a_distance
from samesense.nets.layers.embedding import Embedding
from samesense.nets.settings import Share, VectorSettings
from samesense.text.batching import Limits


class ArcSettings(VectorSettings):
    maps: PositiveInt = 200
    """feature maps in each convolution"""
    length: NonNegativeInt = 0
    """positions at which texts are cut, at least 22; 0 takes the training texts' 99th percentile"""
    word_dim: PositiveInt = 50
    character_dim: NonNegativeInt = 50
    learning_rate: PositiveFloat = 2e-4
    token_dropout: Share = 0.0
    dropout: Share = 0.0


class Arc1Settings(ArcSettings):
    lanes: PositiveInt = 1  # its time goes into a few large products, which torch spreads well itself


class Tower(nn.Module):
    def __init__(self, width: int, maps: int, length: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList([GatedLayer(width, maps, length), GatedLayer(maps, maps, shrink(length))])
        self.size = shrink(length, layers=2)

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:
        for layer in self.layers:
            values, mask = layer(values, mask)
        return nn.functional.pad(values, (0, 0, 0, self.size - values.shape[1])).flatten(1)  # [B, size × maps]


class Arc(Net):
    """What both share: a fixed length, the vectors, and the scale of a head that starts as a distance."""

    head: nn.Sequential

    def __init__(self, settings: ArcSettings, sizes: Sizes, *, compares: bool) -> None:
        super().__init__()
        self.length, self.compares = max(settings.length or sizes.usual_length, SHORTEST_FIXED_LENGTH), compares
        self.limits = Limits(longest=self.length)
        self.embed = Embedding(settings, sizes)

    def settle(self, run: Callable[[], Tensor], share: float) -> None:
        """Centre the distance on the share of matches, or the first steps would wreck it to get there."""
        if self.compares and isinstance(last := self.head[-1], nn.Linear):
            last.weight.mul_(0.7 / run().std().clamp(min=0.01))
            last.bias.add_(torch.tensor(share).logit(eps=0.01) - run().mean())


class Arc1(Arc):
    """ARC-I: convolve each text alone, then compare the results in an MLP (Hu et al. 2014, section 3.1).

    Departures: character vectors join the word vectors, both are tuned, and the optimizer is AdamW; settings undo
    each. Labelled pairs train with cross-entropy. The towers share their weights in symmetric tasks, where the
    MLP starts as a distance between their results.
    """

    settings_class = Arc1Settings

    def __init__(self, settings: ArcSettings, sizes: Sizes) -> None:
        super().__init__(settings, sizes, compares=sizes.symmetric)
        towers = [Tower(self.embed.width, settings.maps, self.length) for _ in range(1 if sizes.symmetric else 2)]
        self.towers = nn.ModuleList(towers)
        self.head = mlp(2 * towers[0].size * settings.maps, settings.hidden, sizes.outputs, settings.dropout)
        if sizes.symmetric:
            start_as_a_distance(self.head, lambda weight: weight.view(len(weight), 2, -1, settings.maps))

    def forward(self, left: Tokens, right: Tokens) -> Tensor:
        sides = [(self.towers[0], left), (self.towers[-1], right)]
        texts = [tower(self.embed(side), side.mask) for tower, side in sides]
        outputs: Tensor = self.head(torch.cat(texts, dim=-1))
        return outputs

"""What Hu et al.'s nets share: each ends in an MLP, which by default starts as a distance."""

from collections.abc import Callable, Mapping
from typing import Literal, Self

import torch
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn

from samesense.nets.base import Net, Sizes, Tokens
from samesense.nets.layers.dense import mlp, start_as_a_distance
from samesense.nets.layers.embedding import Embedding
from samesense.nets.settings import Share, VectorSettings

_STARTING_SPREAD = 0.7  # the standard deviation of an untrained net's logits


class HuSettings(VectorSettings):
    start: Literal["distance", "random"] = "distance"
    """distance: both texts pass through the same weights, and the net starts by comparing them; random: the paper's"""
    word_dim: PositiveInt = 50
    character_dim: NonNegativeInt = 50
    learning_rate: PositiveFloat = 2e-4
    token_dropout: Share = 0.0
    dropout: Share = 0.0

    @classmethod
    def of_saved(cls, values: Mapping[str, object], *, symmetric: bool) -> Self:
        """In a folder without `start`, the task decided it."""
        return cls.parse({"start": "distance" if symmetric else "random", **values})


class FixedLengthSettings(VectorSettings):
    length: NonNegativeInt = 0
    """positions at which texts are cut; 0 takes the training texts' 99th percentile"""


class Comparing(Net):
    """Word vectors and an MLP `head`. When it `compares`, its sides share weights and it starts as a distance."""

    head: nn.Sequential

    def __init__(self, settings: VectorSettings, sizes: Sizes, *, compares: bool) -> None:
        super().__init__(settings, sizes)
        self.compares = compares
        self.embed = Embedding(settings, sizes)

    def settle(self, sample: Callable[[], tuple[Tensor, float]]) -> None:
        """Centre the distance on the share of matches, or the first steps would wreck it to get there."""
        last = self.head[-1]
        assert isinstance(last, nn.Linear)
        if not self.compares or last.out_features > 1:
            return
        outputs, share = sample()
        centre = torch.tensor(share).logit(eps=0.01) if share else 0.0  # a ranking has no targets
        scale = _STARTING_SPREAD / outputs.std().clamp(min=0.01)
        last.weight.mul_(scale)
        last.bias.copy_(centre - scale * (outputs.mean() - last.bias))


class Siamese(Comparing):
    """Each text becomes `[B, positions × width]` on its own; the two meet only in the MLP."""

    def __init__(self, settings: HuSettings, sizes: Sizes) -> None:
        super().__init__(settings, sizes, compares=settings.start == "distance")
        self._head_sizes = settings.hidden, sizes.outputs, settings.dropout

    def add_head(self, width: int, positions: int = 1) -> None:
        self.head = mlp(2 * positions * width, *self._head_sizes)
        if self.compares:
            start_as_a_distance(self.head, lambda weight: weight.view(len(weight), 2, positions, width))

    def encode(self, vectors: Tensor, mask: Tensor, tower: int) -> Tensor:
        """`tower` is 0 on the left and -1 on the right, so a list of one tower serves both sides."""
        raise NotImplementedError

    def forward(self, left: Tokens, right: Tokens) -> Tensor:
        texts = [self.encode(self.embed(side), side.mask, tower) for tower, side in ((0, left), (-1, right))]
        outputs: Tensor = self.head(torch.cat(texts, dim=-1))
        return outputs

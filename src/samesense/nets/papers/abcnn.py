from typing import Annotated

import torch
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from samesense.nets.base import Net, Sizes, Tokens
from samesense.nets.layers.convolution import WINDOW, Convolution
from samesense.nets.layers.dense import unit_length
from samesense.nets.layers.embedding import Embedding
from samesense.nets.layers.inference import products
from samesense.nets.layers.masking import cell_mask, masked_mean, zero_padding
from samesense.nets.papers.siamese import FixedLengthSettings
from samesense.nets.settings import Share
from samesense.text.batching import Limits


class AbcnnSettings(FixedLengthSettings):
    variant: Annotated[int, Field(ge=1, le=3)] = 3
    """1 attends before the convolution, 2 in the pooling, 3 in both"""
    maps: PositiveInt = 100
    """feature maps in each convolution"""
    blocks: PositiveInt = 2
    """blocks of convolution and pooling"""
    word_dim: PositiveInt = 50
    character_dim: NonNegativeInt = 50
    dropout: Share = 0.0
    token_dropout: Share = 0.0
    learning_rate: PositiveFloat = 2e-3


def _closeness(squared_distance: Tensor) -> Tensor:
    """1 / (1 + distance), with the root rounded off near zero, where it would magnify rounding without bound."""
    return 1 / (0.5 + (squared_distance.clamp(min=0) + 0.25).sqrt())


def attention(a: Tensor, b: Tensor, a_mask: Tensor, b_mask: Tensor) -> Tensor:
    a, b = a.float(), b.float()
    squares = (a * a).sum(2).unsqueeze(2) + (b * b).sum(2).unsqueeze(1)
    return _closeness(squares - 2 * products(a, b)) * cell_mask(a_mask, b_mask)


class Block(nn.Module):
    def __init__(self, width: int, maps: int, length: int, variant: int) -> None:
        super().__init__()
        self.to_features = nn.Parameter(0.1 * torch.randn(length, width)) if variant != 2 else None
        self.convolve = Convolution(width * (1 if variant == 2 else 2), maps)
        self.weighs_pooling = variant != 1

    def forward(self, sides: list[Tensor], masks: list[Tensor]) -> tuple[list[Tensor], list[Tensor]]:
        """Each side at its own length again (w-ap), and as one vector (all-ap)."""
        if self.to_features is not None:
            weights = attention(sides[0], sides[1], masks[0], masks[1])
            features = [rows @ self.to_features[: rows.shape[2]] for rows in (weights, weights.transpose(1, 2))]
            sides = [torch.cat(both, dim=-1) for both in zip(sides, features, strict=True)]
        # A wide convolution has an output wherever its window touches the text.
        wide_masks = [functional.pad(mask.float(), (WINDOW - 1, 0), value=1) > 0 for mask in masks]
        maps = [
            zero_padding(self.convolve.wide(side, mask).tanh(), wide)
            for side, mask, wide in zip(sides, masks, wide_masks, strict=True)
        ]
        whole = [masked_mean(*both) for both in zip(maps, wide_masks, strict=True)]
        if self.weighs_pooling:
            weights = attention(maps[0], maps[1], wide_masks[0], wide_masks[1])
            maps = [maps[0] * weights.sum(2).unsqueeze(2), maps[1] * weights.sum(1).unsqueeze(2)]
            whole = [masked_mean(*both) for both in zip(maps, wide_masks, strict=True)]
        return [(side[:, :-2] + side[:, 1:-1] + side[:, 2:]) / WINDOW for side in maps], whole


class Abcnn(Net):
    """ABCNN: a siamese CNN with attention on its input, in its pooling, or both (Yin et al. 2016).

    Departures: character vectors join the word vectors; no hand-made features; the output layer takes each level's
    cosine and closeness and is trained with the net; attention also weighs all-ap pooling.
    """

    settings_class = AbcnnSettings

    def __init__(self, settings: AbcnnSettings, sizes: Sizes) -> None:
        super().__init__(settings, sizes)
        length = settings.length or sizes.usual_length
        self.limits = Limits(longest=length)
        self.embed = Embedding(settings, sizes)
        widths = [self.embed.width] + [settings.maps] * (settings.blocks - 1)
        self.blocks = nn.ModuleList(Block(width, settings.maps, length, settings.variant) for width in widths)
        self.output = nn.Linear(2 * (1 + settings.blocks), sizes.outputs)
        if sizes.outputs == 1:
            nn.init.constant_(self.output.weight, 0.5 / (1 + settings.blocks))

    def forward(self, left: Tokens, right: Tokens) -> Tensor:
        sides, masks = [self.embed(left), self.embed(right)], [left.mask, right.mask]
        levels = [[masked_mean(*both) for both in zip(sides, masks, strict=True)]]
        for block in self.blocks:
            sides, whole = block(sides, masks)
            levels.append(whole)
        scores = []
        for a, b in ([side.float() for side in level] for level in levels):
            scores += [(unit_length(a) * unit_length(b)).sum(1), _closeness((a - b).square().sum(1))]
        outputs: Tensor = self.output(6 * (torch.stack(scores, dim=1) - 0.6))
        return outputs

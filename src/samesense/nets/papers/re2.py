from typing import Literal

import torch
from pydantic import NonNegativeInt, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from samesense.nets.base import Net, Sizes, Tokens
from samesense.nets.layers.convolution import Convolution
from samesense.nets.layers.dense import Dropout, compared, compared_width, mlp
from samesense.nets.layers.embedding import Embedding
from samesense.nets.layers.inference import Alignment, products
from samesense.nets.layers.masking import masked_max, masked_softmax
from samesense.nets.settings import VectorSettings


class Re2Settings(VectorSettings):
    blocks: PositiveInt = 2
    """blocks of encoding, alignment and fusion"""
    layers: PositiveInt = 2
    """convolutions in each block's encoder"""
    alignment: Literal["projected", "identity"] = "identity"
    """what is compared to align two positions: a learned projection of each, or the vectors themselves"""
    hidden: PositiveInt = 100
    word_dim: PositiveInt = 50
    character_dim: NonNegativeInt = 50


class ProjectedAlignment(Alignment):
    """The weights come from a projection of both sides; what they average is not projected."""

    def __init__(self, width: int, projected: int) -> None:
        super().__init__(temperature=projected**-0.5)
        self.project = nn.Linear(width, projected)

    def forward(self, left: Tensor, right: Tensor, left_mask: Tensor, right_mask: Tensor) -> tuple[Tensor, Tensor]:
        assert self.temperature is not None
        left_keys, right_keys = (functional.gelu(self.project(side)) for side in (left, right))
        scores = self.scores(products(left_keys, right_keys) * self.temperature.exp())
        left_aligned = products(masked_softmax(scores, right_mask), right.transpose(1, 2))
        right_aligned = products(masked_softmax(scores.transpose(1, 2), left_mask), left.transpose(1, 2))
        return left_aligned.to(left.dtype), right_aligned.to(right.dtype)


class Block(nn.Module):
    def __init__(self, width: int, settings: Re2Settings) -> None:
        super().__init__()
        hidden = settings.hidden
        self.dropout = Dropout(settings.dropout)
        self.encoder = nn.ModuleList(Convolution(hidden if n else width, hidden) for n in range(settings.layers))
        if settings.alignment == "projected":
            self.align: Alignment = ProjectedAlignment(width + hidden, hidden)
        else:
            self.align = Alignment(temperature=hidden**-0.5)
        self.views = nn.ModuleList(nn.Linear(2 * (width + hidden), hidden) for _ in range(3))
        self.fuse = nn.Linear(3 * hidden, hidden)
        for layer in self.modules():
            if isinstance(layer, nn.Linear):
                nn.init.kaiming_normal_(layer.weight)

    def forward(self, sides: list[Tensor], masks: list[Tensor]) -> list[Tensor]:
        encoded = list(map(self._encode, sides, masks))
        return list(map(self._fuse, encoded, self.align(*encoded, *masks)))

    def _encode(self, given: Tensor, mask: Tensor) -> Tensor:
        values = given
        for layer in self.encoder:
            values = self.dropout(functional.gelu(layer(values, mask)))
        return torch.cat([given, values], dim=-1)

    def _fuse(self, own: Tensor, aligned: Tensor) -> Tensor:
        others = aligned, own - aligned, own * aligned
        views = [view(torch.cat([own, other], dim=-1)) for view, other in zip(self.views, others, strict=True)]
        return functional.gelu(self.fuse(self.dropout(functional.gelu(torch.cat(views, dim=-1)))))


class Re2(Net):
    """RE2: blocks that align residual, embedding and encoded vectors together (Yang et al. 2019).

    Departures: character vectors join the word vectors, and both are tuned; narrower; no weight normalisation; the
    alignment has no projection unless `alignment=projected`. The head compares `[a + b; |a − b|; a ⊙ b]` in symmetric
    tasks.
    """

    settings_class = Re2Settings

    def __init__(self, settings: Re2Settings, sizes: Sizes) -> None:
        super().__init__(settings, sizes)
        self.embed, self.symmetric, hidden = Embedding(settings, sizes), sizes.symmetric, settings.hidden
        widths = [self.embed.width] + [self.embed.width + hidden] * (settings.blocks - 1)
        self.blocks = nn.ModuleList(Block(width, settings) for width in widths)
        self.head = mlp(compared_width(hidden, self.symmetric), hidden, sizes.outputs, settings.dropout, nn.GELU)

    def forward(self, left: Tokens, right: Tokens) -> Tensor:
        embedded, masks = [self.embed(left), self.embed(right)], [left.mask, right.mask]
        latest = residual = self.blocks[0](embedded, masks)
        for block in self.blocks[1:]:
            # The augmented residual connection: the embeddings, beside the sum of the last two blocks' outputs.
            new = block([torch.cat(both, dim=-1) for both in zip(embedded, residual, strict=True)], masks)
            latest, residual = new, [(a + b) * 0.5**0.5 for a, b in zip(new, latest, strict=True)]
        a, b = map(masked_max, latest, masks)
        outputs: Tensor = self.head(compared(a, b, self.symmetric))
        return outputs

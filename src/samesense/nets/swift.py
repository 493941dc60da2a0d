from typing import Annotated, Literal, Self

import torch
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn

from samesense.data.pairs import Grouped, Pairs
from samesense.nets.base import Sizes, Tokens, TwoBranched, text_batches
from samesense.nets.layers.convolution import Convolution
from samesense.nets.layers.dense import Dropout, compared, compared_width, mlp
from samesense.nets.layers.embedding import Embedding
from samesense.nets.layers.inference import Alignment
from samesense.nets.layers.masking import masked_max, masked_mean
from samesense.nets.layers.overlap import Overlap, Shared
from samesense.nets.layers.recurrent import BiRNN
from samesense.nets.settings import FEW_PAIRS, VectorSettings
from samesense.text.vocabulary import Corpus

_INITIALS, _INITIAL_WIDTH, _OVERLAP_MAPS = 4096, 8, 32
_MANY_PAIRS, _MOST_ADVERSARIAL_PAIRS = 60_000, 300_000
_ADVERSARY = 1.5
_MIDDLING: dict[str, object] = {"adversarial": _ADVERSARY, "learning_rate": 1.5e-3, "batch_size": 96}


class SwiftSettings(VectorSettings):
    units: PositiveInt = 64
    """LSTM units in each direction, in the encoder"""
    projection: PositiveInt = 96
    """width at which a position is compared with what it aligns to"""
    word_dim: PositiveInt = 64
    character_dim: NonNegativeInt = 64
    hidden: PositiveInt = 128
    learning_rate: PositiveFloat = 2e-3
    ranking_loss: Literal["hinge", "softmax"] = "softmax"
    transitive: Annotated[float, Field(ge=0, le=1)] = 0.5

    def adapted(self, pairs: int, *, pretrained: bool) -> dict[str, object]:
        """A small file would only memorise its words, so their vectors stay fixed. On a middling one the adversary
        helps most, and its doubled time is still a few minutes."""
        adapted = super().adapted(pairs, pretrained=pretrained) | {"tune_vectors": pairs > FEW_PAIRS}
        return adapted | (_MIDDLING if FEW_PAIRS < pairs <= _MANY_PAIRS else {})

    def with_time_to_spare(self, pairs: int) -> Self:
        return self._unless_set({"adversarial": _ADVERSARY} if _MANY_PAIRS < pairs <= _MOST_ADVERSARIAL_PAIRS else {})


def _pooled(values: Tensor, mask: Tensor) -> Tensor:
    return torch.cat([masked_max(values, mask), masked_mean(values, mask)], dim=-1)


class Meaning(nn.Module):
    """Encode, align, compare, compose, pool. It needs many pairs, and then tells subtle differences."""

    def __init__(self, width: int, settings: SwiftSettings, sizes: Sizes) -> None:
        super().__init__()
        self.symmetric, composed = sizes.symmetric, -(-settings.projection // 2)
        self.encode = BiRNN(width + Overlap.FEATURES, settings.units)
        self.align = Alignment()
        self.project = nn.Linear(6 * settings.units, settings.projection)
        self.project_overlap = nn.Linear(Overlap.FEATURES, settings.projection, bias=False)
        self.dropout = Dropout(settings.dropout)
        self.compose = BiRNN(settings.projection, composed)
        self.head = mlp(compared_width(4 * composed, self.symmetric), settings.hidden, sizes.outputs, settings.dropout)

    def forward(self, vectors: list[Tensor], shared: list[Shared], masks: list[Tensor]) -> Tensor:
        encoded = list(map(self._encode, vectors, shared, masks))
        a, b = map(self._compose, encoded, self.align(*encoded, *masks), shared, masks)
        outputs: Tensor = self.head(compared(a, b, self.symmetric))
        return outputs

    def _encode(self, vectors: Tensor, shared: Shared, mask: Tensor) -> Tensor:
        encoded: Tensor = self.encode(torch.cat([vectors, shared.positions.to(vectors.dtype)], dim=-1), mask)
        return encoded

    def _compose(self, own: Tensor, aligned: Tensor, shared: Shared, mask: Tensor) -> Tensor:
        values = self.project(torch.cat([own, own - aligned, own * aligned], dim=-1))
        values = (values + self.project_overlap(shared.positions) / 2).relu()
        return _pooled(self.compose(self.dropout(values), mask), mask)


class Pattern(nn.Module):
    """A small convolution over the overlap and each position's first character, which tells numbers from words."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.symmetric = sizes.symmetric
        self.initials = nn.Parameter(0.3 * torch.randn(_INITIALS, _INITIAL_WIDTH))
        self.convolve = Convolution(Overlap.FEATURES + _INITIAL_WIDTH, _OVERLAP_MAPS)
        self.head = mlp(compared_width(2 * _OVERLAP_MAPS + Overlap.TOTALS, self.symmetric), 64, sizes.outputs, 0.1)
        self.linear = nn.Linear(compared_width(Overlap.TOTALS, self.symmetric), sizes.outputs, bias=False)
        nn.init.zeros_(self.linear.weight)

    def forward(self, sides: tuple[Tokens, Tokens], shared: list[Shared]) -> Tensor:
        a, b = map(self._read, sides, shared)
        totals = compared(shared[0].text, shared[1].text, self.symmetric)
        outputs: Tensor = self.head(compared(a, b, self.symmetric)) + self.linear(totals)
        return outputs

    def _read(self, side: Tokens, shared: Shared) -> Tensor:
        initials = nn.functional.embedding(side.pieces[:, :, 0] % _INITIALS, self.initials)
        maps = self.convolve(torch.cat([shared.positions, initials], dim=-1), side.mask).relu()
        return torch.cat([_pooled(maps, side.mask), shared.text], dim=-1)


class Swift(TwoBranched):
    """Our own net: one branch reads the pattern of overlap, another the meaning, and dev data sets their mix.

    The first is at its best after a few hundred pairs, and the second overtakes it as the data grows. Each has its
    own loss, so neither leans on the other, and their errors differ enough for the mix to beat both.

    Unless set: up to 10,000 pairs an epoch, tune_vectors=false; from there to 60,000, adversarial=1.5,
    learning_rate=0.0015 and batch_size=96.
    """

    settings_class = SwiftSettings

    def __init__(self, settings: SwiftSettings, sizes: Sizes) -> None:
        super().__init__(settings, sizes)
        self.embed, self.overlap = Embedding(settings, sizes), Overlap()
        self.meaning, self.pattern = Meaning(self.embed.width, settings, sizes), Pattern(sizes)

    def prepare(self, corpus: Corpus, examples: Pairs | Grouped) -> None:
        self.overlap.fit(text_batches(corpus, examples.distinct_texts()))

    def branches(self, left: Tokens, right: Tokens) -> tuple[Tensor, Tensor]:
        words = [self.embed.word_vectors(side) for side in (left, right)]
        shared = self.overlap(left, right, *words)
        vectors = list(map(self.embed, (left, right), words))
        return self.meaning(vectors, shared, [left.mask, right.mask]), self.pattern((left, right), shared)

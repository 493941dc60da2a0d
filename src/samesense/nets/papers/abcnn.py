from collections.abc import Mapping
from typing import Annotated, Literal, Self

import torch
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from samesense.data.pairs import Grouped, Pairs
from samesense.nets.base import Net, Sizes, Tokens, text_batches
from samesense.nets.layers import hashing
from samesense.nets.layers.convolution import WINDOW, Convolution
from samesense.nets.layers.dense import unit_length
from samesense.nets.layers.embedding import Embedding
from samesense.nets.layers.inference import exact_matches, products
from samesense.nets.layers.masking import cell_mask, masked_mean, zero_padding
from samesense.nets.papers.siamese import FixedLengthSettings
from samesense.nets.settings import Share
from samesense.text.batching import Limits
from samesense.text.vocabulary import Corpus

_STRETCH = 6  # the output layer's inputs lie in a narrow range, and unstretched their weights would take long to grow


class AbcnnSettings(FixedLengthSettings):
    variant: Annotated[int, Field(ge=1, le=3)] = 3
    """1 attends before the convolution, 2 in the pooling, 3 in both"""
    maps: PositiveInt = 100
    """feature maps in each convolution"""
    blocks: PositiveInt = 2
    """blocks of convolution and pooling"""
    counts: bool = True
    """also give the output layer the texts' lengths, and how many of their words and bigrams they share"""
    shared_words: Literal["keep", "drop"] = "keep"
    """drop convolves only the words that the other text lacks, as the paper does for entailment"""
    word_dim: PositiveInt = 50
    character_dim: NonNegativeInt = 50
    dropout: Share = 0.0
    token_dropout: Share = 0.0
    learning_rate: PositiveFloat = 2e-3

    @classmethod
    def of_saved(cls, values: Mapping[str, object], *, symmetric: bool) -> Self:
        """A folder without `counts` has none."""
        return cls.parse({"counts": False, **values})


def _closeness(squared_distance: Tensor) -> Tensor:
    """1 / (1 + distance), with the root rounded off near zero, where it would magnify rounding without bound."""
    return 1 / (0.5 + (squared_distance.clamp(min=0) + 0.25).sqrt())


def attention(a: Tensor, b: Tensor, a_mask: Tensor, b_mask: Tensor) -> Tensor:
    a, b = a.float(), b.float()
    squares = (a * a).sum(2).unsqueeze(2) + (b * b).sum(2).unsqueeze(1)
    return _closeness(squares - 2 * products(a, b)) * cell_mask(a_mask, b_mask)


def without_shared_words(side: Tokens, is_shared: Tensor) -> Tokens:
    """The positions that are not marked in `[B, L]`, closed up in their order and padded on the right."""
    kept = side.mask & ~is_shared
    length = kept.shape[1]
    places = torch.arange(length, device=kept.device)
    order = (places + length * (~kept).long()).argsort(dim=1)
    mask = places < kept.sum(1, keepdim=True)
    ids, keys = (values.gather(1, order) * mask for values in (side.ids, side.keys))
    pieces = side.pieces.gather(1, order.unsqueeze(2).expand_as(side.pieces)) * mask.unsqueeze(2)
    return Tokens(ids, pieces, keys, mask)


class Counts(nn.Module):
    """For each text: its length, how many of its words the other lacks, and the shares of its words, of its bigrams
    and of its IDF that the other has. They stand for the paper's lengths, ROUGE scores and weighted word count."""

    FEATURES, _BUCKETS = 10, 2**16
    idf: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("idf", torch.ones(self._BUCKETS))

    def fit(self, corpus: Corpus, examples: Pairs | Grouped) -> None:
        keys = (side.keys * side.mask for side in text_batches(corpus, examples.distinct_texts()))
        idf = hashing.idf(keys, self._BUCKETS)
        self.idf[:] = idf / idf.max()

    def forward(self, left: Tokens, right: Tokens) -> Tensor:
        """`[B, FEATURES]`, each mostly between 0 and 1."""
        same = ((left.keys.unsqueeze(2) == right.keys.unsqueeze(1)) & cell_mask(left.mask, right.mask)).float()
        same_bigram = same * functional.pad(same, (0, 1, 0, 1))[:, 1:, 1:]
        features = []
        for side, other_axis in ((left, 2), (right, 1)):
            is_shared, starts_shared_bigram = same.amax(other_axis), same_bigram.amax(other_axis)
            length = side.mask.sum(1).clamp(min=1).float()
            idf = self.idf[side.keys % self._BUCKETS] * side.mask
            features += [
                (1 + length).log() / 4,
                (1 + length - is_shared.sum(1)).log() / 3,
                is_shared.sum(1) / length,
                starts_shared_bigram.sum(1) / length,
                (idf * is_shared).sum(1) / idf.sum(1).clamp(min=0.1),
            ]
        return torch.stack(features, dim=1)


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

    Departures: character vectors join the word vectors, and both are tuned; of the hand-made features it has lengths
    and word overlap, and no translation metrics, negation or WordNet relations; the output layer takes each level's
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
        self.drops_shared_words = settings.shared_words == "drop"
        self.counts = Counts() if settings.counts else None
        if self.counts:
            self.count_weights = nn.Parameter(torch.zeros(Counts.FEATURES, sizes.outputs))

    def prepare(self, corpus: Corpus, examples: Pairs | Grouped) -> None:
        if self.counts:
            self.counts.fit(corpus, examples)

    def forward(self, left: Tokens, right: Tokens) -> Tensor:
        convolved = left, right
        if self.drops_shared_words:
            left_shared, right_shared = (flags[:, :, 0] > 0 for flags in exact_matches(left, right))
            convolved = without_shared_words(left, left_shared), without_shared_words(right, right_shared)
        outputs: Tensor = self.output(_STRETCH * (self._similarities(*convolved) - 0.6))
        if self.counts:
            outputs = outputs + _STRETCH * (self.counts(left, right) - 0.5) @ self.count_weights
        return outputs

    def _similarities(self, left: Tokens, right: Tokens) -> Tensor:
        """The cosine and the closeness of the two texts' means, at the input and after each block."""
        sides, masks = [self.embed(left), self.embed(right)], [left.mask, right.mask]
        levels = [[masked_mean(*both) for both in zip(sides, masks, strict=True)]]
        for block in self.blocks:
            sides, whole = block(sides, masks)
            levels.append(whole)
        scores = []
        for a, b in ([side.float() for side in level] for level in levels):
            scores += [(unit_length(a) * unit_length(b)).sum(1), _closeness((a - b).square().sum(1))]
        return torch.stack(scores, dim=1)

from typing import Self

import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn

from samesense.data.pairs import Grouped, Pairs
from samesense.nets.base import Net, Sizes, Tokens, text_batches
from samesense.nets.layers import hashing
from samesense.nets.settings import Settings
from samesense.text.vocabulary import Corpus

_ORDERS = 3
_MOST_WEIGHTS = 2**21
_FEATURES = 5 * _ORDERS + 4


class LexicalSettings(Settings):
    buckets: PositiveInt = 2**17
    """slots that n-grams are hashed into"""
    gram_scale: NonNegativeFloat = 0.3
    """how fast the weights of single n-grams learn, against those of overlap; 0 uses overlap alone"""
    learning_rate: PositiveFloat = 0.02
    batch_size: PositiveInt = 256
    bf16: bool = False

    def suited_to_classes(self, classes: int) -> Self:
        """Each slot has a weight for each class, so many classes get fewer slots."""
        if "buckets" in self.model_fields_set:
            return self
        return self.model_copy(update={"buckets": min(self.buckets, _MOST_WEIGHTS // classes)})


def _grams(side: Tokens) -> list[Tensor]:
    """Hashes of the 1-, 2- and 3-grams that start at each position; zero where one would run past the text."""
    grams = [following := hashing.short_keys(side)]
    for _ in range(_ORDERS - 1):
        following = nn.functional.pad(following, (0, 1))[:, 1:]
        grams.append(hashing.chain(grams[-1], following) * (following > 0))
    return grams


class Lexical(Net):
    """A linear model on IDF-weighted overlap and on which n-grams the texts share or lack.

    N-grams run over positions (Chinese characters, spaced words) and are compared by their strings' hashes, so words
    that training never saw still match.
    """

    settings_class = LexicalSettings
    useful_threads = 1
    idf: Tensor

    def __init__(self, settings: LexicalSettings, sizes: Sizes) -> None:
        super().__init__(settings, sizes)
        self.buckets, self.gram_scale = settings.buckets, settings.gram_scale
        self.right_only = 1 if sizes.symmetric else 2  # the part of the table for n-grams that the left lacks
        self.register_buffer("idf", torch.ones(self.buckets))
        self.weights = nn.Parameter(torch.zeros((self.right_only + 1) * self.buckets, sizes.outputs))
        self.overlap = nn.Linear(_FEATURES, sizes.outputs)
        nn.init.zeros_(self.overlap.weight)

    def prepare(self, corpus: Corpus, examples: Pairs | Grouped) -> None:
        batches = text_batches(corpus, examples.distinct_texts())
        self.idf[:] = hashing.idf((torch.cat(_grams(side), dim=1) for side in batches), self.buckets)

    def forward(self, left: Tokens, right: Tokens) -> Tensor:
        features, outputs = [], []
        for order, (left_grams, right_grams) in enumerate(zip(_grams(left), _grams(right), strict=True)):
            same = (left_grams.unsqueeze(2) == right_grams.unsqueeze(1)).float()  # [B, L, L']
            shares = []
            for grams, shared, lacking in ((left_grams, same.amax(2), 1), (right_grams, same.amax(1), self.right_only)):
                real, slots = (grams > 0).float(), grams % self.buckets
                idf = self.idf[slots] * real
                share = (idf * shared).sum(1) / idf.sum(1).clamp(min=1)
                shares.append(share)
                features += [share, (real * shared).sum(1) / real.sum(1).clamp(min=1)]
                if order < 2:
                    weights = nn.functional.embedding(
                        slots + (1 - shared).long() * (lacking * self.buckets), self.weights
                    )
                    tf_idf = idf / (idf * idf).sum(1, keepdim=True).clamp(min=1).sqrt()
                    outputs.append((weights * tf_idf.unsqueeze(-1)).sum(1))
            features.append(torch.minimum(*shares))
        sizes = [(side.mask.sum(1) + 1).float().log() / 3 for side in (left, right)]
        features += [*sizes, (sizes[0] - sizes[1]).abs() * 3, torch.minimum(*sizes)]
        # Centred and stretched to a spread near 1, so that a few hundred steps are enough.
        found: Tensor = self.overlap(4 * (torch.stack(features, dim=1) - 0.4))
        return found + self.gram_scale * torch.stack(outputs).sum(0)

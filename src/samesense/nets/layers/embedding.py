"""A vector for each position: its word's, joined to the mean of its characters'."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from samesense.nets.base import Sizes, Tokens
from samesense.nets.layers.dense import Dropout
from samesense.nets.layers.hashing import bag
from samesense.nets.settings import VectorSettings
from samesense.text.vocabulary import PADDING, RESERVED, UNKNOWN

SCALE = 0.5
"""The root mean square of every table at the start."""
_DIGITS, _BASE = 5, 256


class Lookup(nn.Module):
    """A module whose weights are tables of vectors, which training neither decays nor clips."""


class Embedding(Lookup):
    """Zero at padding.

    An unknown word gets a random vector spelled by five digits of its key, so it resembles itself and nothing else.
    Spare words live in a buffer, where they cost the optimizer nothing.
    """

    spare: Tensor
    noise: Tensor
    places: Tensor

    def __init__(self, settings: VectorSettings, sizes: Sizes) -> None:
        super().__init__()
        self.word_dim = settings.word_dim
        self.width = settings.word_dim + settings.character_dim
        self.words = _table(sizes.words, settings.word_dim, settings.tune_vectors)
        self.characters = None
        if settings.character_dim:
            self.characters = _table(sizes.characters, settings.character_dim, settings.tune_vectors)
        self.dropout = Dropout(settings.dropout)
        self.token_dropout = Dropout(settings.token_dropout, whole_positions=True)
        self.first_spare = RESERVED + sizes.words
        self.has_spare = sizes.spare_words > 0
        self.register_buffer("spare", torch.zeros(sizes.spare_words, settings.word_dim))
        self.register_buffer("noise", _table(_BASE, -(-settings.word_dim // _DIGITS), False).data)
        self.register_buffer("places", _BASE ** torch.arange(_DIGITS))

    @torch.no_grad()
    def start(self, words: Tensor, characters: Tensor) -> None:
        """Take a row for each entry of the vocabulary, in its order."""
        tuned = self.first_spare - RESERVED
        self.words[RESERVED:] = words[:tuned]
        self.spare[:] = words[tuned:]
        if self.characters is not None:
            self.characters[RESERVED:] = characters

    def forward(self, tokens: Tokens, word_vectors: Tensor | None = None) -> Tensor:
        """A caller that has the word vectors already may pass them."""
        parts = [self.word_vectors(tokens) if word_vectors is None else word_vectors]
        if self.characters is not None:
            parts.append(bag(tokens.pieces, self.characters, "mean", training=self.training))
        if torch.is_autocast_enabled(device := tokens.ids.device.type):  # halves the bytes of all that follows
            parts = [part.to(torch.get_autocast_dtype(device)) for part in parts]
        dropped: Tensor = self.dropout(torch.cat([self.token_dropout(part) for part in parts], dim=-1))
        return dropped

    def word_vectors(self, tokens: Tokens) -> Tensor:
        ids = tokens.ids
        known = (ids != UNKNOWN) & (ids < self.first_spare)
        # Dense, the gradient would be a whole table of zeros for each side and lane.
        vectors = functional.embedding(ids * known, self.words, PADDING, sparse=self.training and ids.is_cpu)
        if self.has_spare:
            spare = functional.embedding((ids - self.first_spare).clamp(min=0), self.spare)
            vectors = vectors + spare * (ids >= self.first_spare).unsqueeze(-1)
        digits = torch.div(tokens.keys.unsqueeze(-1), self.places, rounding_mode="trunc") % _BASE + 1
        noise = functional.embedding(digits * (ids == UNKNOWN).unsqueeze(-1), self.noise)
        return vectors + noise.flatten(2)[:, :, : self.word_dim]


def _table(rows: int, width: int, tuned: bool) -> nn.Parameter:
    table = SCALE * torch.randn(RESERVED + rows, width)
    table[PADDING] = 0
    return nn.Parameter(table, requires_grad=tuned)

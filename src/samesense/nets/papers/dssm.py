from typing import Literal

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from samesense.data.pairs import Grouped, Pairs
from samesense.nets.base import Net, Sizes, Tokens, text_batches
from samesense.nets.layers.dense import unit_length
from samesense.nets.layers.embedding import Lookup
from samesense.nets.layers.hashing import Rows, bag, letter_trigrams
from samesense.nets.settings import Settings
from samesense.text.vocabulary import PADDING, Corpus


class HashingSettings(Settings):
    trigrams: PositiveInt = 4000
    """the commonest letter trigrams, which get weights of their own; the rest share 1,021 sets"""
    towers: Literal["shared", "separate"] = "shared"
    """shared, or separate for a tower on each side (MV-DSSM's case of two views)"""
    lanes: PositiveInt = 1  # each lane would fill a whole table with gradients


class DssmSettings(HashingSettings):
    hidden: PositiveInt = 300
    """width of the two hidden layers"""
    semantic: PositiveInt = 128
    """width of a text's vector"""


class Trigrams(Lookup):
    """A linear layer on counts of letter trigrams, summed along the last axis of their rows."""

    def __init__(self, rows: int, width: int, scale: float) -> None:
        super().__init__()
        self.table = nn.Parameter(scale * torch.randn(rows, width))
        self.table.data[PADDING] = 0

    def forward(self, rows: Tensor) -> Tensor:
        return bag(rows, self.table, "sum", training=self.training)


class Hashing(Net):
    """What the DSSM family shares: letter trigrams go through a tower, and the score is a scaled cosine."""

    def __init__(self, settings: HashingSettings, sizes: Sizes) -> None:
        super().__init__(settings, sizes)
        self.rows = Rows(settings.trigrams)
        self.towers = nn.ModuleList(self.tower(settings) for _ in range(1 if settings.towers == "shared" else 2))
        self.towers[-1].load_state_dict(self.towers[0].state_dict())  # separate towers start in one space
        self.smoothing = nn.Linear(1, sizes.outputs)
        if sizes.outputs == 1:
            nn.init.ones_(self.smoothing.weight)
        nn.init.zeros_(self.smoothing.bias)

    def tower(self, settings: HashingSettings) -> nn.Module:
        """From trigram rows `[B, L, P]` and a mask to `[B, D]`."""
        raise NotImplementedError

    def prepare(self, corpus: Corpus, examples: Pairs | Grouped) -> None:
        self.rows.fit(map(letter_trigrams, text_batches(corpus, examples.distinct_texts())))

    def forward(self, left: Tokens, right: Tokens) -> Tensor:
        sides = (self.towers[0], left), (self.towers[-1], right)
        a, b = (unit_length(tower(self.rows(letter_trigrams(side)), side.mask).float()) for tower, side in sides)
        outputs: Tensor = self.smoothing(5 * ((a * b).sum(1, keepdim=True) - 0.5))
        return outputs


class DssmTower(nn.Module):
    def __init__(self, rows: int, hidden: int, semantic: int) -> None:
        super().__init__()
        self.embed = Trigrams(rows, hidden, 0.05)
        self.layers = nn.Sequential(nn.Tanh(), nn.Linear(hidden, hidden), nn.Tanh(), nn.Linear(hidden, semantic))
        for weight in self.layers.parameters():  # so that the cosine starts as that of the trigram counts
            (nn.init.orthogonal_ if weight.dim() > 1 else nn.init.zeros_)(weight)

    def forward(self, rows: Tensor, mask: Tensor) -> Tensor:
        semantic: Tensor = self.layers(self.embed(rows.flatten(1).unsqueeze(1))[:, 0])
        return semantic.tanh()


class Dssm(Hashing):
    """DSSM: a bag of letter trigrams through three tanh layers, compared by cosine (Huang et al. 2013).

    Departures: rare trigrams share weights; a Chinese character is one trigram; the loss is the task's, on the cosine
    with a learned scale and offset. `towers=separate` is MV-DSSM (Elkahky et al. 2015) with two views.
    """

    settings_class = DssmSettings

    def tower(self, settings: DssmSettings) -> nn.Module:  # type: ignore[override]
        return DssmTower(self.rows.count, settings.hidden, settings.semantic)

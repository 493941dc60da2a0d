from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from samesense.nets.layers.dense import Dropout
from samesense.nets.layers.masking import masked_max
from samesense.nets.papers.dssm import Hashing, HashingSettings, Trigrams
from samesense.nets.settings import Share


class CdssmSettings(HashingSettings):
    maps: PositiveInt = 128
    """feature maps in the convolution"""
    semantic: PositiveInt = 128
    """width of a text's vector"""
    dropout: Share = 0.5
    """share of the pooled maps dropped in training"""
    learning_rate: PositiveFloat = 3e-3


class CdssmTower(nn.Module):
    def __init__(self, rows: int, maps: int, semantic: int, dropout: float) -> None:
        super().__init__()
        self.maps = maps
        self.embed = Trigrams(rows, 3 * maps, 0.05)  # what a trigram adds as the window's first, middle and last word
        self.embed.table.data.view(rows, 3, maps)[:, ::2] *= (
            0.1  # start from single words, which texts share more often
        )
        self.dropout = Dropout(dropout)
        self.semantic = nn.Linear(maps, semantic)

    def forward(self, rows: Tensor, mask: Tensor) -> Tensor:
        parts, maps = functional.pad(self.embed(rows), (0, 0, 1, 1)), self.maps
        windows = parts[:, :-2, :maps] + parts[:, 1:-1, maps : 2 * maps] + parts[:, 2:, 2 * maps :]
        # Every maximum grows with the length of the text. Centred, the cosine compares words and not lengths.
        pooled = masked_max(windows, mask).tanh()
        semantic: Tensor = self.semantic(self.dropout(pooled - pooled.mean(1, keepdim=True)))
        return semantic.tanh()


class Cdssm(Hashing):
    """CDSSM: a convolution over three words' letter trigrams, max pooling and a cosine (Shen et al. 2014).

    Departures: those of DSSM; 128 maps for the paper's 300; the pooled maps are centred, and have dropout.
    """

    settings_class = CdssmSettings

    def tower(self, settings: CdssmSettings) -> nn.Module:  # type: ignore[override]
        return CdssmTower(self.rows.count, settings.maps, settings.semantic, settings.dropout)

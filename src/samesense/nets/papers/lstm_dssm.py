import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn

from samesense.nets.papers.dssm import Hashing, HashingSettings, Trigrams


class LstmDssmSettings(HashingSettings):
    units: PositiveInt = 96
    """LSTM cells"""
    learning_rate: PositiveFloat = 2e-3
    lanes: PositiveInt = 4


class LstmTower(nn.Module):
    def __init__(self, rows: int, units: int) -> None:
        super().__init__()
        self.embed = Trigrams(rows, units, 0.2)
        self.lstm = nn.LSTM(units, units)
        self.lstm.get_parameter("bias_ih_l0").data[units : 2 * units] = 3  # forget little at first

    def forward(self, rows: Tensor, mask: Tensor) -> Tensor:
        states, _ = self.lstm(self.embed(rows).transpose(0, 1))  # [L, B, units]
        last = (mask.sum(1) - 1).clamp(min=0) * mask.shape[0] + torch.arange(mask.shape[0], device=mask.device)
        return nn.functional.embedding(last, states.flatten(0, 1))


class LstmDssm(Hashing):
    """LSTM-DSSM: an LSTM reads each word's letter trigrams; the last states meet in a cosine (Palangi et al. 2014).

    Departures: those of DSSM; the trigrams pass through a linear layer first; the LSTM has no peepholes.
    """

    settings_class = LstmDssmSettings

    def tower(self, settings: LstmDssmSettings) -> nn.Module:  # type: ignore[override]
        return LstmTower(self.rows.count, settings.units)

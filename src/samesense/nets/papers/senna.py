from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn

from samesense.nets.base import Sizes
from samesense.nets.layers.convolution import Convolution
from samesense.nets.layers.masking import masked_max
from samesense.nets.papers.siamese import HuSettings, Siamese


class SennaSettings(HuSettings):
    maps: PositiveInt = 200
    """feature maps in the convolution"""
    learning_rate: PositiveFloat = 5e-4


class Senna(Siamese):
    """SENNA+MLP: one convolution, its maximum over the whole text, and an MLP (Hu et al. 2014, section 5.1).

    Departures: those of ARC-I, less its filters' start.
    """

    settings_class = SennaSettings

    def __init__(self, settings: SennaSettings, sizes: Sizes) -> None:
        super().__init__(settings, sizes)
        towers = (Convolution(self.embed.width, settings.maps) for _ in range(1 if self.compares else 2))
        self.towers = nn.ModuleList(towers)
        self.add_head(settings.maps)

    def encode(self, vectors: Tensor, mask: Tensor, tower: int) -> Tensor:
        return masked_max(self.towers[tower](vectors, mask), mask).relu()

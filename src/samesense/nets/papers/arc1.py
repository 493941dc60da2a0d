from pydantic import PositiveInt
from torch import Tensor, nn

from samesense.nets.base import Sizes
from samesense.nets.layers.convolution import SHORTEST_FIXED_LENGTH, GatedLayer, shrink
from samesense.nets.papers.siamese import FixedLengthSettings, HuSettings, Siamese
from samesense.text.batching import Limits


class ArcSettings(HuSettings, FixedLengthSettings):
    maps: PositiveInt = 200
    """feature maps in each convolution"""

    def fixed_length(self, sizes: Sizes) -> int:
        return max(self.length or sizes.usual_length, SHORTEST_FIXED_LENGTH)


class Arc1Settings(ArcSettings):
    lanes: PositiveInt = 1  # its time goes into a few large products, which torch spreads well itself


class Tower(nn.Module):
    def __init__(self, width: int, maps: int, length: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList([GatedLayer(width, maps, length), GatedLayer(maps, maps, shrink(length))])
        self.size = shrink(length, layers=2)

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:
        for layer in self.layers:
            values, mask = layer(values, mask)
        return nn.functional.pad(values, (0, 0, 0, self.size - values.shape[1])).flatten(1)  # [B, size × maps]


class Arc1(Siamese):
    """ARC-I: convolve each text alone, then compare the results in an MLP (Hu et al. 2014, section 3.1).

    Departures: character vectors join the word vectors, both are tuned, and the optimizer is AdamW; settings undo
    each. Labelled pairs train with cross-entropy. The towers share their weights in symmetric tasks, where the
    MLP starts as a distance between their results. The fixed length is at least 22.
    """

    settings_class = Arc1Settings

    def __init__(self, settings: ArcSettings, sizes: Sizes) -> None:
        super().__init__(settings, sizes)
        length = settings.fixed_length(sizes)
        self.limits = Limits(longest=length)
        towers = [Tower(self.embed.width, settings.maps, length) for _ in range(1 if sizes.symmetric else 2)]
        self.towers = nn.ModuleList(towers)
        self.add_head(settings.maps, positions=towers[0].size)

    def encode(self, vectors: Tensor, mask: Tensor, tower: int) -> Tensor:
        encoded: Tensor = self.towers[tower](vectors, mask)
        return encoded

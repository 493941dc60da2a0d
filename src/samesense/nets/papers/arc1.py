from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn

from samesense.nets.base import Sizes
from samesense.nets.layers.convolution import (
    DETECTOR_THRESHOLD,
    SHORTEST_FIXED_LENGTH,
    WINDOW,
    GatedLayer,
    shrink,
    start_by_passing_on,
    start_on_single_words,
)
from samesense.nets.papers.siamese import FixedLengthSettings, HuSettings, Siamese
from samesense.text.batching import Limits


class ArcSettings(HuSettings, FixedLengthSettings):
    maps: PositiveInt = 200
    """feature maps in each convolution"""

    def fixed_length(self, sizes: Sizes) -> int:
        return max(self.length or sizes.usual_length, SHORTEST_FIXED_LENGTH)


class Arc1Settings(ArcSettings):
    learning_rate: PositiveFloat = 5e-4
    lanes: PositiveInt = 1  # its time goes into a few large products, which torch spreads well itself


class Tower(nn.Module):
    def __init__(self, width: int, maps: int, length: int, *, detects_words: bool) -> None:
        super().__init__()
        first, second = GatedLayer(width, maps, length), GatedLayer(maps, maps, shrink(length))
        self.layers = nn.ModuleList([first, second])
        self.size = shrink(length, layers=2)
        if detects_words:
            start_on_single_words(first.filters.weight)
            nn.init.constant_(first.filters.bias, -DETECTOR_THRESHOLD)
            start_by_passing_on(second.filters.weight.view(maps, WINDOW, maps), taps=1)
            nn.init.zeros_(second.filters.bias)

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:
        for layer in self.layers:
            values, mask = layer(values, mask)
        return nn.functional.pad(values, (0, 0, 0, self.size - values.shape[1])).flatten(1)  # [B, size × maps]


class Arc1(Siamese):
    """ARC-I: convolve each text alone, then compare the results in an MLP (Hu et al. 2014, section 3.1).

    Departures that settings undo: the towers share their weights, their filters start as detectors of single words,
    and the MLP starts as a distance between their results (`start=random`); a Chinese position is a character, so a
    window covers about a word and a half (`positions=words`); character vectors join the word vectors, and both are
    rescaled and tuned; AdamW, with warm-up, clipping, weight decay and averaged weights. Others: labelled pairs train
    with cross-entropy; the fixed length is at least 22.
    """

    settings_class = Arc1Settings

    def __init__(self, settings: ArcSettings, sizes: Sizes) -> None:
        super().__init__(settings, sizes)
        length = settings.fixed_length(sizes)
        self.limits = Limits(longest=length)
        count = 1 if self.compares else 2
        towers = [Tower(self.embed.width, settings.maps, length, detects_words=self.compares) for _ in range(count)]
        self.towers = nn.ModuleList(towers)
        self.add_head(settings.maps, positions=towers[0].size)

    def encode(self, vectors: Tensor, mask: Tensor, tower: int) -> Tensor:
        encoded: Tensor = self.towers[tower](vectors, mask)
        return encoded

from pydantic import PositiveFloat
from torch import Tensor

from samesense.nets.base import Sizes
from samesense.nets.papers.siamese import HuSettings, Siamese


class WordEmbedSettings(HuSettings):
    learning_rate: PositiveFloat = 1e-3


class WordEmbed(Siamese):
    """WordEmbed: sum each text's word vectors and compare the sums in an MLP (Hu et al. 2014, section 5.1).

    Departures: those of ARC-I, less its filters' start. The sums are divided by one constant, the root of the usual
    length.
    """

    settings_class = WordEmbedSettings
    useful_threads = 1

    def __init__(self, settings: WordEmbedSettings, sizes: Sizes) -> None:
        super().__init__(settings, sizes)
        self.scale: float = sizes.usual_length**-0.5
        self.add_head(self.embed.width)

    def encode(self, vectors: Tensor, mask: Tensor, tower: int) -> Tensor:
        return vectors.sum(1) * self.scale

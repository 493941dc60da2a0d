from pydantic import PositiveInt
from torch import Tensor
from torch.nn import functional

from samesense.nets.base import Sizes
from samesense.nets.papers.siamese import FixedLengthSettings, HuSettings, Siamese
from samesense.text.batching import Limits


class SenMlpSettings(HuSettings, FixedLengthSettings):
    lanes: PositiveInt = 1  # its time goes into one large product, which torch spreads well itself


class SenMlp(Siamese):
    """SenMLP: both texts' word vectors laid end to end, into an MLP (Hu et al. 2014, section 5.1).

    Departures: those of ARC-I, less its filters' start.
    """

    settings_class = SenMlpSettings

    def __init__(self, settings: SenMlpSettings, sizes: Sizes) -> None:
        super().__init__(settings, sizes)
        self.length = settings.length or sizes.usual_length
        self.limits = Limits(longest=self.length)
        self.add_head(self.embed.width, positions=self.length)

    def encode(self, vectors: Tensor, mask: Tensor, tower: int) -> Tensor:
        return functional.pad(vectors, (0, 0, 0, self.length - vectors.shape[1])).flatten(1)

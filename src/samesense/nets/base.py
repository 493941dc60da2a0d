"""What every net is given, and what it must provide."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, NamedTuple

import torch
from torch import Tensor, nn

from samesense.arrays import Ints, Named
from samesense.data.pairs import Grouped, Pairs
from samesense.nets.settings import Settings, VectorSettings
from samesense.text.batching import Limits, like_length_batches
from samesense.text.vocabulary import Corpus

_MOST_TEXTS = 500_000


class Tokens(NamedTuple):
    """One side of a batch. A position is a Chinese character or a spaced word."""

    ids: Tensor
    """[B, L]: the enclosing word."""
    pieces: Tensor
    """[B, L, P]: the position's characters; for a net without character vectors, their code points plus two."""
    keys: Tensor
    """[B, L]: a hash of the position's string."""
    mask: Tensor
    """[B, L]: true at real positions."""

    @classmethod
    def side(cls, name: str, inputs: Mapping[str, Tensor]) -> "Tokens":
        return cls(*(inputs[f"{name}_{part}"] for part in cls._fields))

    @classmethod
    def of(cls, arrays: Named) -> "Tokens":
        return cls(*(torch.from_numpy(arrays[part]) for part in cls._fields))


def text_batches(corpus: Corpus, texts: Ints, rows: int = 4096, limits: Limits | None = None) -> Iterator[Tokens]:
    """Single texts, for a net that learns something from them before training. Of millions, a sample will do."""
    texts = texts[:: 1 + len(texts) // _MOST_TEXTS]
    lengths = corpus.lengths[texts]
    for batch in like_length_batches(lengths, 0 * lengths, rows=rows, tokens=1 << 16):
        yield Tokens.of(corpus.arrays(texts[batch], limits.longest if limits else None))


@dataclass(frozen=True, kw_only=True)
class Sizes:
    """What the data decides about a net."""

    words: int = 0
    spare_words: int = 0
    """Words that follow those in the vocabulary, known only from a vector file."""
    characters: int = 0
    usual_length: int
    """The 99th percentile of the training texts' lengths."""
    outputs: int
    symmetric: bool
    pretrained: dict[str, Any] = field(default_factory=dict)
    """For a transformer: its configuration, and how its tokenizer joins a pair."""


class Net(nn.Module):
    """Built from its settings and `Sizes`; maps two sides to `[B, outputs]`. `samesense nets` shows its docstring."""

    settings_class: ClassVar[type[Settings]] = VectorSettings
    useful_threads: ClassVar[int | None] = None
    """For a net so light that more threads would only wait for each other."""
    most_epochs: ClassVar[int] = 50
    stops_early: ClassVar[bool] = True
    """Whether dev data judges each epoch."""
    sampled_pairs: ClassVar[int] = 128
    """For `settle`."""
    vocabulary: ClassVar[Literal["words", "subwords"]] = "words"
    limits = Limits()

    def __init__(self, settings: Settings, sizes: Sizes) -> None:
        super().__init__()
        self.penalties: list[Tensor] = []
        """Further terms of the loss, each a mean over the batch, which `forward` may add in training."""

    def prepare(self, corpus: Corpus, examples: Pairs | Grouped) -> None:
        """Fill buffers from the training examples, before training starts."""

    def settle(self, sample: Callable[[], tuple[Tensor, float]]) -> None:
        """Adjust the start, given a way to get the outputs for some training pairs, and the mean target."""

    def own_rates(self) -> dict[Tensor, float]:
        """Step sizes for weights that should not take `learning_rate`, such as a new head on a pretrained model."""
        return {}

    def forward(self, left: Tokens, right: Tokens) -> Tensor:
        raise NotImplementedError


class TwoBranched(Net):
    """Each branch is trained to answer alone. Scores mix the two, in a proportion that the dev data sets."""

    mix: Tensor

    def __init__(self, settings: Settings, sizes: Sizes) -> None:
        super().__init__(settings, sizes)
        self.register_buffer("mix", torch.tensor([0.5]))

    def branches(self, left: Tokens, right: Tokens) -> tuple[Tensor, Tensor]:
        raise NotImplementedError

    def forward(self, left: Tokens, right: Tokens) -> Tensor:
        first, second = self.branches(left, right)
        return first + self.mix * (second - first)

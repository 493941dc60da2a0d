"""What every net is given, and what it must provide."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from torch import Tensor, nn

from samesense.arrays import Ints
from samesense.nets.settings import Settings
from samesense.text.batching import Limits
from samesense.text.vocabulary import Corpus


class Tokens(NamedTuple):
    """One side of a batch. A position is a Chinese character or a spaced word."""

    ids: Tensor
    """[B, L]: the enclosing word."""
    pieces: Tensor
    """[B, L, P]: the position's characters."""
    keys: Tensor
    """[B, L]: a hash of the position's string."""
    mask: Tensor
    """[B, L]: true at real positions."""

    @classmethod
    def side(cls, name: str, inputs: Mapping[str, Tensor]) -> "Tokens":
        return cls(*(inputs[f"{name}_{field}"] for field in cls._fields))


@dataclass(frozen=True, kw_only=True)
class Sizes:
    """What the data decides about a net."""

    words: int
    spare_words: int
    """Words that follow those in the vocabulary, known only from a vector file."""
    characters: int
    usual_length: int
    """The 99th percentile of the training texts' lengths."""
    outputs: int
    symmetric: bool


class Net(nn.Module):
    """Built from its settings and `Sizes`; maps two sides to `[B, outputs]`. `samesense nets` shows its docstring."""

    settings_class: ClassVar[type[Settings]]
    useful_threads: ClassVar[int | None] = None
    """For a net so light that more threads would only wait for each other."""
    limits = Limits()

    def prepare(self, corpus: Corpus, texts: Ints) -> None:
        """Fill buffers from the training texts, before training starts."""

    def settle(self, run: Callable[[], Tensor], share: float) -> None:
        """Adjust the start, given a way to get outputs for a sample of training pairs, and their mean target."""

    def forward(self, left: Tokens, right: Tokens) -> Tensor:
        raise NotImplementedError

"""Dropout, ways to compare two vectors, and the two-layer MLP that ends most nets."""

from collections.abc import Callable, Sequence
from math import prod

import torch
from torch import Tensor, nn


class Dropout(nn.Module):
    """On `[B, L, D]`, drops the same channels all along a text, or with `whole_positions` all of a position's."""

    def __init__(self, share: float, *, whole_positions: bool = False) -> None:
        super().__init__()
        self.share, self.whole_positions = share, whole_positions
        self.generator: torch.Generator | None = None

    def forward(self, values: Tensor) -> Tensor:
        if not self.training or not self.share:
            return values
        shape = list(values.shape)
        if len(shape) == 3:
            shape[2 if self.whole_positions else 1] = 1
        return _dropped(values, shape, self.share, self.generator)


class FastDropout(nn.Dropout):
    """torch's own spends a tenth of a transformer's training on drawing its masks."""

    def forward(self, values: Tensor) -> Tensor:
        return _dropped(values, values.shape, self.p, None) if self.training and self.p else values


def replace_dropout(model: nn.Module, make: Callable[[float], nn.Module]) -> None:
    """`make` is given the share that was dropped."""
    for module in list(model.modules()):
        for name, child in module.named_children():
            if isinstance(child, nn.Dropout):
                setattr(module, name, make(child.p))


def _dropped(values: Tensor, shape: Sequence[int], share: float, generator: torch.Generator | None) -> Tensor:
    count = prod(shape)
    # Drawing is slow and runs on one core, so each 64-bit draw decides four units.
    draws = torch.empty(count // 4 + 1, dtype=torch.int64, device=values.device)
    draws.random_(-(2**63), None, generator=generator)
    kept = draws.view(torch.int16)[:count].view(shape) >= round((share - 0.5) * (2**16 - 2))
    return values * kept.to(values.dtype).mul_(1 / (1 - share))


def unit_length(values: Tensor) -> Tensor:
    return values * ((values * values).sum(-1, keepdim=True) + 1e-12).rsqrt()


def compared(a: Tensor, b: Tensor, symmetric: bool) -> Tensor:
    return torch.cat([*([a + b] if symmetric else [a, b]), (a - b).abs(), a * b], dim=-1)


def compared_width(width: int, symmetric: bool) -> int:
    return width * (3 if symmetric else 4)


def mlp(width: int, hidden: int, outputs: int, dropout: float, activation: type[nn.Module] = nn.ReLU) -> nn.Sequential:
    return nn.Sequential(
        Dropout(dropout), nn.Linear(width, hidden), activation(), Dropout(dropout), nn.Linear(hidden, outputs)
    )


@torch.no_grad()
def start_as_a_distance(head: nn.Sequential, by_side: Callable[[Tensor], Tensor]) -> None:
    """Start each hidden unit as a projection of the left text's summed maps less the right's, which lowers the score.

    From random weights, an MLP needs far more pairs than a small file has to discover that it should compare.
    `by_side` views the first layer's weight as `[hidden, 2, positions, maps]`.
    """
    first, last = (layer.weight for layer in head if isinstance(layer, nn.Linear))
    sides = by_side(first)
    projection = torch.randn(len(sides), 1, sides.shape[-1]) / sides.shape[-1] ** 0.5
    sides[:, 0], sides[:, 1] = projection, -projection
    if len(last) == 1:  # which classes a distance speaks for has to be learned
        last.copy_(-last.abs() / 4)

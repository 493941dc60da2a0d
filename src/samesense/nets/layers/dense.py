"""Dropout, and the two-layer MLP that ends most nets."""

import torch
from torch import Tensor, nn


class Dropout(nn.Module):
    """On `[B, L, D]`, drops the same channels at every position of a text, which needs L times fewer random numbers."""

    def __init__(self, share: float) -> None:
        super().__init__()
        self.share = share

    def forward(self, values: Tensor) -> Tensor:
        if not self.training or not self.share:
            return values
        shape = (len(values), *[1] * (values.dim() - 2), values.shape[-1])
        kept = torch.rand(shape, device=values.device) >= self.share
        return values * (kept / (1 - self.share)).to(values.dtype)


def mlp(width: int, hidden: int, outputs: int, dropout: float, activation: type[nn.Module] = nn.ReLU) -> nn.Sequential:
    return nn.Sequential(
        Dropout(dropout), nn.Linear(width, hidden), activation(), Dropout(dropout), nn.Linear(hidden, outputs)
    )

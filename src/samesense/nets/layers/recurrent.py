"""A bidirectional LSTM or GRU that stays on the fused kernel."""

from typing import Any

import torch
from torch import Tensor, nn


class BiRNN(nn.Module):
    """Two one-way RNNs, the second on each row reversed within its own length.

    This equals one on packed sequences, which would leave the fused kernel. Outputs at padding mean nothing.
    """

    def __init__(self, width: int, hidden: int, cell: type[nn.LSTM | nn.GRU] = nn.LSTM) -> None:
        super().__init__()
        self.forwards = cell(width, hidden)
        self.backwards = cell(width, hidden)

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:
        batch, length = mask.shape
        steps, texts = torch.arange(length, device=mask.device), torch.arange(batch, device=mask.device).unsqueeze(1)
        mirrored = torch.where(mask, mask.sum(1, keepdim=True) - 1 - steps, steps)  # [B, L]
        there, back = (texts * length + mirrored).t(), mirrored * batch + texts  # [L, B] and [B, L]
        permute = _Permute.apply if self.training else _permute
        ahead, _ = self.forwards(values.transpose(0, 1))  # [L, B, hidden]
        behind, _ = self.backwards(permute(values, there, back))
        return torch.cat([ahead.transpose(0, 1), permute(behind, back, there)], dim=-1)


def _permute(values: Tensor, places: Tensor, inverse: Tensor) -> Tensor:
    """Whole rows are gathered, which both torch and ONNX Runtime do far faster than single numbers."""
    return nn.functional.embedding(places, values.flatten(0, 1))


class _Permute(torch.autograd.Function):
    """The gradient of a permutation is the inverse permutation; autograd would use a much slower scatter."""

    @staticmethod
    def forward(context: Any, values: Tensor, places: Tensor, inverse: Tensor) -> Tensor:
        context.save_for_backward(inverse, places)
        return _permute(values, places, inverse)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return _permute(gradients[0], *context.saved_tensors), None, None

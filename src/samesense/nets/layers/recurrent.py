"""A bidirectional LSTM that stays on the fused kernel."""

import torch
from torch import Tensor, nn


class BiLSTM(nn.Module):
    """Two one-way LSTMs, the second on each row reversed within its own length.

    This equals an LSTM on packed sequences, which would leave the fused kernel. Outputs at padding mean nothing.
    """

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.forwards = nn.LSTM(width, hidden)
        self.backwards = nn.LSTM(width, hidden)

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:
        batch, length = mask.shape
        # Whole rows are gathered, which both torch and ONNX Runtime do far faster than single numbers.
        steps, texts = torch.arange(length, device=mask.device), torch.arange(batch, device=mask.device).unsqueeze(1)
        mirrored = torch.where(mask, mask.sum(1, keepdim=True) - 1 - steps, steps)  # [B, L]
        ahead, _ = self.forwards(values.transpose(0, 1))  # [L, B, hidden]
        behind, _ = self.backwards(_rows(values, (texts * length + mirrored).t()))
        return torch.cat([ahead.transpose(0, 1), _rows(behind, mirrored * batch + texts)], dim=-1)


def _rows(values: Tensor, places: Tensor) -> Tensor:
    width = int(values.shape[-1])
    return values.reshape(-1, width).index_select(0, places.flatten()).view(places.shape[0], places.shape[1], width)

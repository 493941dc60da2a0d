"""A bidirectional LSTM or GRU that stays on the fused kernel."""

from typing import Any

import torch
from torch import Tensor, nn

from samesense.nets.layers.masking import zero_padding

_ONNX_GATES = {"LSTM": (0, 3, 1, 2), "GRU": (1, 0, 2)}  # torch's gates, in the order that ONNX wants them


class BiRNN(nn.Module):
    """Two one-way RNNs, the second on each row reversed within its own length.

    This equals one on packed sequences, which would leave the fused kernel. Outputs at padding mean nothing. The
    exported graph has ONNX's own operator instead, which takes each row's length.
    """

    def __init__(self, width: int, hidden: int, cell: type[nn.LSTM | nn.GRU] = nn.LSTM) -> None:
        super().__init__()
        self.forwards = cell(width, hidden)
        self.backwards = cell(width, hidden)

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:
        if torch.onnx.is_in_onnx_export():
            return self._exported(values, mask)
        batch, length = mask.shape
        steps, texts = torch.arange(length, device=mask.device), torch.arange(batch, device=mask.device).unsqueeze(1)
        mirrored = torch.where(mask, mask.sum(1, keepdim=True) - 1 - steps, steps)  # [B, L]
        there, back = (texts * length + mirrored).t(), mirrored * batch + texts  # [L, B] and [B, L]
        permute = _Permute.apply if self.training else _permute
        ahead, _ = self.forwards(values.transpose(0, 1))  # [L, B, hidden]
        behind, _ = self.backwards(permute(values, there, back))
        states = torch.cat([ahead.transpose(0, 1), permute(behind, back, there)], dim=-1)
        if states.dtype == torch.float16:  # cuDNN's choice under any autocast; its range is too small for what follows
            states = states.float()
        return states if self.training else zero_padding(states, mask)  # as that operator leaves them

    def _exported(self, values: Tensor, mask: Tensor) -> Tensor:
        kind, hidden = self.forwards.mode, self.forwards.hidden_size
        rows = torch.arange(len(_ONNX_GATES[kind]) * hidden).view(-1, hidden)[list(_ONNX_GATES[kind])].flatten()
        inputs, recurrent, *biases = (
            torch.stack([ahead[rows], behind[rows]])
            for ahead, behind in zip(self.forwards.parameters(), self.backwards.parameters(), strict=True)
        )
        arrays = values.transpose(0, 1), inputs, recurrent, torch.cat(biases, dim=1), mask.int().sum(1).int()
        states: Tensor = _OnnxRnn.apply(kind, hidden, *arrays)  # type: ignore[no-untyped-call]
        return states.permute(2, 0, 1, 3).reshape(values.shape[0], -1, 2 * hidden)  # from [L, 2, B, hidden]


class _OnnxRnn(torch.autograd.Function):
    """The tracer needs only the shape of the result; the export checks the graph's values against `BiRNN`'s own."""

    @staticmethod
    def forward(context: Any, kind: str, hidden: int, values: Tensor, *others: Tensor) -> Tensor:
        return values.new_zeros(len(values), 2, values.shape[1], hidden)

    @staticmethod
    def symbolic(graph: Any, kind: str, hidden: int, *arrays: Any) -> Any:
        options = {"linear_before_reset_i": 1} if kind == "GRU" else {}
        return graph.op(kind, *arrays, direction_s="bidirectional", hidden_size_i=hidden, **options)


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

"""Operations over positions that padding must not reach. Only this file knows a fill value."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_FAR_BELOW = -1e9  # finite, so that a text with no tokens gives no NaN


def zero_padding(values: Tensor, mask: Tensor) -> Tensor:
    return values * mask.unsqueeze(-1).to(values.dtype)


def cell_mask(left: Tensor, right: Tensor) -> Tensor:
    """`[B, L, L']`: true where both positions are real."""
    return left.unsqueeze(2) & right.unsqueeze(1)


def _far_below(like: Tensor) -> float:
    """float16 would overflow. cuDNN's RNNs return it under autocast, even when bfloat16 is asked for."""
    return max(_FAR_BELOW, torch.finfo(like.dtype).min / 2)


def _penalty(mask: Tensor, like: Tensor) -> Tensor:
    return (~mask).to(like.dtype) * _far_below(like)


def sink_padding(values: Tensor, mask: Tensor) -> Tensor:
    """Put padding so low that no maximum picks it."""
    return values + _penalty(mask, values).unsqueeze(-1)


def masked_softmax(scores: Tensor, mask: Tensor) -> Tensor:
    """Softmax over the last axis of `[B, L, L']`, whose mask is given."""
    return (scores + _penalty(mask, scores).unsqueeze(1)).softmax(-1)


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    weights = mask.float() / mask.sum(1, keepdim=True).clamp(min=1)
    return (values * weights.to(values.dtype).unsqueeze(-1)).sum(1)


def pool(values: Tensor, size: int) -> Tensor:
    """Max pooling of `size` along `[B, L, D]`, where `size` divides L."""
    groups = values.reshape(-1, size, int(values.shape[2]))
    if values.requires_grad:  # the pooling kernel finds each winner's place several times faster than `max` does
        highest = functional.max_pool2d(groups.unsqueeze(2).permute(0, 3, 1, 2), (size, 1))
    else:
        highest = groups.amax(1)
    return highest.view(values.shape[0], -1, int(values.shape[2]))


def masked_max(values: Tensor, mask: Tensor) -> Tensor:
    sunk = sink_padding(values, mask)
    highest = pool(sunk, values.shape[1]).flatten(1) if values.requires_grad else sunk.amax(1)
    return highest * mask[:, :1].to(values.dtype)


def masked_top(values: Tensor, mask: Tensor, k: int) -> Tensor:
    """Each channel's `k` highest values, highest first, as `[B, k, D]`; zeros where there are fewer than `k`."""
    top = functional.pad(sink_padding(values, mask), (0, 0, 0, k - 1), value=_far_below(values)).topk(k, dim=1).values
    return zero_padding(top, torch.arange(k, device=mask.device) < mask.sum(1, keepdim=True))


class MaskedBatchNorm(nn.Module):
    """Batch norm over `[B, L, D]` whose statistics count real tokens only."""

    mean: Tensor
    variance: Tensor
    _EPSILON = 1e-5

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(width))
        self.bias = nn.Parameter(torch.zeros(width))
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("variance", torch.ones(width))

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:
        if self.training and len(real := mask.flatten().nonzero()[:, 0]) > 1:
            rows = values.flatten(0, 1)
            normed = functional.batch_norm(
                rows.index_select(0, real), self.mean, self.variance, self.weight, self.bias, True, eps=self._EPSILON
            )
            return torch.zeros_like(rows).index_copy_(0, real, normed).view_as(values)
        scale = self.weight / (self.variance + self._EPSILON).sqrt()
        return values * scale + (self.bias - self.mean * scale)

"""A batch's gradient, with the batch shared among threads.

These nets' operators are too small for torch to spread over cores well. A lane is a thread with its own copy of the
net (sharing the weights) that takes part of each batch from start to end, which comes far closer to doubling the
speed on two cores.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from copy import deepcopy
from functools import reduce
from itertools import chain

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from samesense.arrays import Ints
from samesense.nets.base import Net
from samesense.nets.layers.dense import Dropout

Loss = Callable[[Net, Ints], Iterator[Tensor]]
"""Yields terms that add up. Each one's gradient is taken before the next is asked for."""
_DROPOUTS = nn.Dropout, nn.Dropout1d, nn.Dropout2d, nn.Dropout3d, nn.AlphaDropout, nn.FeatureAlphaDropout
_STATEFUL = *_DROPOUTS, nn.BatchNorm1d, nn.BatchNorm2d, nn.BatchNorm3d, nn.SyncBatchNorm


@contextmanager
def lanes(net: Net, count: int, threads: int, loss: Loss, rng: Generator) -> Iterator[Callable[[Ints], float]]:
    """Gives a function that sets the net's gradients from some rows, and returns their loss."""
    weights = [weight for weight in net.parameters() if weight.requires_grad]
    # Only the first lane keeps running statistics; the others write theirs to copies.
    shared = [*net.parameters(), *(buffer for name, buffer in net.named_buffers() if not is_statistic(name))]
    copies = [net, *(deepcopy(net, {id(tensor): tensor for tensor in shared}) for _ in range(count - 1))]
    for copy in copies:  # on one generator, the lanes' draws would interleave differently in every run
        generator = torch.Generator(weights[0].device).manual_seed(int(rng.integers(2**62)))
        for module in copy.modules():
            if isinstance(module, Dropout):
                module.generator = generator

    def run(copy: Net, rows: Ints) -> list[tuple[float, tuple[Tensor, ...]]]:
        return [(term.item(), torch.autograd.grad(term, weights, materialize_grads=True)) for term in loss(copy, rows)]

    def gradient(rows: Ints) -> float:
        used = min(count, len(rows))
        others = [pool.submit(run, copies[lane], rows[lane::used]) for lane in range(1, used)]
        terms, gradients = zip(*chain(run(net, rows[::used]), *(other.result() for other in others)), strict=True)
        for weight, *parts in zip(weights, *gradients, strict=True):
            parts.sort(key=lambda part: part.is_sparse)  # torch adds sparse to dense, but not the other way round
            weight.grad = reduce(torch.add, parts).to_dense().contiguous()
        return float(sum(terms))

    _keep_freed_memory()
    before = torch.get_num_threads()
    torch.set_num_threads(max(1, threads // count))
    try:
        with ThreadPoolExecutor(max(1, count - 1)) as pool:
            yield gradient
    finally:
        torch.set_num_threads(before)


def may_use_lanes(net: Net) -> bool:
    """Not on a GPU, nor with torch's own dropout or batch norm, whose state the lanes would share."""
    return next(net.parameters()).is_cpu and not any(isinstance(module, _STATEFUL) for module in net.modules())


def _keep_freed_memory() -> None:
    """Left alone, glibc hands each step's buffers back to the kernel, and the next step pays for every page again.

    It learns from the largest block that it has seen freed, up to 32 MiB, so no setting need change.
    """
    np.empty(31 << 20, np.uint8)


def is_statistic(name: str) -> bool:
    """Whether a buffer changes in training."""
    return name.endswith((".mean", ".variance", ".running_mean", ".running_var"))

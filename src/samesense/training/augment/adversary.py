"""Adversarial training on the input vectors (Miyato et al. 2017)."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial

import torch
from torch import Tensor

from samesense.nets.base import Net
from samesense.nets.layers.embedding import Embedding
from samesense.nets.settings import Settings, VectorSettings


def with_adversary(net: Net, loss: Callable[[], Tensor], settings: Settings) -> Iterator[Tensor]:
    """Half the loss; then, once its gradient has been taken, half the loss with the vectors pushed up that gradient."""
    if not (isinstance(settings, VectorSettings) and settings.adversarial and settings.tune_vectors):
        yield loss()
        return
    slopes: list[Tensor] = []

    def watch(vectors: Tensor) -> Tensor:
        slopes.append(torch.zeros_like(vectors))
        vectors.register_hook(partial(slopes.__setitem__, len(slopes) - 1))  # type: ignore[no-untyped-call]
        return vectors

    yield _with_vectors(net, watch, loss) / 2
    squares = sum(slope.float().square().sum((1, 2), keepdim=True) for slope in slopes)
    step = settings.adversarial * torch.as_tensor(squares + 1e-24).rsqrt()  # for each pair, over both its texts
    yield _with_vectors(net, lambda vectors: vectors + (step * slopes.pop(0)).to(vectors.dtype), loss) / 2


def _with_vectors(net: Net, change: Callable[[Tensor], Tensor], loss: Callable[[], Tensor]) -> Tensor:
    with ExitStack() as hooks:
        for module in net.modules():
            if isinstance(module, Embedding):
                hooks.enter_context(module.register_forward_hook(lambda _, __, vectors: change(vectors)))
        return loss()

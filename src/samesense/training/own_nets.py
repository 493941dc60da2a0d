"""The check of a net that is not in the catalogue."""

import numpy as np
import torch

from samesense.errors import InputError
from samesense.training.dataset import Dataset
from samesense.training.export import export
from samesense.training.loop.forward import run_net
from samesense.training.starts.initial_net import Built

_CHECKED_PAIRS = 128


@torch.no_grad()
def check_own_net(name: str, built: Built, data: Dataset) -> None:
    """What the tests see to for the catalogue's nets, done now so that no training is wasted."""
    net, corpus, dev = built.net.eval(), built.corpus, data.dev[np.arange(min(len(data.dev), _CHECKED_PAIRS))]
    together = run_net(net, net.limits.arrays(corpus, dev.left, dev.right))
    if together.shape != (wanted := (len(dev), built.sizes.outputs)):
        raise InputError(f"{name} returns {list(together.shape)} for a batch, not {list(wanted)}; see docs/nets.md")
    shortest = (corpus.lengths[dev.left] + corpus.lengths[dev.right]).argsort()[:1]
    alone = run_net(net, net.limits.arrays(corpus, dev.left[shortest], dev.right[shortest]))
    if not torch.allclose(alone, together[shortest], atol=1e-4, rtol=1e-4):
        raise InputError(
            f"{name} scores a pair differently alone and in a batch; keep padding out with each side's mask"
        )
    export(net, corpus, data.train.distinct_texts())

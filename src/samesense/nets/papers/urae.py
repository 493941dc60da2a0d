from itertools import cycle, islice

import numpy as np
import torch
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from samesense.data.pairs import Grouped, Pairs
from samesense.nets.base import Sizes, text_batches
from samesense.nets.layers.masking import zero_padding
from samesense.nets.papers.siamese import FixedLengthSettings, HuSettings, Siamese
from samesense.text.batching import Limits
from samesense.text.vocabulary import Corpus

_UNFOLDING_ROWS = 32


class UraeSettings(HuSettings, FixedLengthSettings):
    root: PositiveInt = 100
    """width of each node of the tree"""
    unfolding_steps: NonNegativeInt = 1000
    """batches of 32 texts that the autoencoder is pre-trained on"""
    tune_vectors: bool = False
    learning_rate: PositiveFloat = 1e-3


class Autoencoder(nn.Module):
    """Over a balanced binary tree: neighbours merge level by level, and a node without a partner moves up as it is."""

    def __init__(self, width: int, node: int, depth: int) -> None:
        super().__init__()
        self.node, self.depth = node, depth
        self.leaf, self.merge = nn.Linear(width, node), nn.Linear(2 * node, node)
        self.split, self.unleaf = nn.Linear(node, 2 * node), nn.Linear(node, width)
        with torch.no_grad():  # a parent starts near the sum of its children, so that no leaf is lost on the way up
            self.merge.weight.mul_(0.1).add_(torch.eye(node).repeat(1, 2) / 2)

    def fold(self, vectors: Tensor, mask: Tensor) -> tuple[Tensor, list[Tensor]]:
        """The root `[B, node]`, and for each level which of its nodes have two children."""
        nodes, merged = self.leaf(vectors), []
        for _ in range(self.depth):
            nodes = functional.pad(nodes, (0, 0, 0, nodes.shape[1] % 2))
            mask = functional.pad(mask.float(), (0, mask.shape[1] % 2)) > 0
            first, second, has_two = nodes[:, ::2], nodes[:, 1::2], mask[:, 1::2, None]
            parents = self.merge(torch.cat([first, second], dim=-1)).tanh()
            # One length for all parents, or the encoder could shrink them to make them easy to rebuild.
            parents = parents * ((parents * parents).mean(-1, keepdim=True) + 1e-6).rsqrt() / 2
            nodes, mask = torch.where(has_two, parents, first), mask[:, ::2]
            merged.append(has_two)
        return nodes[:, 0], merged

    def unfolding_error(self, vectors: Tensor, mask: Tensor) -> Tensor:
        """The squared error of every leaf, rebuilt from the root alone."""
        root, merged = self.fold(vectors, mask)
        nodes = root.unsqueeze(1)
        for has_two in reversed(merged):
            nodes = nodes[:, : has_two.shape[1]]
            nodes = torch.where(has_two, self.split(nodes).tanh(), nodes.repeat(1, 1, 2)).view(len(root), -1, self.node)
        return zero_padding(self.unleaf(nodes[:, : vectors.shape[1]]) - vectors, mask).square().sum() / mask.sum()


class Urae(Siamese):
    """uRAE+MLP: an unfolding recursive autoencoder's root for each text, into an MLP (Socher et al. 2011).

    Departures: a balanced binary tree stands for the parse; the autoencoder is pre-trained on the training texts, by
    unfolding from the root only, and then held fixed; a linear layer brings the vectors to the nodes' width. The
    MLP starts as a distance, unless `start=random`.
    """

    settings_class = UraeSettings
    useful_threads = 1

    def __init__(self, settings: UraeSettings, sizes: Sizes) -> None:
        super().__init__(settings, sizes)
        length, self.steps = settings.length or sizes.usual_length, settings.unfolding_steps
        self.limits = Limits(longest=length)
        self.tree = Autoencoder(self.embed.width, settings.root, max(1, (length - 1).bit_length()))
        self.tree.requires_grad_(False)
        self.add_head(settings.root)

    @torch.enable_grad()
    def prepare(self, corpus: Corpus, examples: Pairs | Grouped) -> None:
        rng = np.random.default_rng(int(torch.randint(2**31, ())))
        texts = rng.permutation(examples.distinct_texts())[: self.steps * _UNFOLDING_ROWS]
        batches = list(text_batches(corpus, texts, _UNFOLDING_ROWS, self.limits))
        optimizer = torch.optim.Adam(self.tree.requires_grad_(True).parameters(), lr=2e-3, fused=True)
        for at in islice(cycle(rng.permutation(len(batches))), self.steps):
            self.tree.unfolding_error(self.embed(batches[at]).detach(), batches[at].mask).backward()  # type: ignore[no-untyped-call]
            optimizer.step()
            optimizer.zero_grad()
        self.tree.requires_grad_(False)

    def encode(self, vectors: Tensor, mask: Tensor, tower: int) -> Tensor:
        return self.tree.fold(vectors, mask)[0]

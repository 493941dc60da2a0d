"""What one epoch trains on, and the loss of a batch."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from samesense.arrays import Floats, Ints
from samesense.data.pairs import Grouped, Pairs
from samesense.data.sampling import Chains, Ranking, pairs_from_groups
from samesense.nets.settings import Settings
from samesense.tasks import Task
from samesense.text.batching import Limits, like_length_batches
from samesense.text.vocabulary import Corpus

_LENGTH_JITTER = 0.1  # batches of exactly one length would hold nearly the same rows in every epoch
_TOKENS, _TRANSFORMER_TOKENS = (160, 32_768), (64, 4096)
"""A batch is halved if it is past both: so many for each pair, and in all. BERT-base keeps about 0.6 MB for each."""


@dataclass(frozen=True)
class Epoch:
    left: Ints
    """[N]"""
    right: Ints
    """[N, 1]; in a ranking, [N, 1 + negatives] with the match first."""
    targets: Floats

    def at_most(self, pairs: int, rng: Generator) -> "Epoch":
        if self.right.size <= pairs:
            return self
        rows = rng.permutation(len(self.left))[: max(1, pairs // self.right.shape[1])]
        return Epoch(self.left[rows], self.right[rows], self.targets[rows])

    def batches(self, corpus: Corpus, limits: Limits, pairs: int, rng: Generator) -> Iterator[Ints]:
        """Rows of like length, so many pairs at a time, in random order."""
        longest = reduce(lambda a, b: np.where(corpus.lengths[a] >= corpus.lengths[b], a, b), self.right.T)
        lengths = limits.costs(*limits.lengths(corpus, self.left, longest))
        left, right = (side * rng.uniform(1 - _LENGTH_JITTER, 1 + _LENGTH_JITTER, len(side)) for side in lengths)
        rows = max(1, pairs // self.right.shape[1])
        of_a_pair, of_a_batch = _TRANSFORMER_TOKENS if limits.joined else _TOKENS
        batches = list(like_length_batches(left, right, rows=rows, tokens=rows * max(of_a_pair, of_a_batch // pairs)))
        return (batches[at] for at in rng.permutation(len(batches)))


class Objective:
    def __init__(self, task: Task, examples: Pairs | Grouped, settings: Settings, taught: Pairs | None = None) -> None:
        """A teacher's targets are probabilities, so with `taught` pairs a ranking too is learned a pair at a time."""
        self.task, self.settings = task, settings
        self.ranks = task.ranks and not taught
        self.examples = taught or (Ranking(examples) if self.ranks and isinstance(examples, Pairs) else examples)
        self._chains = None
        if settings.transitive and task.is_equivalence and not taught and isinstance(examples, Pairs):
            self._chains = Chains(examples)

    def labelled(self, rng: Generator) -> Pairs:
        """One epoch's distinct pairs, each with a target."""
        epoch = self.draw(rng)
        if not self.ranks:
            return Pairs(epoch.left, epoch.right[:, 0], epoch.targets)
        width = epoch.right.shape[1]
        pairs = Pairs(epoch.left.repeat(width), epoch.right.ravel(), np.tile(np.eye(width)[0], len(epoch.left)))
        return pairs[np.unique(pairs.codes(symmetric=False), return_index=True)[1]]

    def draw(self, rng: Generator) -> Epoch:
        """Negatives, pairs from groups and the sides of symmetric pairs are drawn afresh each time."""
        if isinstance(self.examples, Ranking):
            queries, candidates = self.examples.draw(self.settings.negatives, rng)
            return Epoch(queries, candidates, np.zeros(len(queries)))
        pairs = pairs_from_groups(self.examples, 2, rng) if isinstance(self.examples, Grouped) else self.examples
        pairs = self._chains.varied(self.settings.transitive, rng) if self._chains else pairs
        swap = rng.random(len(pairs)) < (0.5 if self.task.symmetric else 0)
        left, right = np.where(swap, pairs.right, pairs.left), np.where(swap, pairs.left, pairs.right)
        return Epoch(left, right[:, None], pairs.targets)

    def loss(self, outputs: Tensor, targets: Floats) -> Tensor:
        """Summed over the rows of a batch."""
        if self.ranks:
            scores = outputs.view(len(targets), -1)
            if self.settings.ranking_loss == "softmax":
                return -scores.log_softmax(1)[:, 0].sum()
            return (1 + scores[:, 1:] - scores[:, :1]).relu().mean(dim=1).sum()
        wanted = torch.from_numpy(targets).float().to(outputs.device)
        if self.task.has_classes:
            return functional.cross_entropy(outputs, wanted.long() if wanted.dim() == 1 else wanted, reduction="sum")
        return functional.binary_cross_entropy_with_logits(outputs[:, 0], wanted, reduction="sum")

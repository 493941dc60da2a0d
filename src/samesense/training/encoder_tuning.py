"""A sentence encoder tuned to tell groups of texts apart, such as an FAQ's entries, in under a minute."""

import logging
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from samesense.arrays import Floats, Ints
from samesense.encoders.conversion import network_files, torch_network
from samesense.encoders.hub import Pretrained
from samesense.encoders.recipe import read_recipe
from samesense.encoders.sentence import NAMES, SentenceEncoder
from samesense.log import progress
from samesense.store import Files
from samesense.training.loop.forward import has_native_bf16, own_torch_state

NO_GROUP = -1
BATCH = 32
_MOST_WORK = 2.6e12
"""Tokens times the layers' weights, which takes about 40 seconds on two cores."""
_MOST_SECONDS = 55  # on a slower machine, the schedule is squeezed into this
_LONGEST = 48  # tokens
_LEARNING_RATE, _CENTRE_LEARNING_RATE = 1e-4, 2e-3
_WARM_UP = 0.1
_SCALE = 20.0
_NO_GROUP_COSINE = 0.4  # a text in no group is pushed below this for every group
_TOKEN_DROPOUT = 0.15
_NO_GROUP_SHARE = 0.1
_MOST_CENTRES = 2000  # in one step's softmax
_SORTED_BATCHES = 8  # so many are sorted by length together, which saves most of the padding
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Schedule:
    steps: int
    """Fewer are taken where so many would take too long."""
    strength: float
    """The share of the full learning rate."""


def tuned_files(
    pretrained: Pretrained,
    encoder: SentenceEncoder,
    texts: Sequence[str],
    groups: Ints,
    centres: Floats,
    schedule: Schedule,
    threads: int,
) -> Files:
    """Each text learns to lie nearest to its group's centre, with tokens dropped at random. The centres move too.

    `encoder` is the model as converted. The token table stays fixed.
    """
    rows = [[*row[:-1][: _LONGEST - 1], row[-1]] for row in encoder.token_rows(texts, "query")]
    head = read_recipe(pretrained).head
    with own_torch_state(threads, torch.device("cpu")):
        torch.manual_seed(0)
        model = pretrained.torch_model()
        model.get_input_embeddings().requires_grad_(False)
        _Tuner(model, centres, schedule, first_token=head == "first").run(rows, groups)
        network = torch_network(model.eval(), head)
    return {**encoder.files, **network_files(network, encoder.config, NAMES)}


class _Tuner:
    def __init__(self, model: Any, centres: Floats, schedule: Schedule, *, first_token: bool) -> None:
        self.model, self.first_token = model.eval(), first_token  # dropping tokens is noise enough, and is faster
        self.centres = torch.nn.Parameter(torch.tensor(centres))
        self.weights = [weight for weight in model.parameters() if weight.requires_grad]
        self.schedule = schedule
        self.rates = schedule.strength * _LEARNING_RATE, _CENTRE_LEARNING_RATE
        self.optimizer = torch.optim.AdamW([{"params": self.weights}, {"params": [self.centres]}], fused=True)
        self.rng = np.random.default_rng(0)

    def run(self, rows: list[list[int]], groups: Ints) -> None:
        lengths = np.array([len(row) for row in rows])
        work_a_step = BATCH * lengths.mean() * sum(weight.numel() for weight in self.weights)
        steps = max(1, min(self.schedule.steps, int(_MOST_WORK / work_a_step)))
        log.info("tuning the encoder for %d steps", steps)
        started = time.monotonic()
        with progress("tuning", steps, "steps") as advance:
            for step, batch in enumerate(_batches(groups, lengths, self.rng)):
                done = max(step / steps, (time.monotonic() - started) / _MOST_SECONDS * (step > _WARM_UP * steps))
                if done >= 1:
                    return
                self._set_rates(min((step + 1) / (_WARM_UP * steps), (1 - done) / (1 - _WARM_UP), 1))
                self._step([rows[at] for at in batch], groups[batch])
                advance(1)

    def _set_rates(self, share: float) -> None:
        for group, rate in zip(self.optimizer.param_groups, self.rates, strict=True):
            group["lr"] = share * rate

    def _step(self, rows: list[list[int]], groups: Ints) -> None:
        vectors = self._encode([self._thinned(row) for row in rows])
        rivals = self.rng.permutation(len(self.centres))[:_MOST_CENTRES]
        compared = np.union1d(rivals, groups[groups != NO_GROUP])
        cosines = vectors @ functional.normalize(self.centres[compared]).T
        logits = _SCALE * functional.pad(cosines, (0, 1), value=_NO_GROUP_COSINE)
        targets = np.where(groups == NO_GROUP, len(compared), compared.searchsorted(groups))
        functional.cross_entropy(logits, torch.from_numpy(targets)).backward()  # type: ignore[no-untyped-call]
        self.optimizer.step()
        self.optimizer.zero_grad()

    def _thinned(self, row: list[int]) -> list[int]:
        is_kept = self.rng.random(len(row)) >= _TOKEN_DROPOUT
        is_kept[[0, -1]] = True
        return [token for token, kept in zip(row, is_kept, strict=True) if kept] if is_kept.sum() > 2 else row

    def _encode(self, rows: list[list[int]]) -> Tensor:
        longest = max(map(len, rows))
        mask = torch.arange(longest) < torch.tensor([len(row) for row in rows])[:, None]
        ids = torch.full(mask.shape, self.model.config.pad_token_id or 0)
        ids[mask] = torch.tensor([token for row in rows for token in row])
        with torch.autocast("cpu", torch.bfloat16, enabled=has_native_bf16()):
            states = self.model(input_ids=ids, attention_mask=mask)[0].float()
        pooled = states[:, 0] if self.first_token else (states * mask[..., None]).sum(1)
        return functional.normalize(pooled[:, : self.centres.shape[1]])


def _batches(groups: Ints, lengths: Ints, rng: Generator) -> Iterator[Ints]:
    """Without end. A large group comes more often than a small one, but only by the root of their sizes."""
    in_a_group = groups != NO_GROUP
    weights = in_a_group / np.sqrt(np.bincount(groups + 1)[groups + 1])
    weights /= weights.sum()
    weights[~in_a_group] = min(_NO_GROUP_SHARE / max(1, int(np.sum(~in_a_group))), weights.max())
    weights /= weights.sum()
    while True:
        epoch = rng.permutation(np.arange(len(groups)).repeat(_rounded(weights * max(len(groups), 1024), rng)))
        for start in range(0, len(epoch) - BATCH + 1, _SORTED_BATCHES * BATCH):
            drawn = epoch[start : start + _SORTED_BATCHES * BATCH]
            drawn = drawn[(lengths[drawn] * rng.uniform(0.8, 1.2, len(drawn))).argsort()]
            batches = np.array_split(drawn, max(1, len(drawn) // BATCH))
            yield from (batches[at] for at in rng.permutation(len(batches)))


def _rounded(counts: Floats, rng: Generator) -> Ints:
    """Up or down at random, so that the mean is kept."""
    rounded: Ints = (counts + rng.random(len(counts))).astype(int)
    return rounded

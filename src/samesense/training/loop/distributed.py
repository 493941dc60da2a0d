"""One run shared by the processes that `torchrun` or `accelerate launch` started. Alone, each method does nothing."""

import atexit
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from importlib import import_module
from typing import Any, TypeVar

import torch
from torch import Tensor, distributed

from samesense.arrays import Ints
from samesense.errors import InputError
from samesense.runtime.threads import usable_threads

Found = TypeVar("Found")
_LONGEST_WAIT = timedelta(hours=6)  # the others wait while the first process prepares, judges or saves


@dataclass(frozen=True)
class Processes:
    rank: int = 0
    count: int = 1
    local_rank: int = 0
    local_count: int = 1

    def own_threads(self) -> int:
        return max(1, usable_threads(None) // self.local_count)

    def share(self, rows: Ints) -> Ints:
        """This process's part of a batch. Together they take the very steps that one process would."""
        return rows[self.rank :: self.count]

    def add_up(self, loss: float, weights: Sequence[Tensor]) -> float:
        """Sums the weights' gradients over the processes, in place, and returns the summed loss."""
        if self.count == 1:
            return loss
        gradients = [torch.zeros_like(weight) if weight.grad is None else weight.grad for weight in weights]
        flat = torch.cat([*(gradient.flatten() for gradient in gradients), gradients[0].new_tensor([loss])])
        distributed.all_reduce(flat)
        for weight, summed in zip(weights, flat[:-1].split([weight.numel() for weight in weights]), strict=True):  # type: ignore[no-untyped-call]
            weight.grad = summed.view_as(weight)
        return float(flat[-1])

    def first(self, work: Callable[[], Found]) -> Found:
        """The first process does the work, and all get its result or its complaint. So they need no shared disk."""
        if self.count == 1:
            return work()
        sent: list[Any] = [None, None]
        if not self.rank:
            try:
                sent[0] = work()
            except InputError as error:
                sent[1] = error
        distributed.broadcast_object_list(sent, device=torch.device("cpu"))
        if sent[1]:
            raise sent[1]
        found: Found = sent[0]
        return found


def _variable(names: Sequence[str], default: int) -> int:
    return int(next((os.environ[name] for name in names if name in os.environ), default))


def launched() -> Processes:
    """The launcher's processes, if there is a launcher. On CPUs, Accelerate starts them through MPI."""
    count = _variable(["WORLD_SIZE", "OMPI_COMM_WORLD_SIZE", "PMI_SIZE"], 1)
    if count == 1 or "MASTER_ADDR" not in os.environ:
        return Processes()
    rank = _variable(["RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK"], 0)
    if not distributed.is_initialized():  # it then stays up: a script may train again, and a port binds only once
        # Imported later, as an optimizer would, this module keeps the group alive in its default arguments. The group's
        # threads then outlive the interpreter, and now and then abort a finished run.
        import_module("torch.distributed.nn")
        backend = "cpu:gloo,cuda:nccl" if torch.cuda.is_available() and distributed.is_nccl_available() else "gloo"
        distributed.init_process_group(backend, timeout=_LONGEST_WAIT, world_size=count, rank=rank)
        atexit.register(distributed.destroy_process_group)
    local_rank = _variable(["LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID"], 0)
    return Processes(
        rank, count, local_rank, _variable(["LOCAL_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS"], 1)
    )

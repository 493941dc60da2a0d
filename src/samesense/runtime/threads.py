"""How many cores to use, and batches shared among them until done or no longer wanted."""

import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextvars import ContextVar
from functools import cache
from math import ceil
from pathlib import Path
from threading import Event
from typing import TypeVar

import numpy as np

from samesense.arrays import Floats, Ints
from samesense.errors import InputError

Batch = TypeVar("Batch")
CGROUP = Path("/sys/fs/cgroup")
cancellation: ContextVar[Event | None] = ContextVar("cancellation", default=None)
"""Once this event is set, `run_batches` raises CancelledError instead of starting another batch."""


def usable_threads(asked: int | None) -> int:
    """By default, the cores that this process may use, within a container's quota."""
    if asked is not None:
        if asked < 1:
            raise InputError(f"--threads is {asked}; give 1 or more")
        return asked
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _quota() or cores)


def _quota() -> int | None:
    """In cores, from version 2 of cgroups or from version 1. They write "max" and -1 for no quota."""
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        try:
            quota, period = map(int, " ".join((CGROUP / name).read_text("ascii") for name in names).split())
        except (OSError, ValueError):
            continue
        if quota > 0:
            return ceil(quota / period)
    return None


def run_batches(run: Callable[[Ints], Floats], batches: Sequence[Ints], threads: int) -> Floats:
    """`run`'s rows in the order of their numbers. Together the batches hold each number from 0 once."""
    return np.concatenate(map_batches(run, batches, threads))[np.concatenate(batches).argsort()]


def map_batches(run: Callable[[Batch], Floats], batches: Sequence[Batch], threads: int) -> list[Floats]:
    """The calling thread works too, so a small job never waits for a helper to wake."""
    cancelled, waiting, results = cancellation.get(), deque(enumerate(batches)), {}

    def work() -> None:
        try:
            while taken := _next(waiting):
                if cancelled and cancelled.is_set():
                    raise CancelledError
                number, batch = taken
                results[number] = run(batch)
        finally:
            waiting.clear()  # after a failure, the other threads stop too

    helpers = [_helper_pool(os.getpid()).submit(work) for _ in range(min(threads, len(batches)) - 1)]
    try:
        work()
    finally:
        started = [helper for helper in helpers if not helper.cancel()]
        failures = [helper.exception() for helper in started]
    for failure in filter(None, failures):
        raise failure
    return [results[number] for number in range(len(batches))]


def _next(waiting: deque[tuple[int, Batch]]) -> tuple[int, Batch] | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None


@cache
def _helper_pool(process: int) -> ThreadPoolExecutor:
    """Threads that are kept, since starting one takes as long as a short text does. A fork needs its own."""
    return ThreadPoolExecutor(os.cpu_count())

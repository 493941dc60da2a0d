"""Threads that score, so that the event loop never does, behind a queue of bounded length."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from starlette.exceptions import HTTPException

from samesense.server.schemas import MOST_WAITING

T = TypeVar("T")


class Workers:
    def __init__(self, threads: int) -> None:
        self.pool = ThreadPoolExecutor(threads)
        self.waiting = 0

    async def run(self, job: Callable[[], T]) -> T:
        if self.waiting >= MOST_WAITING:
            raise HTTPException(503, f"{MOST_WAITING} requests are already waiting; try again", {"Retry-After": "1"})
        self.waiting += 1
        try:
            return await asyncio.wrap_future(self.pool.submit(job))
        finally:
            self.waiting -= 1

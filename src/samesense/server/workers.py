"""Threads that score, so that the event loop never does, behind a queue of bounded length."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from typing import TypeVar

from starlette.exceptions import HTTPException
from starlette.requests import Request

from samesense.errors import is_out_of_memory
from samesense.runtime.threads import cancellation
from samesense.server.schemas import LONGEST_SECONDS, MOST_WAITING

T = TypeVar("T")
_LOOK_SECONDS = 0.1
_CLIENT_LEFT = 499  # nginx's code; only the metrics see it


class Workers:
    def __init__(self, threads: int) -> None:
        self.pool = ThreadPoolExecutor(threads)
        self.waiting = 0

    async def run(self, request: Request, job: Callable[[], T]) -> T:
        """The job ends at its next batch once the client leaves, time runs out or the server stops."""
        if self.waiting >= MOST_WAITING:
            raise HTTPException(503, f"{MOST_WAITING} requests are already waiting; try again", {"Retry-After": "1"})
        unwanted = Event()
        deadline = time.monotonic() + LONGEST_SECONDS
        result = asyncio.wrap_future(self.pool.submit(_cancellable, job, unwanted))
        self.waiting += 1
        try:
            while not (await asyncio.wait([result], timeout=_LOOK_SECONDS))[0]:
                if await request.is_disconnected():
                    raise HTTPException(_CLIENT_LEFT, "the client has left")
                if time.monotonic() > deadline:
                    raise HTTPException(
                        504, f"a request may take {LONGEST_SECONDS} seconds; send fewer texts at a time"
                    )
            return result.result()
        except asyncio.CancelledError:
            raise HTTPException(503, "the server is stopping; try again", {"Retry-After": "1"}) from None
        finally:
            unwanted.set()
            result.cancel()
            self.waiting -= 1


def _cancellable(job: Callable[[], T], unwanted: Event) -> T:
    cancellation.set(unwanted)
    try:
        return job()
    except Exception as error:
        if is_out_of_memory(error):
            raise HTTPException(503, "the server ran out of memory; send fewer texts at a time") from None
        raise

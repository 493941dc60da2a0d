"""A cache for the short strings that texts are made of."""

from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")


class Remembered(dict[str, Result]):
    """What a function gave for short strings. It forgets everything when it is full."""

    _LONGEST, _MOST = 32, 1 << 17

    def __init__(self, work: Callable[[str], Result]) -> None:
        self._work = work

    def __missing__(self, key: str) -> Result:
        result = self._work(key)
        if len(key) <= self._LONGEST:
            if len(self) >= self._MOST:
                self.clear()
            self[key] = result
        return result

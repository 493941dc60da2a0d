"""Notes and warnings, which all go through the `samesense` logger, shown on stderr for the length of a job."""

import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def for_terminal(text: str) -> str:
    """Control characters spelled out, so that a user's text cannot steer the terminal."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


class _Stderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        print(prefix + for_terminal(record.getMessage()), file=sys.stderr, flush=True)


@contextmanager
def show_notes(level: int = logging.INFO, *, always: bool = False) -> Iterator[None]:
    """Unless `always`, messages go only where the program, or an outer call, has already sent them."""
    logger = logging.getLogger("samesense")
    before, handler = logger.level, _Stderr()
    if always or not logger.hasHandlers():
        logger.addHandler(handler)
    logger.setLevel(level)
    try:
        yield
    finally:
        logger.setLevel(before)
        logger.removeHandler(handler)

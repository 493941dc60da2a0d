"""What a job shows on stderr: notes and warnings, which all go through the `samesense` logger, and its progress."""

import logging
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def for_terminal(text: str) -> str:
    """Control characters spelled out, so that a user's text cannot steer the terminal."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


class _Stderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(for_terminal(_note(record)), file=sys.stderr, flush=True)


class _Collector(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.notes: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.notes.append(_note(record))


def _note(record: logging.LogRecord) -> str:
    return ("warning: " if record.levelno >= logging.WARNING else "") + record.getMessage()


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


def job_notes(*, quiet: bool) -> AbstractContextManager[None]:
    return show_notes(logging.WARNING if quiet else logging.INFO)


@contextmanager
def collected_notes() -> Iterator[list[str]]:
    """The messages that are shown meanwhile, for a report to repeat."""
    logger, handler = logging.getLogger("samesense"), _Collector()
    logger.addHandler(handler)
    try:
        yield handler.notes
    finally:
        logger.removeHandler(handler)


@contextmanager
def progress(title: str, total: int, unit: str) -> Iterator[Callable[[int], object]]:
    """Gives a function to call with each amount done. A terminal gets a bar with the speed and the time left."""
    if not (sys.stderr.isatty() and logging.getLogger("samesense").isEnabledFor(logging.INFO)):
        yield lambda done: None
        return
    from tqdm import tqdm

    with tqdm(desc=title, total=total, unit=f" {unit}", unit_scale=True, leave=False, mininterval=0.5) as bar:
        yield bar.update

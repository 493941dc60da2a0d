"""What training shows on stderr."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, ProgressColumn, Task, TaskProgressColumn, TimeRemainingColumn
from rich.text import Text

log = logging.getLogger(__name__)


class _Speed(ProgressColumn):
    def render(self, task: Task) -> Text:
        return Text(f"{task.speed or 0:,.0f} pairs/s")


@contextmanager
def epoch_bar(title: str, pairs: int) -> Iterator[Callable[[int], None]]:
    """A bar with speed and time left, drawn on a terminal only."""
    columns = "{task.description}", BarColumn(), TaskProgressColumn(), _Speed(), TimeRemainingColumn()
    hidden = not (sys.stderr.isatty() and log.isEnabledFor(logging.INFO))
    with Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=2, disable=hidden) as bar:
        task = bar.add_task(title, total=pairs)
        yield lambda done: bar.advance(task, done)

"""Rows as a format gives them, before the header is found."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count


@dataclass(frozen=True)
class Raw:
    rows: Iterator[Sequence[object]]
    header: Sequence[str] | None = None
    """Given where the format names its columns itself."""
    is_sheet: bool = False
    """Whether titles and a header may stand among the first rows."""
    is_text: bool = False
    """Whether every cell is a string because the format has no other type."""
    has_tabs: bool = False
    """Whether tabs part the cells, which texts hardly ever hold."""
    numbers: Iterable[int] | None = None
    """Each row's line, where the rows do not simply count from 1."""

    def numbered(self) -> Iterator[tuple[int, Sequence[object]]]:
        return zip(self.numbers or count(1), self.rows, strict=False)

"""Lines of text to rows of cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

_SEPARATORS = "\t;|,"  # the comma last: it is the one that texts hold most often


def find_separator(sample: Sequence[str]) -> tuple[str, int] | None:
    """The separator that splits the most lines alike, and the width that it gives; None for a plain list."""
    best, best_share = None, 0.0
    tabs = Counter(line.count("\t") for line in sample).most_common(1)[0][0]
    # Tabs are tried a second time, with the width that the lines have when quotes mean nothing.
    for separator, expected in [*((separator, 0) for separator in _SEPARATORS), ("\t", tabs + 1)]:
        widths = Counter(len(row) for row in split_rows(sample, separator, expected) if any(map(str.strip, row)))
        split = [(count, width) for width, count in widths.items() if width > 1]
        if split:
            count, width = max(split)
            # Tabs are hardly ever part of a text, so a few ragged rows do not hand the file to the comma.
            share = count / widths.total() * (1.5 if separator == "\t" else 1)
            if share > best_share and count >= widths[1] / 2:
                best, best_share = (separator, width), share
    return best


def split_rows(lines: Iterable[str], separator: str, width: int = 0) -> Iterator[list[str]]:
    """Strict CSV wherever it parses. A line whose quotes do not is split as it stands, at no cost to other lines."""
    fresh = iter(lines)
    again: list[str] = []  # lines to read a second time, the next one last
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while (line := again.pop() if again else next(fresh, None)) is not None:
            taken.append(line)
            yield line

    while True:
        try:
            for row in csv.reader(feed(), delimiter=separator, strict=True, skipinitialspace=separator != "\t"):
                if separator == "\t" and _swallowed_a_tab(taken, row, width):
                    break
                taken.clear()
                yield row
            else:
                return
        except csv.Error:
            pass
        line = taken[0].rstrip("\r\n")
        again += islice(reversed(taken), len(taken) - 1)
        taken.clear()
        yield plain if len(plain := line.split(separator)) == width else _split_bare(line, separator)


def _swallowed_a_tab(lines: list[str], row: list[str], width: int) -> bool:
    """Two bare quotes, in different cells or on different lines of a tab file, can pass for one quoted cell."""
    return (len(lines) > 1 or len(row) < width) and all(line.count("\t") == width - 1 for line in lines[:2])


def _split_bare(line: str, separator: str) -> list[str]:
    mark = re.escape(separator)
    cells = re.finditer(rf'(?: *"((?:[^"]|"")*+)" *|([^{mark}]*)){mark}', line + separator)
    return [cell[2] if cell[1] is None else cell[1].replace('""', '"') for cell in cells]

"""Results on stdout."""

import json
import re
from collections.abc import Mapping, Sequence
from unicodedata import east_asian_width

from samesense.log import for_terminal

_WIDEST_COLUMN = 28


def print_table(rows: Sequence[Sequence[object]]) -> None:
    """One line a row, with every column but the last padded."""
    cells = [[for_terminal(re.sub(r"[\r\n\t]+", " ", str(cell))) for cell in row] for row in rows]
    widths = [min(_WIDEST_COLUMN, max(map(_width, column))) for column in zip(*cells, strict=True)]
    for row in cells:
        print(
            "  ".join(
                [*(cell + " " * (width - _width(cell)) for cell, width in zip(row[:-1], widths, strict=False)), row[-1]]
            ).rstrip(" ")
        )


def _width(text: str) -> int:
    """In a terminal, where a Chinese character takes two columns."""
    return len(text) if text.isascii() else sum(1 + (east_asian_width(letter) in "WF") for letter in text)


def print_text(text: str) -> None:
    print(for_terminal(text.replace("\r\n", "\n")))


def print_metrics(metrics: Mapping[str, float | None]) -> None:
    from samesense.matching.metrics import shown

    print_table([(name, shown(value)) for name, value in metrics.items()])


def print_json(value: object) -> None:
    # JSON escapes the low control characters itself; these others can steer a terminal too.
    unsafe = r"[\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
    print(re.sub(unsafe, lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False)))

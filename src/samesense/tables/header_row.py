"""Which of a sheet's first rows is its header, if any is."""

from collections import Counter
from collections.abc import Sequence

from samesense.tables.cells import as_number, as_yes_no
from samesense.tables.headers import header_key, is_known, names_text, without_note


def names_columns(cells: Sequence[str], asked: set[str]) -> bool:
    names = [cell for cell in cells if cell.strip()]
    if len(cells) == 1:  # the first line of a list is a text unless it plainly is not
        return header_key(cells[0]) in asked or names_text(cells[0])
    known = sum(header_key(name) in asked or is_known(name) for name in names)
    if asked & set(map(header_key, names)):
        return True
    # One known word beside a sentence or a number is a row of data that happens to say "question" or "match".
    is_data = any(
        as_number(name) is not None or len(name) > 30 or name.rstrip()[-1] in "?？。!！"
        for name in map(without_note, names)
    )
    return known >= 2 if is_data else known >= 1


def find_header(rows: list[list[str]], asked: set[str]) -> int:
    """The header's index among the first rows, or -1. Rows above a header are titles, and fill fewer cells."""
    if rows and len(names := [cell for cell in rows[0] if cell]) > 1 and names == list(map(str, range(len(names)))):
        return 0  # a DataFrame saved without column names
    counts = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual = Counter(counts).most_common(1)[0][0] if rows else 0
    for at, row in enumerate(rows[:10]):
        below = rows[at + 1 :]
        if counts[at] >= min(usual, 2):
            # A header's names do not come back as values, as the label of a first row of data would.
            repeats = sum(cell in other[n : n + 1] for other in below for n, cell in enumerate(row) if cell.strip())
            fits = counts[at] >= usual or counts[at] > max(counts[at + 1 : at + 2], default=0) / 2
            next_is_better = bool(below) and counts[at + 1] > counts[at] and names_columns(below[0], asked)
            if names_columns(row, asked) and fits and not next_is_better:
                if not repeats or sum(map(is_known, row)) >= 2:
                    return at
            elif counts[at] >= usual and _heads_values(row, below):
                return at
        if counts[at] >= usual and not (below and counts[at + 1] > counts[at]):
            break
    return -1


def _heads_values(row: list[str], below: list[list[str]]) -> bool:
    """Whether a row with no known name is a header all the same: it has a word atop a column of labels."""

    def is_value(cell: str) -> bool:
        return as_number(cell) is not None or as_yes_no(cell) is not None

    if len(row) < 2 or any(as_number(cell) is not None for cell in row):
        return False
    for at, name in enumerate(row):
        values = Counter(other[at] for other in below if at < len(other) and other[at].strip())
        if name.strip() and not is_value(name) and values and name not in values:
            if sum(count for value, count in values.items() if is_value(value)) >= 0.9 * values.total():
                return True
            if values.total() >= 10 * len(values) > 10 and max(map(len, row)) <= 20:
                return True
    return False

"""A ranking that has all of a query's candidates on one row, to labelled pairs."""

from array import array
from collections.abc import Iterator

from samesense.errors import InputError
from samesense.tables.columns import Roles
from samesense.tables.table import Table

PAIR_ROLES = {"left": 0, "right": 1, "label": 2}


def as_labelled_pairs(table: Table, roles: Roles) -> Table | None:
    """Where candidates stand in lists or in several columns of negatives; None for any other table."""
    if "right" not in roles:
        return None
    negatives = [at for role, at in roles.items() if role.startswith("negative")]
    lists = {at: table.lists(at) for at in (roles["right"], *negatives)}
    if len(negatives) < 2 and not any(cells is not None for cells in lists.values()):
        return None
    candidates = {at: cells or [[text] for text in table.strings(at)] for at, cells in lists.items()}
    labels = table.lists(roles["label"]) if "label" in roles and not negatives else None

    def labelled(row: int) -> Iterator[tuple[str, object]]:
        first = candidates[roles["right"]][row]
        if "label" in roles and not negatives and (labels is None or len(labels[row]) != len(first)):
            raise InputError(f"{table.name}, {table.rows_named([row])}: a list of candidates needs a label for each")
        yield from zip(first, labels[row] if labels else [1] * len(first), strict=True)
        yield from ((text, 0) for at in negatives for text in candidates[at][row])

    queries = table.strings(roles["left"])
    pairs = Table(table.name, None, [[], [], []], is_text=True, numbers=array("q"))
    for row in sorted(set(range(len(table))) - table.shifted):
        for text, label in labelled(row):
            if text.strip():
                for column, cell in zip(pairs.columns, (queries[row], text, label), strict=True):
                    column.append(cell)
                pairs.numbers.append(table.numbers[row])
    return pairs

"""A table to examples for training or evaluating: one of four shapes, with every skipped row reported."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from samesense.arrays import Floats, Ints
from samesense.data.labels import LabelColumn, Labels
from samesense.data.lists import PAIR_ROLES, as_labelled_pairs
from samesense.data.pairs import Grouped, Pairs
from samesense.errors import InputError, counted, listing
from samesense.tables.cells import label_key
from samesense.tables.columns import Roles, example_roles, layout
from samesense.tables.formats import Source
from samesense.tables.table import ReadOptions, Table, read_table
from samesense.tasks import PARAPHRASE, RANK, Task

Shape = Literal["labelled pairs", "matching pairs", "triples", "grouped texts"]
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Examples:
    name: str
    shape: Shape
    labels: Labels
    columns: dict[str, str]
    """Header names by role; empty without a header."""
    layout: str
    """Which column was read as what, in words."""
    numbers: Ints
    """The row number of each row that is used."""
    texts: list[str]
    """Whole text columns, one after another."""
    targets: Floats
    """A label's target or a group's number for each row."""

    def rows_named(self, places: Ints) -> str:
        """Where pairs stand in the file, given their places among those of `index`."""
        numbers = np.unique(self.numbers[places % len(self.numbers)])
        return f"{'row' if len(numbers) == 1 else 'rows'} {listing(numbers)}"

    def spellings(self, ids: Ints) -> list[str]:
        """Each distinct text as the file first wrote it, given the numbers that `index` takes."""
        return [self.texts[at] for at in np.unique(ids, return_index=True)[1]]

    def index(self, ids: Ints) -> Pairs | Grouped:
        """The examples as numbers, given a number for each of `texts` that is the same for equal texts."""
        columns = ids.reshape(-1, len(self.numbers))
        if self.shape == "grouped texts":
            return Grouped(columns[0], self.targets.astype(np.intp))
        if self.shape == "triples":
            return Pairs(np.tile(columns[0], 2), columns[1:].ravel(), np.repeat([1.0, 0.0], len(self.numbers)))
        pairs = Pairs(columns[0], columns[1], self.targets)
        return pairs.as_groups() if self.shape == "matching pairs" and self.labels.kind.is_equivalence else pairs


def read_examples(
    source: Source,
    options: ReadOptions,
    *,
    task: Task | None = None,
    labels: Labels | None = None,
    remembered: Mapping[str, str] | None = None,
    keep_blank_texts: bool = False,
) -> Examples:
    """Without `labels`, the file decides them; with them, it has to fit."""
    table = read_table(source, options)
    task = labels.kind if labels else task
    roles = example_roles(table, options, task, remembered or {})
    described = layout(table, roles.items())
    columns = {role: table.header[at] for role, at in roles.items() if table.header and table.header[at]}
    unfolded = as_labelled_pairs(table, roles)
    if unfolded is not None:
        table, roles, task = unfolded, PAIR_ROLES, task or RANK
    text_roles = [role for role in ("text", "left", "right", "negative") if role in roles]
    if "label" in roles:
        text_roles = text_roles[:2]
    texts = [table.texts(roles[role], truncate=options.get("truncate", False)) for role in text_roles]
    rows = _usable_rows(table, roles, [] if keep_blank_texts and "label" in roles else texts)
    shape: Shape
    if "label" in roles:
        shape, column = "labelled pairs", LabelColumn(table, roles["label"], rows)
        positive = options.get("positive")
        labels = labels or column.infer(task, positive)
        targets = column.targets(column.with_positive(labels, positive))
    else:
        shape = "grouped texts" if "group" in roles else "triples" if "negative" in roles else "matching pairs"
        labels = labels or Labels((task or (PARAPHRASE if "group" in roles else RANK)).name)
        if not labels.kind.is_equivalence and (not labels.kind.ranks or "group" in roles):
            way_out = "give it two text columns and a label" if "group" in roles else "name the labels with --label"
            raise InputError(f"{table.name}: holds {shape}, which do not serve the task {labels.task}; {way_out}")
        targets = _group_numbers(table, roles["group"], rows) if "group" in roles else np.ones(len(rows))
    return Examples(
        name=table.name,
        shape=shape,
        labels=labels,
        columns=columns,
        layout=described,
        numbers=np.array(table.numbers)[rows],
        texts=[column[row] for column in texts for row in rows],
        targets=targets,
    )


def _usable_rows(table: Table, roles: Roles, texts: list[list[str]]) -> Sequence[int]:
    cells = {"text": texts} | {role: [table.strings(roles[role])] for role in roles.keys() & {"label", "group"}}
    skipped = {
        f"a blank {kind}": {row for column in columns for row, cell in enumerate(column) if not cell.strip()}
        - table.shifted
        for kind, columns in cells.items()
    }
    if "label" in roles:
        labels = list(map(str.strip, cells["label"][0]))
        if "+" not in labels:  # as in the NLI sets, where it means that the annotators did not agree
            skipped['the label "-"'] = {row for row, label in enumerate(labels) if label == "-"}
    for reason, rows in skipped.items():
        if rows:
            log.warning(
                "%s: skipped %s with %s: %s",
                table.name,
                counted(len(rows), "row"),
                reason,
                table.rows_named(sorted(rows)),
            )
    unusable = table.shifted.union(*skipped.values())
    if len(unusable) == len(table):
        raise InputError(
            f"{table.name}: no row is complete; check the columns, or name them with --left, --right and --label"
        )
    return [row for row in range(len(table)) if row not in unusable] if unusable else range(len(table))


def _group_numbers(table: Table, column: int, rows: Sequence[int]) -> Floats:
    names = table.strings(column)
    keys = {name: label_key(name) for name in set(names)}
    numbers: dict[str, int] = {}
    groups = np.array([numbers.setdefault(keys[names[row]], len(numbers)) for row in rows], np.float64)
    if len(numbers) in (1, len(rows)):
        problem = "has only one group" if len(numbers) == 1 else "gives every text a group of its own"
        raise InputError(
            f"{table.name}: {table.title(column)} {problem}; name the groups with --group, "
            "or the columns of pairs with --left and --right"
        )
    return groups

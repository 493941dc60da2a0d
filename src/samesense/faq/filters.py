"""Picking entries by the sheet's other columns."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from samesense.arrays import Bools
from samesense.errors import InputError, listing, quote
from samesense.faq.entry import Entry
from samesense.tables.cells import as_text, label_key

Filter = Mapping[str, object]
"""For each column, a value or a list of values of which an entry must have one. "" stands for a blank cell."""


class FieldIndex:
    def __init__(self, entries: Sequence[Entry]) -> None:
        self._entries = entries
        self._columns = {label_key(column): column for entry in entries for column in entry.values}
        self._by_value: dict[str, dict[str, list[int]]] = {}

    def __contains__(self, name: str) -> bool:
        return label_key(name) in self._columns

    def column(self, name: str) -> str:
        """As the sheet spells it."""
        if name not in self:
            known = listing(map(quote, self._columns.values())) or "none"
            raise InputError(f"the FAQ has no column {quote(name)}; its other columns are {known}")
        return self._columns[label_key(name)]

    def values(self, name: str) -> Iterable[str]:
        """A column's, in the form in which they are compared."""
        return self._entries_by_value(name).keys()

    def allowed(self, wanted: Filter) -> Bools:
        """Case and width do not matter."""
        allowed = np.ones(len(self._entries), bool)
        for column, values in wanted.items():
            by_value = self._entries_by_value(column)
            options = values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
            fits = np.zeros(len(allowed), bool)
            fits[[at for value in options for at in by_value.get(label_key(as_text(value)), ())]] = True
            allowed &= fits
        return allowed

    def _entries_by_value(self, name: str) -> dict[str, list[int]]:
        column = self.column(name)
        if column not in self._by_value:
            by_value = defaultdict(list)
            for at, entry in enumerate(self._entries):
                for value in entry.values.get(column) or [""]:
                    by_value[label_key(value)].append(at)
            self._by_value[column] = dict(by_value)
        return self._by_value[column]

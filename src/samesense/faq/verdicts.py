"""The sheet that a review fills in. No verdict in it is replaced before the FAQ has learned it."""

import logging
from pathlib import Path

from samesense.errors import InputError
from samesense.faq.feedback import NEW_ANSWER, VERDICT, read_feedback, unguarded
from samesense.faq.model import Faq
from samesense.faq.review import HEADER, ToReview
from samesense.log import show_notes
from samesense.replacing import blamed_on
from samesense.tables.table import read_table
from samesense.tables.writing import write_rows

_OWNER_ONLY = 0o600  # the sheet holds the log's questions


class VerdictSheet:
    def __init__(self, path: Path, faq: Faq) -> None:
        """It starts with the file's rows if some verdict there has not been learned, and otherwise empty."""
        self.path = path
        self.rows: list[dict[str, str]] = []
        if not path.is_file() or not path.stat().st_size:
            return
        with show_notes(logging.ERROR):
            table = read_table(path, {})
            if not set(HEADER) <= set(table.header or ()):
                raise InputError(f"{path}: is not a sheet of `faq review`, and would be replaced; name another file")
            given = read_feedback(path, {}, faq.entries).checked
        learned = {(row.question, row.id) for row in faq.checked}
        if any((row.question, row.id) not in learned for row in given):
            columns = ([unguarded(cell, table) for cell in table.strings(at)] for at in range(len(table.columns)))
            self.rows = [dict(zip(table.header or (), row, strict=True)) for row in zip(*columns, strict=True)]

    @property
    def is_finished(self) -> bool:
        return all(row[VERDICT] or row[NEW_ANSWER] for row in self.rows)

    def add(self, picked: list[ToReview]) -> None:
        self.rows += [dict(zip(HEADER, map(str, question.cells()), strict=True)) for question in picked]
        self._save(self.rows)

    def decide(self, at: int, verdict: str, new_answer: str) -> None:
        rows = self.rows.copy()
        rows[at] = rows[at] | {VERDICT: verdict, NEW_ANSWER: new_answer}
        self._save(rows)
        self.rows = rows

    def _save(self, rows: list[dict[str, str]]) -> None:
        header = list(rows[0]) if rows else HEADER
        cells = [[int(row[name]) if name == "similar" else row.get(name, "") for name in header] for row in rows]
        with blamed_on(self.path):
            self.path.touch(_OWNER_ONLY)
        write_rows([header, *cells], self.path)

"""An FAQ sheet, as support teams keep it, to entries."""

import logging
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace

from samesense.errors import InputError, counted, quote
from samesense.faq.columns import (
    NamedColumns,
    SheetColumns,
    question_columns,
    recognised_columns,
    sheet_columns,
    with_remembered,
)
from samesense.faq.entry import Entry, is_stock_answer
from samesense.faq.phrasings import split_alternatives, split_questions
from samesense.tables.cells import as_id, with_address
from samesense.tables.columns import layout
from samesense.tables.formats import Source
from samesense.tables.headers import header_key
from samesense.tables.inputs import plain_texts
from samesense.tables.table import ReadOptions, Table, read_table

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sheet:
    name: str
    entries: list[Entry]
    has_answers: bool
    """Otherwise an entry's answer is its intent."""
    names_ids: bool
    """Whether the ids are the sheet's own. Otherwise an entry's id is its first question."""
    columns: NamedColumns

    def continuing(self, old: Sequence[Entry]) -> list[Entry]:
        """The entries, where one without an id of its own takes that of the old one with its answer or a question."""
        if self.names_ids:
            return self.entries
        by_answer = {entry.answer: entry.id for entry in old if not is_stock_answer(entry.answer)}
        # Two products may share a question.
        by_question_and_fields = {(text, str(entry.values)): entry.id for entry in old for text in entry.phrasings}
        by_question = {text: entry.id for entry in old for text in entry.phrasings}
        questions = [(at, entry, text) for at, entry in enumerate(self.entries) for text in entry.phrasings]
        clues = [(at, by_answer.get(entry.answer)) for at, entry in enumerate(self.entries)]
        clues += [(at, by_question_and_fields.get((text, str(entry.values)))) for at, entry, text in questions]
        clues += [(at, by_question.get(text)) for at, _, text in questions]
        ids: dict[int, str] = {}
        taken: set[str] = set()
        for at, old_id in clues:
            if old_id and old_id not in taken and at not in ids:
                ids[at] = old_id
                taken.add(old_id)
        taken |= {entry.id for entry in old}
        return [replace(entry, id=ids.get(at) or fresh_id(entry.id, taken)) for at, entry in enumerate(self.entries)]


@dataclass(frozen=True)
class _Row:
    at: int
    phrasings: list[str]
    answer: str
    group: str
    fields: dict[str, str]


def read_sheet(
    source: Source, options: ReadOptions, remembered: NamedColumns | None = None, old_entries: Sequence[Entry] = ()
) -> Sheet:
    """`remembered` holds the `columns` of the sheet that an FAQ was built from. Options override them.

    Where they are not known, the FAQ's `old_entries` show which they were.
    """
    table = read_table(source, options)
    if remembered is None and options.get("answer") is None:
        remembered = recognised_columns(table, old_entries)
    columns = sheet_columns(table, with_remembered(table, options, remembered or {}))
    used = [*columns.roles.items(), *(("alternatives", at) for at in columns.alternatives)]
    log.info("%s: %s", table.name, layout(table, used, others="not searched, only kept as fields"))
    has_answers, names_ids = "answer" in columns.roles, "group" in columns.roles

    by_entry: dict[str, list[_Row]] = {}
    skipped = []
    for row in _rows(table, columns, options):
        key = row.group if names_ids else _key_without_ids(row, has_answers=has_answers)
        if key and row.phrasings:
            by_entry.setdefault(key, []).append(row)
        else:
            skipped.append(row.at)
    taken: set[str] = set()
    entries = []
    for key, rows in by_entry.items():
        answer = _answer(table, key, rows) if has_answers else key
        if answer:
            entries.append(_entry(key if names_ids else fresh_id(rows[0].phrasings[0], taken), answer, rows))
    if skipped:
        lacking, where = "group" if names_ids else "answer", table.rows_named(skipped)
        log.warning(
            "%s: skipped %s with no question or no %s: %s", table.name, counted(len(skipped), "row"), lacking, where
        )
    if not entries:
        raise InputError(f"{table.name}: holds no complete entry; name its columns with --text and --answer or --group")
    return Sheet(table.name, entries, has_answers, names_ids, columns.named)


def _rows(table: Table, columns: SheetColumns, options: ReadOptions) -> Iterator[_Row]:
    roles, truncate = columns.roles, options.get("truncate", False)

    def phrasings_in(column: int) -> list[list[str]]:
        lists = table.lists(column)
        if lists is not None:
            return [
                plain_texts(texts, f"{table.name}, {table.rows_named([at])}: a text", options)
                for at, texts in enumerate(lists)
            ]
        cells = table.texts(column, truncate=truncate)
        if column in columns.alternatives:
            return list(map(split_alternatives, cells))
        if "answer" not in roles:  # an intent's text is one example
            return [[cell] for cell in cells]
        is_plural = header_key(table.title(column)).endswith("s")
        return [split_questions(cell, column_is_plural=is_plural) for cell in cells]

    questions = [phrasings_in(column) for column in (roles["text"], *columns.alternatives)]
    blank = [""] * len(table)
    answers = _answers(table, roles["answer"]) if "answer" in roles else blank
    groups = list(map(as_id, table.strings(roles["group"]))) if "group" in roles else blank
    fields = {str(table.header and table.header[at]): table.columns[at] for at in columns.fields}
    for at in range(len(table)):
        phrasings = [text.strip() for column in questions for text in column[at] if text.strip()]
        values = {name: with_address(cells[at]) for name, cells in fields.items()}
        yield _Row(at, phrasings, answers[at], groups[at], values)


def _answers(table: Table, column: int) -> list[str]:
    """A list is an answer's paragraphs."""
    lists = table.lists(column) if not table.is_text else None
    return ["\n".join(parts).strip() for parts in lists] if lists else list(map(with_address, table.columns[column]))


def _key_without_ids(row: _Row, *, has_answers: bool) -> str:
    """Rows with one answer are one entry, unless it is an answer that any question might have."""
    first_question = next(iter(row.phrasings), "")
    if not has_answers:
        return first_question
    return f"{row.answer}\n{first_question}" if is_stock_answer(row.answer) else row.answer


def _answer(table: Table, key: str, rows: list[_Row]) -> str:
    first_rows = {row.answer: row.at for row in reversed(rows) if row.answer}
    if len(first_rows) > 1:
        where = table.rows_named(sorted(first_rows.values()))
        raise InputError(
            f"{table.name}, {where}: the entry {quote(key)} has different answers; give it one, or split it"
        )
    if not first_rows:
        log.warning("%s: skipped the entry %s, which has no answer", table.name, quote(key))
    return next(iter(first_rows), "")


def _entry(name: str, answer: str, rows: list[_Row]) -> Entry:
    phrasings = list(dict.fromkeys(text for row in rows for text in row.phrasings))
    values = {
        column: list(filter(None, dict.fromkeys(row.fields[column] for row in rows))) for column in rows[0].fields
    }
    return Entry(name, answer, phrasings, values)


def sheet_rows(entries: Sequence[Entry], named: NamedColumns) -> Iterator[list[str]]:
    """A sheet that gives these entries again, with the headers that an update looks for."""
    usual = {"group": "id", "text": "question", "answer": "answer"}
    header = [
        name if isinstance(name := named.get(role), str) and not name.isdecimal() else usual[role] for role in usual
    ]
    columns = [column for column in dict.fromkeys(c for entry in entries for c in entry.values) if column not in header]
    yield [*header, *columns]
    for entry in entries:
        lists = [entry.phrasings, *(entry.values.get(column) or [""] for column in columns)]
        for at in range(max(map(len, lists))):
            phrasing, *values = (cells[min(at, len(cells) - 1)] for cells in lists)
            yield [entry.id, phrasing, entry.answer, *values]


@dataclass(frozen=True)
class Question:
    row: int
    """As a spreadsheet shows it."""
    text: str
    entry: str
    """What the file calls the right entry; blank where there is none."""


def read_questions(table: Table, options: ReadOptions, names: Container[str]) -> list[Question]:
    """Questions with their right entry, which is one of `names`."""
    roles = question_columns(table, options, names)
    log.info("%s: %s", table.name, layout(table, [("text", roles["text"]), ("entry", roles["group"])]))
    texts = table.texts(roles["text"], truncate=options.get("truncate", False))
    entries = list(map(as_id, table.strings(roles["group"])))
    rows = [row for row in range(len(table)) if row not in table.shifted]
    unknown = [row for row in rows if entries[row] not in names]
    if unknown:
        raise InputError(
            f"{table.name}, {table.rows_named(unknown)}: the FAQ has no entry {quote(entries[unknown[0]])}; "
            "correct it, leave it blank for a question with no answer, or name another column with --group"
        )
    return [Question(table.numbers[row], texts[row], entries[row]) for row in rows]


def fresh_id(name: str, taken: set[str]) -> str:
    """The name, with a number after it if it is taken. It is then added to those."""
    fresh, copy = name, 1
    while fresh in taken:
        copy += 1
        fresh = f"{name} ({copy})"
    taken.add(fresh)
    return fresh

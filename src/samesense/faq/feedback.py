"""The files that `faq learn` and `faq review` read: logs, verdicts and checked questions."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, pairwise
from os import PathLike

from samesense.errors import InputError, counted, quote
from samesense.faq.content import Checked
from samesense.faq.entry import Entry, is_stock_answer
from samesense.faq.sheet import fresh_id, read_questions
from samesense.tables.cells import as_id, as_yes_no
from samesense.tables.columns import Chooser, Column, question_column
from samesense.tables.formats import Source
from samesense.tables.headers import ROLES, header_key
from samesense.tables.inputs import CHUNK_ROWS
from samesense.tables.table import ReadOptions, Table, read_chunks, read_table

VERDICT, PICKED, NEW_ANSWER = "verdict", "picked", "new_answer"
NONE, NEW, RANDOM = "none", "new", "random"
_SUGGESTION = re.compile(r"[#＃]\s*([123])")
_GUARDED = re.compile(r"'(?=\s*[=+\-@＝＋－＠]|[\t\r])")
"""The apostrophe that keeps a text from becoming a formula in a CSV file."""
_OWN_GUESSES = {"nearest", "score"}  # the columns of a server's log, and of `faq ask --input`
_ENTRY_COLUMN = re.compile("entry|faq|answer|intent|expected|答案|条目|意图")
_BARE_IDS = {"id", "编号"}
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Feedback:
    """One file's content: one of the first two is empty."""

    checked: list[Checked] = field(default_factory=list)
    unchecked: Counter[str] = field(default_factory=Counter)
    complaints: set[str] = field(default_factory=set)
    """Questions whose asker said that the reply did not help."""


def entry_names(entries: Iterable[Entry]) -> dict[str, str | None]:
    """What a file may call each entry, to its id: a phrasing, its answer or the id itself. Blank is no entry."""
    entries = list(entries)
    names: dict[str, str | None] = {text: entry.id for entry in entries for text in entry.phrasings}
    names |= {as_id(entry.answer): entry.id for entry in entries}
    return names | {entry.id: entry.id for entry in entries} | {"": None}


def read_feedback(source: Source, options: ReadOptions, entries: list[Entry]) -> Feedback:
    """The file's columns say which of the three kinds it is."""
    names = entry_names(entries)
    chunks = read_chunks(source, options, rows=CHUNK_ROWS, maybe_list=True)
    first = next(chunks)
    if len(first.columns) == 1 and not first.header and isinstance(source, str | PathLike) and source != "-":
        as_table = next(read_chunks(source, options, rows=CHUNK_ROWS))  # commas may part a question from its entry
        if _names_entries(as_table, options, names):
            return _checked(read_table(source, options), options, names)
    if VERDICT in _columns(first):
        return Feedback(list(_verdicts(Table.joined([first, *chunks]), options, names)))
    if _names_entries(first, options, names):
        return _checked(Table.joined([first, *chunks]), options, names)
    return _unchecked(chain([first], chunks), options)


def read_log(source: Source, options: ReadOptions) -> Feedback:
    """Its questions, whatever else it holds."""
    return _unchecked(read_chunks(source, options, rows=CHUNK_ROWS, maybe_list=True), options)


def _columns(table: Table) -> dict[str, int]:
    return {header_key(name): at for at, name in enumerate(table.header or ())}


def _names_entries(table: Table, options: ReadOptions, names: Mapping[str, str | None]) -> bool:
    """The FAQ's own replies in a log are guesses, however well they name its entries."""
    if options.get("group") or options.get("answer"):
        return True
    if len(table.columns) < 2 or _columns(table).keys() >= _OWN_GUESSES:
        return False
    columns = Chooser(table, {}, {}).free(ids=True)
    return any(_holds_entries(column, names, text_is_given=bool(options.get("text"))) for column in columns)


def _holds_entries(column: Column, names: Mapping[str, str | None], *, text_is_given: bool) -> bool:
    """Ratings and ticket numbers fit an FAQ's numeric ids by chance, so numbers count only under a fitting name."""
    table, key = column.table, header_key(column.name)
    known = sum(count for value, count in column.values.items() if as_id(value) in names)
    if 2 * known <= column.values.total() or key in ROLES["text"]:
        return False
    if not all(as_id(value).isdecimal() for value in column.values) or _ENTRY_COLUMN.search(key):
        return True
    if table.header and key not in _BARE_IDS:
        return False
    numbers = [int(as_id(cell)) for cell in table.strings(column.at) if cell.strip()]
    if len(numbers) < len(table) or any(a >= b for a, b in pairwise(numbers)):  # they do not count the rows
        return len(column.values) < len(table) or known == len(table)
    if known == len(table) and not text_is_given:
        raise InputError(
            f"{table.name}: {table.title(column.at)} could number the rows or name their entries; "
            "give --group for entries, or only --text for unchecked questions"
        )
    return False


def _checked(table: Table, options: ReadOptions, names: Mapping[str, str | None]) -> Feedback:
    questions = read_questions(table, options, names)
    return Feedback([Checked(row.text.strip(), names[row.entry]) for row in questions if row.text.strip()])


def _unchecked(tables: Iterable[Table], options: ReadOptions) -> Feedback:
    """A log is other people's text: a question past the limit is cut, and does not stop the job."""
    feedback, column = Feedback(), None
    for table in tables:
        if column is None:
            column = question_column(table, options)
            log.info("%s: unchecked questions in %s", table.name, table.title(column))
        questions = table.texts(column, truncate=True)
        helpful = _columns(table).get("helpful")
        if helpful is not None:
            said = [as_yes_no(cell) if cell else None for cell in table.strings(helpful)]
            feedback.complaints.update(text for text, helped in zip(questions, said, strict=True) if helped is False)
        feedback.unchecked.update(questions)
    return feedback


def _verdicts(table: Table, options: ReadOptions, names: Mapping[str, str | None]) -> Iterator[Checked]:
    columns = _columns(table)

    def cells(name: str) -> list[str]:
        name = header_key(name)
        return (
            [unguarded(text, table).strip() for text in table.strings(columns[name])]
            if name in columns
            else [""] * len(table)
        )

    questions = [unguarded(text, table).strip() for text in table.texts(question_column(table, options), truncate=True)]
    verdicts, picked, new_answers = cells(VERDICT), cells(PICKED), cells(NEW_ANSWER)
    suggested = {str(number): cells(f"id_{number}") for number in (1, 2, 3)}
    taken = set(filter(None, names.values()))
    new_ids: dict[str, str] = {}
    for row, (question, verdict) in enumerate(zip(questions, verdicts, strict=True)):
        if not question or not (verdict or new_answers[row]):
            continue
        is_random = picked[row] in ("", RANDOM)
        suggestion = _SUGGESTION.fullmatch(verdict)
        name = as_id(suggested[suggestion[1]][row] if suggestion else verdict)
        if new_answers[row] and verdict.lower() in ("", NEW):
            answer = new_answers[row]
            known = names.get(as_id(answer)) if not is_stock_answer(answer) else None
            if answer not in new_ids or is_stock_answer(answer):
                new_ids[answer] = known or fresh_id(question, taken)
            yield Checked(question, new_ids[answer], is_random, answer)
        elif verdict.lower() == NONE:
            yield Checked(question, None, is_random)
        elif name and name in names:
            yield Checked(question, names[name], is_random)
        else:
            raise InputError(
                f"{table.name}, {table.rows_named([row])}: the verdict {quote(name or verdict)} names no entry of "
                f"the FAQ; give an id, #1, #2, #3, {NONE}, or {NEW} with a {NEW_ANSWER}, or leave it blank"
            )
    log.info("%s: %s", table.name, counted(sum(map(bool, verdicts)), VERDICT))


def unguarded(text: str, table: Table) -> str:
    return text[1:] if table.is_text and _GUARDED.match(text) else text

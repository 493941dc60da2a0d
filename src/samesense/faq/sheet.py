"""An FAQ sheet, as support teams keep it, to entries."""

import logging
import re
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

from samesense.errors import InputError, counted, quote
from samesense.faq.phrasings import split_alternatives, split_questions
from samesense.tables.cells import as_id
from samesense.tables.columns import Chooser, Column
from samesense.tables.formats import Source
from samesense.tables.headers import ROLES, header_key, is_id, is_row_counter
from samesense.tables.table import ReadOptions, Table, read_table

_ALTERNATIVES = re.compile(
    r"(alt|alternat(iv)?e|similar|other|extra|sample|example|user)?"
    r"(alternative|variant|variation|phrasing|paraphrase|question|quer(y|ie)|utterance|example)s?\d*"
    r"|(相似|扩展|其他|用户)?(问|问题|问法|问句)\d*"
)
_MENTIONS_ANSWERS = re.compile(r"answer|repl|response|答|回复", re.IGNORECASE)
_BROAD_GROUPS = frozenset({"category", "类别", "分类"})  # beside answers, these name sections of the FAQ, not entries
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Entry:
    id: str
    answer: str
    phrasings: list[str]


@dataclass(frozen=True)
class Sheet:
    name: str
    entries: list[Entry]
    has_answers: bool
    """Otherwise an entry's answer is its intent."""
    names_ids: bool
    """Whether the ids are the sheet's own. Otherwise an entry's id is its first question."""
    columns: dict[str, str]
    """The columns that options named, each by its header, or by its number in a sheet that has none."""

    def continuing(self, old: Sequence[Entry]) -> list[Entry]:
        """The entries, where one without an id of its own takes that of the old one with its answer or a question."""
        if self.names_ids:
            return self.entries
        by_answer = {entry.answer: entry.id for entry in old}
        by_question = {text: entry.id for entry in old for text in entry.phrasings}
        ids: dict[int, str] = {}
        taken: set[str] = set()
        clues = [(at, by_answer.get(entry.answer)) for at, entry in enumerate(self.entries)]
        clues += [(at, by_question.get(text)) for at, entry in enumerate(self.entries) for text in entry.phrasings]
        for at, found in clues:
            if found and found not in taken and at not in ids:
                taken.add(ids.setdefault(at, found))
        taken |= {entry.id for entry in old}
        return [replace(entry, id=ids.get(at) or _fresh(entry.id, taken)) for at, entry in enumerate(self.entries)]


def read_sheet(
    source: Source, options: ReadOptions, remembered: Mapping[str, str] | None = None, old_entries: Sequence[Entry] = ()
) -> Sheet:
    """`remembered` holds the `columns` of the sheet that an FAQ was built from. Options override them.

    Where they are not known, the FAQ's `old_entries` show which they were.
    """
    table = read_table(source, options)
    if remembered is None and options.get("answer") is None:
        remembered = _recognised_columns(table, old_entries)
    options = _with_remembered(table, options, remembered or {})
    roles, alternatives = _sheet_roles(table, options)
    log.info("%s: %s", table.name, ", ".join(f"{role} {table.title(at)}" for role, at in roles.items()))
    cut = options.get("truncate", False)
    questions = table.texts(roles["text"], truncate=cut)
    others = [table.texts(at, truncate=cut) for at in alternatives]
    answers, groups = (
        list(map(clean, table.strings(roles[role]))) if role in roles else None
        for role, clean in (("answer", str.strip), ("group", as_id))
    )
    found: dict[str, tuple[dict[str, None], dict[str, int]]] = {}
    skipped = []
    is_plural = bool(table.header) and header_key(table.title(roles["text"])).endswith("s")
    for row, question in enumerate(questions):
        # Only in a sheet with answers may a cell be a list; an intent's text is one example.
        texts = split_questions(question, column_is_plural=is_plural) if answers else [question]
        texts += [text for column in others for text in split_alternatives(column[row])]
        texts = [text.strip() for text in texts if text.strip()]
        if not texts or not (key := (groups or answers or questions)[row].strip()):
            skipped.append(row)
            continue
        phrasings, given = found.setdefault(key, ({}, {}))
        phrasings |= dict.fromkeys(texts)
        if answers and answers[row]:
            given.setdefault(answers[row], row)
    entries, taken = [], set[str]()
    for key, (phrasings, given) in found.items():
        if len(given) > 1:
            rows = table.rows_named(given.values())
            raise InputError(
                f"{table.name}, {rows}: the entry {quote(key)} has different answers; give it one, or split it"
            )
        if answers and not given:
            log.warning("%s: skipped the entry %s, which has no answer", table.name, quote(key))
            continue
        entries.append(
            Entry(key if groups else _fresh(next(iter(phrasings)), taken), next(iter(given), key), list(phrasings))
        )
    if skipped:
        lacking = "group" if groups else "answer"
        rows = table.rows_named(skipped)
        log.warning(
            "%s: skipped %s with no question or no %s: %s", table.name, counted(len(skipped), "row"), lacking, rows
        )
    if not entries:
        raise InputError(f"{table.name}: holds no complete entry; name its columns with --text and --answer or --group")
    named = {role: _column_name(table, at) for role, at in roles.items() if options.get(role)}
    return Sheet(table.name, entries, answers is not None, groups is not None, named)


def _column_name(table: Table, at: int) -> str:
    return (table.header and table.header[at]) or str(at + 1)


def _recognised_columns(table: Table, entries: Sequence[Entry]) -> dict[str, str]:
    """Format 1 kept no column names, so the answers' column is the one that holds most of the FAQ's answers."""
    answers = {entry.answer for entry in entries if entry.answer != entry.id}
    if not answers:
        return {}
    columns = range(len(table.columns))
    held = [len(answers.intersection(map(str.strip, table.strings(at)))) for at in columns]
    candidates = [at for at in columns if held[at] == max(held)]
    if not max(held):
        candidates = [at for at in columns if _MENTIONS_ANSWERS.search(table.title(at))]
    if len(candidates) > 1:
        raise InputError(f"{table.name}: the answers could be in {table.titles(candidates)}; name one with --answer")
    return {"answer": _column_name(table, candidates[0])} if max(held) else {}


def _with_remembered(table: Table, options: ReadOptions, remembered: Mapping[str, str]) -> ReadOptions:
    """A sheet that lacks a remembered column is read as usual only if that cannot publish the wrong one."""
    present = {header_key(name) for name in table.header or ()}
    chosen: dict[str, Any] = dict(options)
    for role, column in remembered.items():
        if options.get(role) is not None:
            continue
        if header_key(column) in present or (column.isdecimal() and not table.header):
            chosen[role] = column
        elif role == "answer":
            raise InputError(
                f"{table.name}: the FAQ takes its answers from the column {quote(column)}, which is not among "
                f"{table.titles()}; name the column with --answer"
            )
    return cast(ReadOptions, chosen)


def read_questions(source: Source, options: ReadOptions, names: Container[str]) -> list[tuple[str, str]]:
    """For each row, a question and its right entry, which is one of `names`, or blank where there is none."""
    table = read_table(source, options)
    chooser = Chooser(table, options, {})
    free = chooser.free(ids=True)
    chooser.take("text", _named_questions(chooser)[:1])
    if "answer" in chooser.roles:
        chooser.roles["group"] = chooser.roles["answer"]
    if len(free) == 2 and not chooser.roles:
        chooser.take("text", [max(free, key=lambda column: len(column.values))])
    # A different number on every row may only count the rows, however well it fits the FAQ's ids.
    fitting = [c for c in chooser.free(ids=True) if any(as_id(value) in names for value in c.values)]
    fitting = [c for c in fitting if not c.is_id or len(c.values) < len(table)]
    named = chooser.named("group"), chooser.named("answer")
    for candidates in (*named, fitting, chooser.free(), chooser.free(ids=True)):
        chooser.take("group", candidates)
    if not {"text", "group"} <= chooser.roles.keys():
        raise chooser.refuse("cannot tell the question and its entry among", None, "name them with --text and --group")
    questions = table.texts(chooser.roles["text"], truncate=options.get("truncate", False))
    entries = table.strings(chooser.roles["group"])
    rows = {row: (text, as_id(entries[row])) for row, text in enumerate(questions) if row not in table.shifted}
    if unknown := [row for row, (_, name) in rows.items() if name not in names]:
        raise InputError(
            f"{table.name}, {table.rows_named(unknown)}: the FAQ has no entry {quote(rows[unknown[0]][1])}; "
            "correct it, leave it blank for a question with no answer, or name another column with --group"
        )
    return list(rows.values())


def _named_questions(chooser: Chooser) -> list[Column]:
    asking = [c for c in chooser.free() if c.key in ROLES["left"] or _ALTERNATIVES.fullmatch(c.key)]
    asking.sort(key=lambda column: column.key.removesuffix("s") not in ROLES["left"])
    return asking or chooser.named("text")


def _sheet_roles(table: Table, options: ReadOptions) -> tuple[dict[str, int], list[int]]:
    """The columns of the question, the answer and the entry's id or group; and those of further phrasings."""
    chooser = Chooser(table, options, {})
    chooser.take("answer", chooser.named("answer"))
    chooser.take("text", _named_questions(chooser)[:1])
    alternatives = [column for column in chooser.free() if _ALTERNATIVES.fullmatch(column.key)]
    ids = [column for column in chooser.free(ids=True) if is_id(column.name) and not is_row_counter(column.name)]
    groups = chooser.named("group")
    narrow = [column for column in groups if column.key not in _BROAD_GROUPS]
    if "answer" in chooser.roles:
        chooser.take("group", [c for c in narrow if _one_answer_each(table, c.at, chooser.roles["answer"])])
        chooser.take("group", ids)
    else:
        chooser.take("group", narrow or ([] if alternatives else groups))
        chooser.take("group", [column for column in ids if len(column.values) < len(table)])
    free = [column for column in chooser.free() if column not in alternatives and column.values]
    if "text" not in chooser.roles:
        if len(free) == 2 and not chooser.roles:  # the question is what repeats less, or else comes first
            free = [max(free, key=lambda column: len(column.values) > 1.5 * min(len(c.values) for c in free))]
        chooser.take("text", free)
    if not chooser.roles.keys() & {"answer", "group"} and not alternatives:
        rest = [column for column in chooser.free() if column.values] or chooser.free(ids=True)
        chooser.take("answer", rest)
    if "text" not in chooser.roles or (len(chooser.roles) == 1 and not alternatives):
        way_out = "name them with --text and with --answer or --group"
        raise chooser.refuse("cannot tell the question and its answer or intent among", None, way_out)
    return chooser.roles, [column.at for column in alternatives]


def _one_answer_each(table: Table, group: int, answer: int) -> bool:
    filled = {(name, text.strip()) for name, text in zip(table.strings(group), table.strings(answer), strict=True)}
    return max(Counter(name for name, text in filled if text).values(), default=1) == 1


def _fresh(name: str, taken: set[str]) -> str:
    found, copy = name, 1
    while found in taken:
        found = f"{name} ({(copy := copy + 1)})"
    taken.add(found)
    return found

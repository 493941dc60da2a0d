"""Which column of an FAQ sheet holds what. A guess is announced, and an open choice is an error."""

import logging
import re
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

from samesense.errors import InputError, quote
from samesense.faq.entry import Entry
from samesense.tables.cells import as_id
from samesense.tables.columns import Chooser, Column, Roles
from samesense.tables.headers import ROLES, header_key, is_id, is_row_counter
from samesense.tables.table import ReadOptions, Table

NamedColumns = dict[str, str | list[str]]
"""By option: a column's header, or its number in a sheet that has none."""
_ALTERNATIVES = re.compile(
    r"(alt|alternat(iv)?e|similar|other|extra|sample|example|user|training)?"
    r"(alternative|variant|variation|phrasing|phrase|paraphrase|question|quer(y|ie)|utterance|example)s?\d*"
    r"|(相似|类似|相近|扩展|其他|用户)?(问|问题|问法|问句|说法)(列表)?\d*"
)
_MENTIONS_ANSWERS = re.compile(r"answer|repl|response|答|回复", re.IGNORECASE)
_BROAD_GROUPS = frozenset({"category", "类别", "分类"})  # beside answers, these name sections of the FAQ, not entries
_BODIES = frozenset({"content", "内容", "body", "正文"})  # beside another text, this is what the other is the title of
_UNCLEAR = (
    "cannot tell the question and its answer or intent among",
    None,
    "name them with --text and with --answer or --group",
)
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SheetColumns:
    roles: Roles
    """`text`, and `answer` or `group` or both."""
    alternatives: list[int]
    fields: list[int]
    """All other columns that have a name."""
    named: NamedColumns
    """Those that options named."""


def sheet_columns(table: Table, options: ReadOptions) -> SheetColumns:
    chooser = Chooser(table, options, {})
    named: NamedColumns = {role: _name(table, at) for role, at in chooser.roles.items()}
    given = options.get("alternatives")
    given_alternatives = [given] if isinstance(given, str | int) else given or []
    alternatives = [chooser.locate("alternatives", str(column)) for column in given_alternatives]
    if alternatives:
        named["alternatives"] = [_name(table, at) for at in alternatives]
    chooser.set_aside(alternatives)

    chooser.take("answer", chooser.named("answer"))
    chooser.take("text", _named_questions(chooser)[:1])
    if not alternatives:
        alternatives = [column.at for column in chooser.free() if _ALTERNATIVES.fullmatch(column.key)]
        chooser.set_aside(alternatives)
    _take_group(chooser, has_alternatives=bool(alternatives))
    by_name = dict(chooser.roles)
    _take_by_content(chooser, has_alternatives=bool(alternatives), text_is_given="text" in named)
    for role, at in chooser.roles.items():
        if by_name.get(role) != at:
            what = "questions" if role == "text" else f"{role}s"
            log.warning("%s: guessed that %s holds the %s; if not, give --%s", table.name, table.title(at), what, role)

    others = [column for column in chooser.free(ids=True) if column.name and not is_row_counter(column.name)]
    return SheetColumns(chooser.roles, alternatives, [column.at for column in others if column.values], named)


def _take_group(chooser: Chooser, *, has_alternatives: bool) -> None:
    table = chooser.table
    ids = [column for column in chooser.free(ids=True) if is_id(column.name) and not is_row_counter(column.name)]
    groups = chooser.named("group")
    narrow = [column for column in groups if column.key not in _BROAD_GROUPS]
    if "answer" in chooser.roles:
        chooser.take("group", [c for c in narrow if _one_answer_each(table, c.at, chooser.roles["answer"])])
        chooser.take("group", ids)
    else:
        may_have_answers = any(map(_may_be_answers, set(chooser.free()) - set(groups))) and "text" in chooser.roles
        chooser.take("group", narrow or ([] if has_alternatives or may_have_answers else groups))
        chooser.take("group", [column for column in ids if len(column.values) < len(table)])


def _take_by_content(chooser: Chooser, *, has_alternatives: bool, text_is_given: bool) -> None:
    roles = chooser.roles
    filled = [column for column in chooser.free() if column.values]
    if "text" not in roles:
        if len(filled) == 2 and not roles:
            filled = [_question_of_two(*filled)]
        chooser.take("text", filled)
    if "text" not in roles:
        raise chooser.refuse(*_UNCLEAR)
    if "answer" in roles:
        return

    rest = [column for column in chooser.free(ids=True) if column.values]
    wordy = [column for column in rest if _may_be_answers(column)]
    candidates = [column for column in wordy if _MENTIONS_ANSWERS.search(column.name)]
    if "group" not in roles:
        candidates = candidates or wordy
        if not has_alternatives:
            candidates = candidates or [column for column in rest if not column.is_id] or rest
            candidates = rest if len(rest) == 1 else candidates
    if len(candidates) > 1:
        raise chooser.refuse(
            "the answer could be any of", candidates, "name it with --answer, or the intent with --group"
        )
    chooser.take("answer", candidates)
    if len(roles) == 1 and not has_alternatives:
        raise chooser.refuse(*_UNCLEAR)
    if "answer" in roles and not text_is_given and chooser.columns[roles["text"]].key in _BODIES:
        roles["text"], roles["answer"] = roles["answer"], roles["text"]


def _question_of_two(first: Column, second: Column) -> Column:
    """The one that asks; or else the one that repeats far less; or else the first."""
    asking = [sum(count for text, count in c.sample if text.endswith(("?", "？"))) for c in (first, second)]
    if asking[1] > 2 * asking[0] and 2 * asking[1] > len(second.sample):
        return second
    return second if len(second.values) > 1.5 * len(first.values) else first


def _may_be_answers(column: Column) -> bool:
    """Texts, mostly of their own. A section's name, a code, a link or a scattered note is none."""
    if column.is_id or column.is_value or column.key in ROLES["group"] or not column.values:
        return False
    is_prose = any(" " in text or not text.isascii() for text, _ in column.sample)
    is_filled = 2 * column.values.total() > len(column.table)
    is_long = max(len(text) for text, _ in column.sample) > 30
    return is_prose and is_filled and (is_long or 2 * len(column.values) > column.values.total())


def question_columns(table: Table, options: ReadOptions, names: Container[str]) -> Roles:
    """For questions with their right entry, which is one of `names`: `text` and `group`."""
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
    for candidates in (
        chooser.named("group"),
        chooser.named("answer"),
        fitting,
        chooser.free(),
        chooser.free(ids=True),
    ):
        chooser.take("group", candidates)
    if not {"text", "group"} <= chooser.roles.keys():
        raise chooser.refuse("cannot tell the question and its entry among", None, "name them with --text and --group")
    return chooser.roles


def with_remembered(table: Table, options: ReadOptions, remembered: Mapping[str, str | list[str]]) -> ReadOptions:
    """A sheet that lacks a remembered column is read as usual only if that cannot publish the wrong one."""
    headers = {header_key(name) for name in table.header or ()}

    def is_present(column: str) -> bool:
        return header_key(column) in headers or (column.isdecimal() and not table.header)

    chosen: dict[str, Any] = dict(options)
    for role, column in remembered.items():
        if options.get(role) is not None:
            continue
        if isinstance(column, list):
            chosen[role] = list(filter(is_present, column))
        elif is_present(column):
            chosen[role] = column
        elif role == "answer":
            raise InputError(
                f"{table.name}: the FAQ takes its answers from the column {quote(column)}, which is not among "
                f"{table.titles()}; name the column with --answer"
            )
    return cast(ReadOptions, chosen)


def recognised_columns(table: Table, entries: Sequence[Entry]) -> NamedColumns:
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
    return {"answer": _name(table, candidates[0])} if max(held) else {}


def _name(table: Table, at: int) -> str:
    return (table.header and table.header[at]) or str(at + 1)


def _named_questions(chooser: Chooser) -> list[Column]:
    asking = [c for c in chooser.free() if c.key in ROLES["left"] or _ALTERNATIVES.fullmatch(c.key)]
    asking.sort(key=lambda column: column.key.removesuffix("s") not in ROLES["left"])
    named = asking or chooser.named("text")
    return sorted(named, key=lambda column: column.key in _BODIES)


def _one_answer_each(table: Table, group: int, answer: int) -> bool:
    filled = {(name, text.strip()) for name, text in zip(table.strings(group), table.strings(answer), strict=True)}
    return max(Counter(name for name, text in filled if text).values(), default=1) == 1

"""Tables that are kept as documents: Markdown, "Q:" and "A:" text, and Rasa's nlu.yml."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from samesense.errors import InputError
from samesense.tables.headers import is_known
from samesense.tables.raw import Raw

Reader = Callable[[str, str], Raw]
"""Takes the text and the file's name."""
_RASA = re.compile(r"^nlu:\s*$(?=[\s\S]*?^\s*- +intent:)", re.MULTILINE)
_ENTITY = re.compile(r"\[([^\[\]]+)\](?:\([^()]*\)|\{[^{}]*\}|\[\{.*?\}\])")
_TABLE_RULE = re.compile(r"^ *\|? *:?-+:? *(?:\| *:?-+:? *)+\|?\s*$", re.MULTILINE)
_HEADING = re.compile(r"^#{1,6} +\S", re.MULTILINE)
_HEADING_AFTER_TEXT = re.compile(r"^[^#\s].*\s+^#{1,6} +\S", re.MULTILINE)
_MARK = r"^[ \t#>*-]*(?:\d+[.、)] *)?\**(?:{}) *\d*\** *[:：]\**[ \t]*"
_QUESTION = re.compile(_MARK.format("Q|Question|问|問|问题|問題"), re.IGNORECASE | re.MULTILINE)
_ANSWER = re.compile(_MARK.format("A|Answer|答|答案|回答"), re.IGNORECASE | re.MULTILINE)
_NUMBERING = re.compile(r"^\d+(?:[.、)]|\.\d+) +|^\d+、")


def reader_for(start: str, name: str, *, may_be_list: bool) -> Reader | None:
    """By a file's first lines. A cell of a CSV file may hold any of these forms, so they must come first in it."""
    is_markdown = name.lower().removesuffix(".gz").endswith((".md", ".markdown"))
    opens_as_prose = is_markdown or '"' not in start.partition("\n")[0] or start.startswith("#")
    rule, rasa = _TABLE_RULE.search(start), _RASA.search(start)
    if rasa and not _is_inside_quotes(start, rasa.start()):
        return _from_rasa
    question = None if may_be_list else _QUESTION.search(start)
    if question and _ANSWER.search(start) and (is_markdown or not _has_cells(start[: question.start()], start)):
        return _from_marked_lines
    if rule and (is_markdown or (opens_as_prose and not _is_inside_quotes(start, rule.start()))):
        return _from_markdown
    has_headings = (
        _HEADING.search(start) if is_markdown else _HEADING.match(start) and _HEADING_AFTER_TEXT.search(start)
    )
    return _from_markdown if has_headings and not may_be_list else None


def _is_inside_quotes(text: str, at: int) -> bool:
    return text.count('"', 0, at) % 2 == 1


def _has_cells(before: str, start: str) -> bool:
    """Whether the first "Q:" stands in a table: under a header, or inside quotes."""
    has_header = any(sum(map(is_known, re.split("[,;\t]", line))) >= 2 for line in before.splitlines()[:3])
    return has_header or _is_inside_quotes(start, len(before))


def _from_rasa(text: str, name: str) -> Raw:
    """An intent's answer is its response, as for Rasa's retrieval intents, where every intent has one."""
    import yaml

    try:
        document = yaml.load(text, yaml.BaseLoader)  # every value stays a string, and no object is built
        rows = [
            [_ENTITY.sub(r"\1", example).strip(), item["intent"]]
            for item in document["nlu"]
            if "intent" in item
            for example in _examples(item.get("examples") or [])
        ]
        responses = {key.removeprefix("utter_"): forms for key, forms in (document.get("responses") or {}).items()}
        answers = {intent: forms[0]["text"] for intent, forms in responses.items() if "text" in forms[0]}
    except (yaml.YAMLError, TypeError, KeyError, AttributeError, IndexError) as error:
        reason = " ".join(str(error).split())
        raise InputError(f"{name}: not a valid nlu.yml ({reason}); mend it") from None
    if all(intent in answers for _, intent in rows):
        return Raw(([*row, answers[row[1]]] for row in rows), ["text", "intent", "answer"], is_text=True)
    return Raw(iter(rows), ["text", "intent"], is_text=True)


def _examples(examples: Any) -> list[str]:
    if isinstance(examples, str):
        return [line.strip().removeprefix("-") for line in examples.splitlines() if line.strip().startswith("-")]
    return [example if isinstance(example, str) else example["text"] for example in examples]


@dataclass
class _Pair:
    line: int
    questions: list[str] = field(default_factory=list)
    answer: list[str] | None = None


def _from_marked_lines(text: str, name: str) -> Raw:
    """Several questions before one answer are its phrasings. A heading ends an answer."""
    pairs: list[_Pair] = []
    is_open = False
    for number, line in enumerate(text.splitlines(), 1):
        question, answer = _QUESTION.match(line), _ANSWER.match(line)
        if question:
            if not is_open or pairs[-1].answer is not None:
                pairs.append(_Pair(number))
            pairs[-1].questions.append(line[question.end() :].strip(" *"))
            is_open = True
        elif not is_open or (_HEADING.match(line) and not answer):
            is_open = False
        elif pairs[-1].answer is not None:
            pairs[-1].answer.append(line)
        elif answer:
            pairs[-1].answer = [line[answer.end() :]]
        elif line.strip():
            pairs[-1].questions[-1] += f" {line.strip()}"
    rows = ([pair.questions, "\n".join(pair.answer or ()).strip()] for pair in pairs)
    return Raw(rows, ["question", "answer"], is_text=True, numbers=[pair.line for pair in pairs])


def _from_markdown(text: str, name: str) -> Raw:
    """Its tables, if their header names columns or there are no headings with answers; otherwise those headings."""
    from markdown_it import MarkdownIt

    tokens = MarkdownIt().enable("table").parse(text)
    rows = list(_table_rows(tokens))
    sections = list(_answered_headings(tokens, text.splitlines()))
    if rows and (sum(map(is_known, rows[0][1])) >= 2 or len(sections) < 2):
        header = rows[0][1]
        rows = [row for row in rows if row[1] != header]  # a table for each section repeats it
        return Raw((cells for _, cells in rows), header, is_text=True, numbers=[line for line, _ in rows])
    header = ["question", "answer", "section"]
    return Raw((cells for _, cells in sections), header, is_text=True, numbers=[line for line, _ in sections])


def _table_rows(tokens: list[Any]) -> Iterator[tuple[int, list[str]]]:
    line, cells = 0, list[str]()
    for token in tokens:
        if token.type == "tr_open":
            line, cells = token.map[0] + 1, []
        elif token.type == "inline":
            cells = [*cells, re.sub(r"<br */?>", "\n", token.content)]
        elif token.type == "tr_close":
            yield line, cells


@dataclass(frozen=True)
class _Heading:
    level: int
    text: str
    start: int
    end: int
    """Lines, from 0."""


def _answered_headings(tokens: list[Any], lines: list[str]) -> Iterator[tuple[int, list[Any]]]:
    """A heading is a question if it ends as one, or has none below it. Any other names a section."""
    headings = [
        _Heading(int(token.tag[1]), _plain_text(inline), *token.map)
        for token, inline in pairwise(tokens)
        if token.type == "heading_open" and not token.level
    ]
    headings.append(_Heading(0, "", len(lines), len(lines)))
    section, at = "", 0
    while at < len(headings) - 1:
        heading = headings[at]
        following = next(other for other in range(at + 1, len(headings)) if headings[other].level <= heading.level)
        below = headings[at + 1 : following]
        if below and (not _asks(heading) or any(map(_asks, below))):
            section, at = heading.text, at + 1
            continue
        answer = "\n".join(lines[heading.end : headings[following].start]).strip()
        yield heading.start + 1, [[_NUMBERING.sub("", heading.text)], answer, section]
        at = following


def _asks(heading: _Heading) -> bool:
    return heading.text.endswith(("?", "？"))


def _plain_text(inline: Any) -> str:
    return "".join(child.content for child in inline.children if child.type in ("text", "code_inline")).strip()

"""Whether a cell holds one question or a list of them.

A fragment taken for a phrasing would get its entry's answer with full confidence, whereas a list taken for one question
still finds its entry. So a cell is split only where each part stands as a question of its own.
"""

import re

from samesense.text.scripts import HAN

_LINE_BREAK = re.compile(r"[\r\n]+")
_BAR = re.compile(r"[|｜]+")
_CHINESE_LIST = re.compile(rf"[^|｜\r\n]*[{HAN}？?](?:\s*[|｜]+\s*[{HAN}][^|｜\r\n]*[{HAN}？?])+")
_SEMICOLON = re.compile(r"[;；]|##")
_WORD = re.compile(rf"[{HAN}]{{1,2}}|[^\W{HAN}]+")
_ASKS = re.compile(r"[?？]$|[吗呢么]$|怎|如何|什么|为何|哪|多少|多久|能否|是否|可否")
_RUNS_ON = re.compile(
    r"(?i:[,，、:：(（\\/&-]|\b(?:a|an|the|my|your|our|to|of|with|from|and|or|but|is|are|does|i|that|if|between))$"
)
_GREETING = re.compile(
    r"(?i:(?:hi|hello|hey|dear|good (?:morning|afternoon|evening)|(?:many )?thanks|thank you|(?:best |kind )?regards"
    r"|please help)\b(?:\W+\w+){0,3}|您?你?好|请问|谢谢.{0,3}|在吗)\W*"
)


def split_questions(cell: str, *, column_is_plural: bool) -> list[str]:
    """A cell of the question column."""
    for separators in ((_LINE_BREAK, _BAR), (_LINE_BREAK,)):
        parts = _parts(cell, *separators)
        if (
            len(parts) > 1
            and _stand_alone(parts)
            and (column_is_plural or _CHINESE_LIST.fullmatch(cell) or _look_like_questions(parts))
        ):
            return parts
    return [cell]


def split_alternatives(cell: str) -> list[str]:
    """A cell of a column that is meant for lists, where a part may be a mere keyword."""
    lines = _parts(cell, _LINE_BREAK)
    phrasings = []
    for line in lines if _stand_alone(lines) else [cell]:
        parts = _parts(line, _BAR, _SEMICOLON)
        phrasings += parts if _stand_alone(parts) else [line]
    return phrasings


def _parts(cell: str, *separators: re.Pattern[str]) -> list[str]:
    parts = [cell]
    for separator in separators:
        parts = [piece for part in parts for piece in separator.split(part)]
    return [part.strip() for part in parts if part.strip()]


def _stand_alone(parts: list[str]) -> bool:
    """No part is a greeting, breaks off, or leaves a bracket or a quotation open."""
    for part in parts:
        is_open = part.count("(") != part.count(")") or part.count("`") % 2 or part.count('"') % 2
        if is_open or _RUNS_ON.search(part) or _GREETING.fullmatch(part):
            return False
    return True


def _look_like_questions(parts: list[str]) -> bool:
    if all(_ASKS.search(part) for part in parts):
        return True
    if any(len(_WORD.findall(part)) < 2 for part in parts):
        return False
    # Sentences with a full stop, and statements that lead up to a question, are one story.
    if any(part.endswith((".", "。", "!", "！")) for part in parts[:-1]):
        return False
    if _ASKS.search(parts[0]):
        return True
    if _ASKS.search(parts[-1]):
        return False
    # A wrapped sentence starts with a capital and goes on without one.
    return parts[0][0].islower() or not any(part[0].islower() for part in parts[1:])

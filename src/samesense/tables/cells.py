"""What one cell says, however it was typed."""

import re
import unicodedata
from math import isfinite

_YES = "1 true t yes y 是 是的 对 真 相似 相同 相关 匹配 一致 同义 重复 正例 ✓ ✔ √"
_YES += " duplicate dup match same similar paraphrase positive pos relevant equivalent correct wahr vrai"
_NO = (
    "0 -1 false f no n 否 不是 不 错 假 不同 负例 ✗ ✘ × different mismatch dissimilar negative neg irrelevant unrelated"
)
_NO += " incorrect distinct unique falsch faux"
_ANSWERS = {f"{prefix}{word}": False for prefix in ("not", "non", "no", "不", "非") for word in _YES.split()}
_ANSWERS |= dict.fromkeys(_NO.split(), False) | dict.fromkeys(_YES.split(), True)
SURROGATE = re.compile("[\ud800-\udfff]")
"""What Python makes of a byte that it cannot decode, and JSON of half an emoji."""
_LONGEST_VALUE = 200
_NUMBER = re.compile(r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?")


def as_text(cell: object) -> str:
    """A missing value is blank, and a spreadsheet's 7.0 is "7"."""
    if isinstance(cell, str):
        return cell
    if cell is None or (isinstance(cell, float) and cell != cell) or type(cell).__name__ in ("NAType", "NaTType"):
        return ""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("−", "-").split())


def as_number(text: str) -> float | None:
    if len(text) > _LONGEST_VALUE or not _NUMBER.fullmatch(plain := _plain(text)):
        return None
    return number if isfinite(number := float(plain.replace(",", "."))) else None


def label_key(text: str) -> str:
    """One spelling for each label: " Yes" is "yes", and "1.0" is "1"."""
    return _plain(text) if (number := as_number(text)) is None else as_text(number)


def as_id(text: str) -> str:
    """An id as it was before a spreadsheet made 12 into 12.0."""
    return re.sub(r"^(\d+)\.0+$", r"\1", text.strip())


def as_yes_no(text: str) -> bool | None:
    return None if len(text) > _LONGEST_VALUE else _ANSWERS.get(re.sub(r"(?<=\w)[ _-]", "", label_key(text)))

"""What one cell says, however it was typed."""

import ast
import json
import re
import unicodedata
from contextlib import suppress
from math import isfinite
from typing import Any
from warnings import catch_warnings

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


class Linked(str):
    """A workbook's cell that has a hyperlink."""

    address: str

    def __new__(cls, text: str, address: str = "") -> "Linked":
        cell = super().__new__(cls, text)
        cell.address = address
        return cell


def with_address(cell: object) -> str:
    """A cell's text, and after it the address that it links to."""
    text = as_text(cell).strip()
    if isinstance(cell, Linked) and cell.address.removeprefix("mailto:").rstrip("/") not in text:
        return f"{text} ({cell.address})"
    return text


def is_list(cell: object) -> bool:
    return isinstance(cell, list | tuple) or getattr(cell, "ndim", 0) == 1


def as_list(cell: Any) -> list[str] | None:
    """The items of a list, which in a text file is written as JSON or as pandas writes it. None for any other cell."""
    if isinstance(cell, str):
        if not (cell.lstrip().startswith("[") and cell.rstrip().endswith("]")):
            return None
        for parse in (json.loads, ast.literal_eval):
            with (
                suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError),
                catch_warnings(action="ignore"),
            ):
                items = parse(cell.strip())
                return (
                    [as_text(item) for item in items]
                    if all(isinstance(item, str | int | float) for item in items)
                    else None
                )
        return None
    return [as_text(item) for item in cell] if is_list(cell) else None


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

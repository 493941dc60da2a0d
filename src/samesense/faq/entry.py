"""An entry of an FAQ."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from samesense.arrays import Ints

_STOCK_ANSWER = re.compile(
    r"(?:(?:yes|no|yeah|yep|nope|sure|of course|certainly|absolutely|ok(?:ay)?|true|false|never|not|n/a|none|free"
    r"|maybe|it depends|sorry|unfortunately)\b(?:\W+\w+){0,3}|(?:please )?contact (?:us|\w+ ?\w*)|\d+\W*\w*"
    r"|(?:暂时?|目前)?[不没無无]?(?:是|可以|能|行|会|有|对|支持|需要|用|免费|收费|否|无)[的哦呢啊]*|请?(?:联系|咨询).{0,4}客服)\W*",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Entry:
    id: str
    answer: str
    phrasings: list[str]
    values: dict[str, list[str]] = field(default_factory=dict)
    """The sheet's other columns, each with what the entry's rows have there."""

    @property
    def fields(self) -> dict[str, str]:
        return {column: "; ".join(values) for column, values in self.values.items()}


def is_stock_answer(answer: str) -> bool:
    """Such as "Yes", which unrelated questions share."""
    return bool(_STOCK_ANSWER.fullmatch(answer))


def answer_numbers(entries: Sequence[Entry]) -> Ints:
    """For each entry, a number that it shares with those that say the same."""
    numbers: dict[tuple[str, str], int] = {}
    keys = ((entry.answer, entry.id if is_stock_answer(entry.answer) else "") for entry in entries)
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])

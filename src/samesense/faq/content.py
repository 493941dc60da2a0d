"""The texts that an FAQ holds: its entries.json."""

import json
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from samesense.arrays import Ints
from samesense.faq.entry import Entry, answer_numbers
from samesense.store import to_json


@dataclass(frozen=True)
class Checked:
    """A real question on which a person has given a verdict."""

    question: str
    id: str | None
    """The right entry; None where the FAQ should give no answer."""
    is_random: bool = True
    """Whether it was drawn without regard to how the FAQ does on it. Only these measure the precision."""
    answer: str | None = None
    """For a question that starts a new entry."""
    is_trial: bool = True
    """False where it cannot be held out: the sheet had it first, so the encoder may be tuned on it."""


@dataclass(frozen=True)
class Content:
    sheet: list[Entry]
    unanswerable: list[str] = field(default_factory=list)
    checked: list[Checked] = field(default_factory=list)

    @classmethod
    def from_json(cls, content: bytes) -> "Content":
        saved = json.loads(content)
        checked = [Checked(**row) for row in saved.get("checked", ())]
        return cls([Entry(**entry) for entry in saved["entries"]], saved["unanswerable"], checked)

    def to_json(self) -> bytes:
        entries, checked = (list(map(vars, rows)) for rows in (self.sheet, self.checked))
        return to_json({"entries": entries, "unanswerable": self.unanswerable, "checked": checked})

    @cached_property
    def entries(self) -> list[Entry]:
        """The sheet's and those written in review, with the checked questions among their phrasings."""
        if not self.checked:
            return self.sheet
        entries = {entry.id: entry for entry in self.sheet}
        for row in self.checked:
            if row.id is not None and row.answer is not None:
                entries.setdefault(row.id, Entry(row.id, row.answer, []))
        phrasings = {name: dict.fromkeys(entry.phrasings) for name, entry in entries.items()}
        for row in self.checked:
            if row.id in phrasings:
                phrasings[row.id][row.question] = None
        return [replace(entry, phrasings=list(phrasings[name])) for name, entry in entries.items()]

    @cached_property
    def phrasings(self) -> list[str]:
        return [text for entry in self.entries for text in entry.phrasings]

    @cached_property
    def entry_ids(self) -> Ints:
        """Each phrasing's entry."""
        return np.arange(len(self.entries)).repeat([len(entry.phrasings) for entry in self.entries])

    @cached_property
    def answers(self) -> Ints:
        """For each entry, a number that it shares with those that say the same."""
        return answer_numbers(self.entries)

    @cached_property
    def answers_by_id(self) -> dict[str, int]:
        return dict(zip((entry.id for entry in self.entries), self.answers.tolist(), strict=True))

    @cached_property
    def declined(self) -> list[str]:
        return list(dict.fromkeys([*self.unanswerable, *(row.question for row in self.checked if row.id is None)]))

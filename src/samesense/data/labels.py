"""The user's labels to a task and its targets, and back."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from samesense.arrays import Floats
from samesense.errors import InputError, listing, quote
from samesense.tables.cells import as_number, as_text, as_yes_no, label_key
from samesense.tables.table import Table
from samesense.tasks import CLASSIFY, GRADE, PARAPHRASE, TASKS, Task

Label = str | int | float | bool
MOST_CLASSES = 1000
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Labels:
    """What a model's scores mean."""

    task: str
    names: tuple[Label, ...] = (0, 1)
    """The classes in the order of their scores; for yes/no labels, no and then yes."""
    low: float = 0.0
    high: float = 1.0

    @property
    def kind(self) -> Task:
        return TASKS[self.task]

    @property
    def outputs(self) -> int:
        """How many numbers a model gives for a pair."""
        return len(self.names) if self.kind.has_classes else 1

    def target_of(self) -> Callable[[str], float | None]:
        """A function from a label to its target, or to None if it is not one of these."""
        if self.kind.has_grades:
            return as_number
        known = {label_key(as_text(name)): float(at) for at, name in enumerate(self.names)}
        if self.kind.has_classes:
            return lambda text: known.get(label_key(text))
        # A model whose yes is "0" (--positive 0) must not read "no" or "false" the usual way round.
        usual = all(as_yes_no(as_text(name)) in (None, bool(at)) for at, name in enumerate(self.names))
        return lambda text: known.get(label_key(text), as_yes_no(text) if usual else None)


class LabelColumn:
    def __init__(self, table: Table, column: int, rows: Sequence[int]) -> None:
        self.table, self.column, self.rows = table, column, rows
        strings = table.strings(column)
        self.texts = [strings[row] for row in rows]
        self.counts = Counter(self.texts)
        self.where = f"{table.name}, {table.title(column)}"

    def infer(self, task: Task | None, positive: object) -> Labels:
        """The labels of a training file."""
        spellings: dict[str, str] = {}
        for text, _ in self.counts.most_common():
            spellings.setdefault(label_key(text), text)
        if len(spellings) < 2 and task and task.ranks and as_yes_no(self.texts[0]):
            return Labels(task.name)
        if len(spellings) < 2:
            raise InputError(
                f"{self.where}: every label is {quote(self.texts[0])}, and learning needs two kinds; "
                "if these are all matching pairs, give --task rank"
            )
        if positive is not None:
            return self._with_positive(task or PARAPHRASE, spellings, label_key(as_text(positive)))
        task = task or self._guess_task(spellings)
        if task.has_grades:
            grades = self.targets(Labels(task.name))
            return Labels(task.name, (), float(grades.min()), float(grades.max()))
        if task.has_classes:
            if len(spellings) > MOST_CLASSES:
                raise InputError(
                    f"{self.where}: more than {MOST_CLASSES:,} classes; name the right column with --label"
                )
            return Labels(task.name, tuple(self._original(spellings[key]) for key in sorted(spellings)))
        answers = {as_yes_no(text): text for text in reversed(spellings.values())}
        if True not in answers or False not in answers:
            raise self._which_is_yes(spellings)
        return Labels(task.name, (self._original(answers[False]), self._original(answers[True])))

    def targets(self, labels: Labels) -> Floats:
        target_of = labels.target_of()
        found = {text: target_of(text) for text in self.counts}
        if strays := [row for row, text in zip(self.rows, self.texts, strict=True) if found[text] is None]:
            wanted = "a number" if labels.kind.has_grades else f"one of {listing(map(quote, labels.names))}"
            stray = quote(self.table.columns[self.column][strays[0]])
            raise InputError(
                f"{self.where}, {self.table.rows_named(strays)}: the label {stray} is not {wanted}; "
                "correct it, or leave it blank to skip the row"
            )
        return np.array([found[text] for text in self.texts], np.float64)

    def with_positive(self, labels: Labels, positive: object) -> Labels:
        """A model's labels, as another file spells them."""
        if positive is None:
            return labels
        return self.infer(labels.kind, positive)

    def _guess_task(self, spellings: dict[str, str]) -> Task:
        def share(read: Callable[[str], object]) -> float:
            return sum(count for text, count in self.counts.items() if read(text) is not None) / len(self.texts)

        numbers = {as_number(key) for key in spellings} - {None}
        if (len(numbers) > 2 and share(as_number) >= 0.9 and share(as_yes_no) < 0.99) or {-1, 0, 1} <= numbers:
            if len(numbers) <= 4:
                log.info("%s: read as grades on a scale; if the numbers name classes, give --task classify", self.where)
            return GRADE
        # A few stray labels among yes and no are slips, which `targets` points to; they are not a third class.
        return PARAPHRASE if len(spellings) == 2 or share(as_yes_no) >= 0.9 else CLASSIFY

    def _with_positive(self, task: Task, spellings: dict[str, str], positive: str) -> Labels:
        if task.has_classes or task.has_grades:
            raise InputError(f"--positive is for yes/no labels, and the task is {task.name}; leave it out")
        found = listing(map(quote, spellings.values()))
        if positive not in spellings:
            raise InputError(f"{self.where}: no label is {quote(positive)}; give --positive one of {found}")
        if len(spellings) > 2:
            raise InputError(f"{self.where}: --positive needs two labels, and there are {found}; give --task classify")
        (negative,) = spellings.keys() - {positive}
        return Labels(task.name, (self._original(spellings[negative]), self._original(spellings[positive])))

    def _which_is_yes(self, spellings: dict[str, str]) -> InputError:
        return InputError(
            f"{self.where}: cannot tell which of {listing(map(quote, spellings.values()))} means a match; "
            "name it with --positive, or give --task classify"
        )

    def _original(self, text: str) -> Label:
        """A label with the type that it had, or that a spreadsheet or pandas would give it."""
        cell = self.table.columns[self.column][self.rows[self.texts.index(text)]]
        cell = cell.item() if isinstance(cell, np.generic) else cell
        if isinstance(cell, bool) or (isinstance(cell, str) and not self.table.is_text):
            return cell
        text = text.strip()
        if re.fullmatch(r"0|-?[1-9][0-9]{0,14}", text):
            return int(text)
        return cell if isinstance(cell, float) else text

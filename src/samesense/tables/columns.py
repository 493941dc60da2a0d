"""Which column holds what: from options first, then from names, then from content. An open choice is an error."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import islice

from samesense.errors import InputError, quote
from samesense.tables.cells import as_number, as_text, as_yes_no
from samesense.tables.headers import NEGATIVES, ROLES, header_key, is_id, side_of
from samesense.tables.table import COLUMN_OPTIONS, ReadOptions, Table
from samesense.tasks import Task

Roles = dict[str, int]
"""Column numbers by role: `left` and `right`, perhaps with `label` or `negative`; or `text` and `group`."""
_CODE = re.compile(r"[A-Za-z]{0,8}[-_]?\d[\d\-_:/. T]*|[\da-f-]{16,}")


class Column:
    def __init__(self, table: Table, at: int) -> None:
        self.table, self.at = table, at
        self.name = table.header[at] if table.header else ""
        self.key = header_key(self.name)

    @cached_property
    def values(self) -> Counter[str]:
        values = Counter(map(str.strip, self.table.strings(self.at)))
        del values[""]
        return values

    @cached_property
    def sample(self) -> list[tuple[str, int]]:
        return list(islice(self.values.items(), 300))

    def _mostly(self, fitting: list[int]) -> bool:
        return bool(fitting) and sum(fitting) >= 0.8 * sum(count for _, count in self.sample)

    @cached_property
    def is_yes_no(self) -> bool:
        return self._mostly([count for value, count in self.sample if as_yes_no(value) is not None])

    @cached_property
    def is_numeric(self) -> bool:
        return self._mostly([count for value, count in self.sample if as_number(value) is not None])

    @cached_property
    def is_id(self) -> bool:
        if is_id(self.name):
            return True
        if self.is_yes_no or any(self.key in names for names in ROLES.values()) or side_of(self.name):
            return False
        if self.is_numeric:  # whole numbers that hardly repeat
            return all(value.isdecimal() for value, _ in self.sample) and len(self.values) > max(
                0.5 * self.values.total(), min(10, len(self.table) - 1)
            )
        return len(self.values) > 10 and self._mostly([count for value, count in self.sample if _CODE.fullmatch(value)])

    @property
    def is_value(self) -> bool:
        return self.is_yes_no or self.is_numeric

    @property
    def is_classes(self) -> bool:
        few = len(self.values) <= min(50, max(self.values.total() / 3, min(3, self.values.total() - 1)))
        return few and all(len(value) <= 30 for value, _ in self.sample)

    def suits(self, task: Task) -> bool:
        """As the task's labels."""
        if task.has_grades:
            return self.is_numeric and not self.is_yes_no
        return not self.is_value if task.has_classes else self.is_yes_no


class Chooser:
    def __init__(self, table: Table, options: ReadOptions, remembered: Mapping[str, str]) -> None:
        self.table = table
        self.columns = [Column(table, at) for at in range(len(table.columns))]
        self.roles: Roles = {}
        self._aside: set[int] = set()
        for role in COLUMN_OPTIONS:
            if (given := options.get(role)) is not None:
                self.roles[role] = self.locate(role, str(given))
        if len(set(self.roles.values())) < len(self.roles):
            raise InputError(f"{table.name}: two options name the same column; give each its own")
        if not self.roles.keys() & {"text", "group"}:
            names = {column.name: column for column in self.free(ids=True)}
            if all(remembered.get(side) in names for side in ("left", "right")):
                for role in remembered.keys() & {"left", "right", "label"}:
                    self.take(role, [names[remembered[role]]] if remembered[role] in names else [])

    def locate(self, role: str, given: str) -> int:
        found = [c for c in self.columns if c.name == given] or [
            c for c in self.columns if c.key and c.key == header_key(given)
        ]
        if len(found) == 1:
            return found[0].at
        if given.isdecimal() and 1 <= int(given) <= len(self.columns):
            return int(given) - 1
        problem = "several columns are called" if found else "there is no column"
        raise InputError(
            f"{self.table.name}: {problem} {quote(given)} among {self.table.titles()}; "
            f"give --{role} a column's name, or its number from 1"
        )

    def set_aside(self, columns: Iterable[int]) -> None:
        """They have a use that is no single role, so they are no longer free."""
        self._aside.update(columns)

    def free(self, *, ids: bool = False) -> list[Column]:
        unused = (column for column in self.columns if column.at not in {*self.roles.values(), *self._aside})
        return [column for column in unused if (column.values or column.name) and (ids or not column.is_id)]

    def named(self, role: str) -> list[Column]:
        return [column for column in self.free() if column.key in ROLES[role]]

    def wordy(self) -> list[Column]:
        return [column for column in self.free() if column.values and not column.is_value]

    def take(self, role: str, candidates: list[Column]) -> None:
        if role not in self.roles and len(candidates) == 1:
            self.roles[role] = candidates[0].at

    def refuse(self, problem: str, candidates: list[Column] | None, way_out: str) -> InputError:
        titles = self.table.titles([column.at for column in candidates] if candidates else None)
        return InputError(f"{self.table.name}: {problem} {titles}; {way_out}")

    def take_named_sides(self) -> None:
        for side in ("left", "right"):
            self.take(side, [column for column in self.free() if side_of(column.name) == side])
        for role in ("left", "right"):
            self.take(role, [column for column in self.named(role) if not column.is_value])
        negatives = [column for column in self.free() if NEGATIVES.fullmatch(column.key) and not column.is_value]
        for number, column in enumerate(negatives, 1):
            self.take("negative" if number == 1 else f"negative {number}", [column])

    def take_sides(self, *, triples: bool) -> None:
        missing = [side for side in ("left", "right") if side not in self.roles]
        if not missing:
            return
        texts = self.wordy()
        if len(texts) > len(missing):
            texts = [column for column in texts if column.key not in ROLES["label"] | ROLES["group"]]
        if len(texts) > len(missing):
            texts = [column for column in texts if not column.is_classes]
        if triples and len(texts) == 3 and len(missing) == 2 and not self.table.header:
            missing.append("negative")
        if len(texts) < len(missing) and len(self.free(ids=True)) == len(missing):
            texts = [column for column in self.free(ids=True) if not column.is_yes_no]
        if len(texts) != len(missing):
            if len(self.columns) == 1:
                raise InputError(
                    f"{self.table.name}: has one column, and pairs need two; separate them by tabs or commas"
                )
            raise self.refuse("cannot tell the two text columns among", None, "name them with --left and --right")
        self.roles |= {role: column.at for role, column in zip(missing, texts, strict=True)}

    def take_groups(self) -> bool:
        """Whether the table holds one text and its group."""
        asked = bool(self.roles.keys() & {"text", "group"})
        if not asked and self.roles.keys() & {"left", "right"}:
            return False
        if "label" in self.roles and (asked or len(self.wordy()) == 1):
            self.roles.setdefault("group", self.roles.pop("label"))
            asked = True
        free = self.free()
        texts, groups = self.named("text"), self.named("group")
        partners = [c for c in self.wordy() if c not in texts[:1] + groups and not c.is_classes]
        if asked or (len(texts) == 1 and groups and not partners):
            self.take("text", texts)
            self.take("group", [column for column in groups if column.key != "label"] or groups)
        elif (
            len(free) == 2
            and not (self.named("left") and self.named("right"))
            and not any(side_of(c.name) for c in free)
        ):
            group, text = sorted(free, key=lambda column: len(column.values))
            if not (group in groups or (len(group.values) <= len(self.table) / 2 < len(text.values))):
                return False
            self.roles = {"text": text.at, "group": group.at}
        elif (
            len(free) == 1 and len(ids := [c for c in self.free(ids=True) if 2 * len(c.values) <= len(self.table)]) == 1
        ):
            self.take("group", [column for column in ids if column not in free])
            if "group" not in self.roles:
                return False
        else:
            return False
        self.take("text", self.wordy())
        self.take("group", self.free() or self.free(ids=True))
        for role in {"text", "group"} - self.roles.keys():
            raise self.refuse(f"cannot tell the {role} column among", None, f"name it with --{role}")
        return True

    def take_label(self, task: Task | None) -> None:
        free = [column for column in self.free() if column.values or column.key in ROLES["label"]]
        candidates = self.named("label") or [column for column in free if column.is_value or column.is_classes]
        if len(candidates) > 1 and task:
            candidates = [column for column in candidates if column.suits(task)] or candidates
        if len(candidates) > 1:
            raise self.refuse("the label could be any of", candidates, "name one with --label")
        self.take("label", candidates)
        if "label" not in self.roles and free and not (task and task.ranks):
            way_out = "name one with --label, or give --task rank if every row is a matching pair"
            raise self.refuse("no label column among", None, way_out)


def layout(table: Table, roles: Iterable[tuple[str, int]], others: str = "not used") -> str:
    """Which column is read as what, and which are not, in words."""
    used = sorted(roles, key=lambda role: role[1])
    unused = sorted(set(range(len(table.columns))) - {at for _, at in used})
    unused = [at for at in unused if any(map(str.strip, map(as_text, table.columns[at])))]
    described = ", ".join(f"{role} {table.title(at)}" for role, at in used)
    return f"{described}; {others}: {table.titles(unused)}" if unused else described


def example_roles(table: Table, options: ReadOptions, task: Task | None, remembered: Mapping[str, str]) -> Roles:
    """For training and evaluating. `remembered` holds the column names that a model was trained on."""
    chooser = Chooser(table, options, remembered)
    if (not (task and task.ranks) or "group" in chooser.roles or chooser.named("group")) and chooser.take_groups():
        return chooser.roles
    chooser.take_named_sides()
    chooser.take_sides(triples="label" not in chooser.roles)
    if not chooser.roles.keys() & {"label", "negative"}:
        chooser.take_label(task)
    return chooser.roles


def pair_roles(table: Table, options: ReadOptions, remembered: Mapping[str, str]) -> Roles:
    """For scoring: two texts, whatever else the table holds."""
    chooser = Chooser(table, options, remembered)
    chooser.take_named_sides()
    chooser.take_sides(triples=False)
    return chooser.roles


def text_column(table: Table, options: ReadOptions, option: str = "--text") -> int:
    """For a list of texts. `option` names the column on the command line."""
    chooser = Chooser(table, options, {})
    for candidates in (chooser.columns, chooser.named("right"), chooser.named("text"), chooser.wordy()):
        chooser.take("text", candidates)
    if "text" not in chooser.roles:
        raise chooser.refuse("cannot tell the text column among", None, f"name it with {option}")
    return chooser.roles["text"]


def question_column(table: Table, options: ReadOptions) -> int:
    """As `text_column`, but one that is named as a question needs no choosing, though there be answers beside it."""
    if options.get("text") is None:
        named = [at for at, name in enumerate(table.header or ()) if header_key(name) in ROLES["left"] & ROLES["text"]]
        if len(named) == 1:
            return named[0]
    return text_column(table, options)

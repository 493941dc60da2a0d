"""What a sheet does to an FAQ's entries, and the guard against two updates losing one another."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from samesense.errors import InputError, counted, listing, quote
from samesense.faq.content import Checked, Content
from samesense.faq.entry import Entry
from samesense.faq.sheet import Sheet
from samesense.store import MANIFEST, Manifest, read_manifest


@dataclass(frozen=True)
class Changes:
    before: Content
    after: Content

    @classmethod
    def of(cls, content: Content, sheet: Sheet, *, keep: bool) -> "Changes":
        """With `keep`, the sheet only adds: entries, phrasings, and an entry's new answer and fields."""
        entries = {entry.id: entry for entry in content.sheet} if keep else {}
        for entry in sheet.continuing(content.entries):
            old = entries.get(entry.id)
            entries[entry.id] = _merged(old, entry, has_answer=sheet.has_answers) if old else entry
        checked = _still_valid(content.checked, list(entries.values()))
        return cls(content, replace(content, sheet=list(entries.values()), checked=checked))

    @cached_property
    def old(self) -> dict[str, Entry]:
        return {entry.id: entry for entry in self.before.entries}

    @cached_property
    def new(self) -> dict[str, Entry]:
        return {entry.id: entry for entry in self.after.entries}

    @property
    def removed(self) -> list[str]:
        return [name for name in self.old if name not in self.new]

    def refuse_emptying(self, sheet_name: str, *, force: bool) -> None:
        if len(self.removed) > len(self.old) / 2 and not force:
            raise InputError(
                f"{sheet_name}: lacks {len(self.removed):,} of the FAQ's {len(self.old):,} entries; "
                "give --keep to add it to them, or --force to remove them"
            )

    def summary(self) -> str:
        added = len(self.new.keys() - self.old.keys())
        changed = sum(
            name in self.old and _filled(self.old[name]) != _filled(entry) for name, entry in self.new.items()
        )
        names = f" ({listing(map(quote, self.removed))})" if self.removed else ""
        before, after = _phrasings(self.old), _phrasings(self.new)
        return (
            f"entries: {added:,} added, {changed:,} changed, {len(self.removed):,} removed{names}; "
            f"{counted(len(after - before), 'phrasing')} added, {counted(len(before - after), 'phrasing')} removed"
        )

    def listed(self) -> Iterator[tuple[str, str, str]]:
        """Each change, as what happens, to which entry, and the text."""
        for name in self.old | self.new:
            old, new = self.old.get(name), self.new.get(name)
            if new is None or old is None:
                yield (
                    ("add entry" if new else "remove entry"),
                    name,
                    self.new[name].answer if new else self.old[name].answer,
                )
            elif old.answer != new.answer:
                yield "change answer", name, new.answer
            if old and new and _filled(old).values != _filled(new).values:
                yield "change fields", name, ", ".join(f"{column}={value}" for column, value in new.fields.items())
            had, has = (dict.fromkeys(entry.phrasings if entry else ()) for entry in (old, new))
            yield from (("add phrasing", name, text) for text in has if text not in had)
            yield from (("remove phrasing", name, text) for text in had if text not in has)


def _filled(entry: Entry) -> Entry:
    """A blank cell and a missing column are the same."""
    return replace(entry, values={column: values for column, values in entry.values.items() if values})


def _merged(old: Entry, new: Entry, *, has_answer: bool) -> Entry:
    phrasings = list(dict.fromkeys(old.phrasings + new.phrasings))
    values = old.values | {column: given for column, given in new.values.items() if given}
    return Entry(old.id, new.answer if has_answer else old.answer, phrasings, values)


def _still_valid(checked: list[Checked], sheet: list[Entry]) -> list[Checked]:
    """A verdict goes with its entry. The sheet rules where it now holds the question, or an entry from review."""
    ids = {entry.id for entry in sheet}
    homes = {text: entry.id for entry in sheet for text in entry.phrasings}
    moved = {row.id: homes[row.question] for row in checked if row.answer is not None and row.question in homes}
    written = {row.id for row in checked if row.answer is not None} - ids - moved.keys()
    valid = []
    for row in checked:
        name = moved.get(row.id, row.id)
        if (name is None or name in ids or name in written) and homes.get(row.question, name) == name:
            is_trial = row.is_trial and row.answer is None
            valid.append(replace(row, id=name, answer=row.answer if name in written else None, is_trial=is_trial))
    return valid


def _phrasings(entries: dict[str, Entry]) -> set[tuple[str, str]]:
    return {(entry.id, text) for entry in entries.values() for text in entry.phrasings}


@dataclass
class Origin:
    """The folder that an FAQ was loaded from, as this program last saw it. The FAQ's updates share one."""

    folder: Path
    manifest: Manifest

    def refuse_if_changed(self) -> None:
        if (self.folder / MANIFEST).exists() and read_manifest(self.folder) != self.manifest:
            raise InputError(
                f"{self.folder}: has changed since it was loaded, and saving would undo that; load and update it again"
            )

"""What a sheet does to an FAQ's entries, and the guard against two updates losing one another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from samesense.errors import InputError, counted, listing, quote
from samesense.faq.sheet import Entry, Sheet
from samesense.store import MANIFEST, Manifest, read_manifest


@dataclass(frozen=True)
class Changes:
    """Entries by id, before and after."""

    old: dict[str, Entry]
    new: dict[str, Entry]

    @classmethod
    def of(cls, entries: Sequence[Entry], sheet: Sheet, *, keep: bool) -> "Changes":
        """With `keep`, the sheet only adds: entries, phrasings, and an entry's new answer."""
        old = {entry.id: entry for entry in entries}
        new = dict(old) if keep else {}
        for entry in sheet.continuing(entries):
            before = new.get(entry.id)
            if before:
                answer = entry.answer if sheet.has_answers else before.answer
                entry = replace(entry, answer=answer, phrasings=list(dict.fromkeys(before.phrasings + entry.phrasings)))
            new[entry.id] = entry
        return cls(old, new)

    @property
    def removed(self) -> list[str]:
        return [name for name in self.old if name not in self.new]

    def summary(self) -> str:
        added = len(self.new.keys() - self.old.keys())
        changed = sum(name in self.old and self.old[name] != entry for name, entry in self.new.items())
        names = f" ({listing(map(quote, self.removed))})" if self.removed else ""
        before, after = _phrasings(self.old), _phrasings(self.new)
        return (
            f"entries: {added:,} added, {changed:,} changed, {len(self.removed):,} removed{names}; "
            f"{counted(len(after - before), 'phrasing')} added, {counted(len(before - after), 'phrasing')} removed"
        )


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

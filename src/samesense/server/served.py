"""The folder that is being served, kept up to date."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from samesense.errors import InputError, quote
from samesense.faq.model import Faq
from samesense.matching.matcher import Matcher, load
from samesense.store import MANIFEST, read_manifest
from samesense.tables.cells import label_key
from samesense.text.segmenter import Segmenter

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Loaded:
    matcher: Matcher | None
    faq: Faq | None
    segmenter: Segmenter


class Served:
    """A request reads `current` once and keeps it, so a reload never touches one that is under way."""

    def __init__(self, folder: Path, fields: Iterable[str] = ()) -> None:
        """`fields` are the FAQ's columns that callers may see."""
        self.folder = folder
        self._manifest = self._read_manifest()
        self._complaint = ""
        self.current = self._load()
        self._fields = {label_key(self.faq().fields.column(name)) for name in fields}

    def matcher(self) -> Matcher:
        matcher = self.current.matcher
        if matcher is None:
            raise InputError("this FAQ has no matcher; use /ask, or build it with --matcher")
        return matcher

    def faq(self, filtered_by: Iterable[str] = ()) -> Faq:
        """The FAQ's own message on an unknown column would name the others."""
        faq = self.current.faq
        if faq is None:
            raise InputError("this server holds a model, not an FAQ; use /score or /rank")
        for name in filtered_by:
            if name not in faq.fields:
                raise InputError(f"the FAQ has no column {quote(name)} to filter by")
        return faq

    def public(self, fields: Mapping[str, str]) -> dict[str, str]:
        return {name: value for name, value in fields.items() if label_key(name) in self._fields}

    def refresh(self) -> None:
        if (manifest := self._read_manifest()) == self._manifest:
            return
        try:
            self.current, self._manifest, self._complaint = self._load(), manifest, ""
            log.info("%s: reloaded", self.folder)
        except InputError as error:  # it may be in the middle of a copy; the next look tries again
            if self._complaint != str(error):
                log.warning("still serving the earlier version: %s", error)
            self._complaint = str(error)

    def _read_manifest(self) -> bytes | None:
        try:
            return (self.folder / MANIFEST).read_bytes()
        except OSError:
            return None

    def _load(self) -> Loaded:
        # Requests are spread over the cores, so each takes one. The first call of each loads what is loaded lazily.
        faq = Faq.load(self.folder, threads=1) if read_manifest(self.folder).kind == "faq" else None
        matcher = faq.matcher if faq else load(self.folder, threads=1)
        if faq:
            faq.ask("预热 warm")
        if matcher:
            matcher.score([("预热", "warm")])
        return Loaded(matcher, faq, matcher.segmenter if matcher else Segmenter())

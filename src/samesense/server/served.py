"""The folder that is being served, kept up to date."""

import logging
from dataclasses import dataclass
from pathlib import Path

from samesense.errors import InputError
from samesense.faq.model import Faq
from samesense.matching.matcher import Matcher, load
from samesense.store import MANIFEST, read_manifest

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Loaded:
    matcher: Matcher | None
    faq: Faq | None


class Served:
    """A request reads `current` once and keeps it, so a reload never touches one that is under way."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._manifest = self._read_manifest()
        self._complaint = ""
        self.current = self._load()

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
        return Loaded(matcher, faq)

"""`serve --log`: a line of JSON for each question, and for each piece of feedback."""

import json
import logging
import os
from datetime import UTC, datetime
from pathlib import Path

from samesense.errors import InputError
from samesense.faq.replies import Reply
from samesense.replacing import blamed_on
from samesense.store import MANIFEST

MOST_BYTES = 100 << 20
"""A full log becomes NAME.1.EXT, in place of the one before."""
_OWNER_ONLY = 0o600
_START = b'{"time": '
log = logging.getLogger(__name__)


class QuestionLog:
    """The file is opened for each line, so it may be moved or deleted at any time."""

    def __init__(self, path: Path) -> None:
        self._path, self._earlier = path, path.with_suffix(f".1{path.suffix}")
        self._is_failing = False
        if (path.resolve().parent / MANIFEST).exists():
            raise InputError(f"{path}: is inside a saved folder, which an update replaces; put the log elsewhere")
        with blamed_on(path):
            _refuse_other_file(path)
            _refuse_other_file(self._earlier)
            path.touch(_OWNER_ONLY)
            path.chmod(_OWNER_ONLY)

    def add_reply(self, question: str, reply: Reply) -> None:
        nearest = reply.suggestions[0].id if reply.suggestions else None
        self._add(question=question, id=reply.id, nearest=nearest, score=round(reply.score, 4), helpful=None)

    def add_feedback(self, question: str, entry: str | None, *, helpful: bool) -> bool:
        return self._add(question=question, id=entry, nearest=None, score=None, helpful=helpful)

    def _add(self, **record: object) -> bool:
        """A full disk does not stop the answers."""
        line = json.dumps({"time": datetime.now(UTC).isoformat(timespec="seconds"), **record}, ensure_ascii=False)
        try:
            self._append(f"{line}\n".encode())
            self._is_failing = False
        except OSError as error:
            if not self._is_failing:
                log.warning("%s: cannot be written (%s); questions are not logged", self._path, error.strerror)
            self._is_failing = True
        return not self._is_failing

    def _append(self, line: bytes) -> None:
        if self._path.exists() and self._path.stat().st_size + len(line) > MOST_BYTES:
            self._path.replace(self._earlier)
        with open(self._path, "ab", 0, opener=lambda name, flags: os.open(name, flags, _OWNER_ONLY)) as stream:
            written = stream.write(line)
            if written < len(line):  # half a line would make the whole log unreadable
                stream.truncate(stream.tell() - written)
                raise OSError(0, "no room")


def _refuse_other_file(path: Path) -> None:
    if not path.exists():
        return
    if path.is_file():
        with path.open("rb") as stream:
            if stream.read(len(_START)) in (b"", _START):
                return
    raise InputError(f"{path}: is not a log of samesense's, and --log would write there; name another file")

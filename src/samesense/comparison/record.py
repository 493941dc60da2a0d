"""The file that lets an interrupted comparison carry on."""

import hashlib
import inspect
import json
import sys
from os import PathLike
from pathlib import Path
from typing import Any
from uuid import uuid4

from samesense.errors import InputError
from samesense.nets.base import Net
from samesense.store import to_json
from samesense.training.plan import Plan

_LINE_START = b'{"run": "'
Run = dict[str, Any]


class Record:
    """Finished runs, one JSON line each: figures under a hash of the data and the plan, and none of the texts."""

    def __init__(self, path: str | PathLike[str] | None, data: str) -> None:
        self.path, self.data = None if path is None else Path(path), data
        self.runs: dict[str, Run] = {}
        self._append(b"")
        for line in self.path.read_bytes().splitlines() if self.path else ():
            if line and not line.startswith(_LINE_START[: len(line)]):
                raise InputError(f"{path}: is not a record of comparisons; give --record another name")
            if line.endswith(b"}}"):  # a line that an interruption cut short is passed over
                run = json.loads(line)
                self.runs[run["run"]] = run

    def key(self, plan: Plan) -> str:
        code = None if plan.net_class.__module__.startswith("samesense.") else _code_of(plan.net_class)
        return hashlib.sha256(to_json([self.data, plan.epochs, code, *plan.identity()])).hexdigest()

    def add(self, key: str, run: Run) -> None:
        self.runs[key] = run
        self._append(b"\n" + to_json({"run": key, **run}))

    def _append(self, content: bytes) -> None:
        try:
            if self.path:
                with self.path.open("ab") as stream:
                    stream.write(content)
        except OSError as error:
            raise InputError(f"{self.path}: cannot be written ({error.strerror}); choose another --record") from None


def _code_of(net_class: type[Net]) -> str:
    """So that an edited net of the user's is run again. Where there is no source to tell by, it always is."""
    try:
        return inspect.getsource(sys.modules[net_class.__module__])
    except (OSError, TypeError, KeyError):
        return uuid4().hex

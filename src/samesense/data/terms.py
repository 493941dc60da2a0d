"""The user's dictionary and synonym list."""

import re
from collections.abc import Iterable, Sequence
from os import PathLike

from samesense.errors import InputError, quote
from samesense.tables.decoding import read_lines


def read_dictionary(source: str | PathLike[str] | Iterable[str]) -> list[str]:
    """A word on each line. The frequency and tag that follow it in a jieba dictionary are passed over."""
    if not isinstance(source, str | PathLike):
        return list(source)
    return [re.sub(r"(\s+\d+)?(\s+[a-z]+)?$", "", line) for line in _entries(source)]


def read_synonyms(source: str | PathLike[str] | Iterable[Sequence[str]]) -> list[list[str]]:
    """Terms that mean the same on each line, between commas, semicolons or tabs. The first stands for the rest."""
    is_file = isinstance(source, str | PathLike)
    found = []
    for line in _entries(source) if isinstance(source, str | PathLike) else source:
        terms = re.split(r"[,，、;；\t]", line) if isinstance(line, str) else line
        found.append([term for raw in terms if (term := raw.strip(' "'))])
        if len(found[-1]) == 1 or "=>" in line:
            where = source if is_file else "synonyms"
            raise InputError(
                f"{where}: {quote(line)} is not a list of terms; put two or more on a line, between commas"
            )
    return [terms for terms in found if terms]


def _entries(path: str | PathLike[str]) -> list[str]:
    return [line for line in read_lines(path) if not line.startswith("#")]

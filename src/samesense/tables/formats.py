"""A file, or data in memory, to raw rows. The content decides the format, whatever the extension says."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from os import PathLike
from typing import Any

from samesense.tables import documents, records
from samesense.tables.decoding import decode_lines, open_bytes, peek
from samesense.tables.delimited import find_separator, split_rows
from samesense.tables.headers import is_known
from samesense.tables.raw import Raw
from samesense.tables.workbooks import from_workbook

Source = str | PathLike[str] | Iterable[Any]
"""A path, "-" for standard input, a DataFrame, a Dataset, or a list of tuples or dicts."""
IsHeader = Callable[[list[str]], bool]

_PARQUET = b"PAR1"
_WORKBOOKS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_SAMPLED_LINES = 500
_LONGEST_SAMPLED_LINE = 200_000  # each separator is tried on the sample, which would delay refusing a huge text
_EXCEL_HINT = re.compile(r"sep=(.)\r?\n")
_NO_SEPARATOR = "\x1f"


def source_name(source: Source) -> str:
    if isinstance(source, str | PathLike):
        return "standard input" if source == "-" else str(source)
    return "the data"


@contextmanager
def open_rows(source: Source, encoding: str | None, sheet: str | None, list_header: IsHeader | None) -> Iterator[Raw]:
    """`list_header` is for a file that may be a plain list, which only a header shows to be a table."""
    name = source_name(source)
    if not isinstance(source, str | PathLike):
        yield records.from_memory(source, name)
        return
    with open_bytes(source) as stream:
        magic = peek(stream, 4)
        if magic == _PARQUET:
            yield records.from_parquet(stream, name)
        elif magic in _WORKBOOKS:
            yield from_workbook(stream, name, sheet)
        else:
            yield _from_text(decode_lines(stream, name, encoding), name, sheet, list_header)


def _from_text(lines: Iterator[str], name: str, sheet: str | None, list_header: IsHeader | None) -> Raw:
    sample = list(islice(lines, _SAMPLED_LINES))
    lines = chain(sample, lines)
    start = "".join(sample).lstrip()
    if records.is_json(start):
        return records.from_json(lines, name, start, sheet)
    read_document = documents.reader_for(start, name, may_be_list=list_header is not None)
    if read_document:
        return read_document("".join(lines), name)
    hint = _EXCEL_HINT.match(sample[0])
    if hint:
        rows = split_rows(islice(lines, 1, None), hint[1])
        return Raw(chain([[]], rows), is_sheet=True, is_text=True, has_tabs=hint[1] == "\t")
    separator, width = _separator(sample, list_header)
    return Raw(split_rows(lines, separator, width), is_sheet=True, is_text=True, has_tabs=separator == "\t")


def _separator(sample: list[str], list_header: IsHeader | None) -> tuple[str, int]:
    """With the rows' width. A plain list is still unquoted: that is how a spreadsheet saves a line with a comma."""
    sample = [line for line in sample if len(line) <= _LONGEST_SAMPLED_LINE] or sample
    separator, width = find_separator(sample) or (_NO_SEPARATOR, 1)
    if list_header and separator not in ("\t", _NO_SEPARATOR):
        first_row, *below = islice((row for row in split_rows(sample, separator, width) if len(row) == width), 5)
        under_titles = (row for row in below if sum(map(is_known, row)) >= 2)
        if not any(map(list_header, [first_row, *under_titles])):
            return _NO_SEPARATOR, 1
    return separator, width

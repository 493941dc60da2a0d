"""Unlabelled input: pairs to score and texts to rank."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence, Sized
from itertools import chain, islice
from os import PathLike
from typing import Any

from samesense.errors import InputError, quote
from samesense.tables.cells import SURROGATE, as_text
from samesense.tables.columns import Roles, pair_roles, text_column
from samesense.tables.formats import Source
from samesense.tables.table import LONGEST_TEXT, ReadOptions, Table, cut_or_refuse, read_chunks

CHUNK_ROWS = 32_768
"""Pairs that are read, scored and written at a time, which keeps memory flat."""
_CHUNK_CELLS = 1 << 20
Sides = tuple[list[str], list[str]]
TextTable = tuple[Table, int, list[str]]
"""With its column of texts, by number and by content."""


def chunk_rows(width: int) -> int:
    """Fewer rows at a time where each has many cells, as with a column for each of 1,000 classes."""
    return max(1, min(CHUNK_ROWS, _CHUNK_CELLS // width))


def plain_texts(cells: Iterable[object], what: str, options: ReadOptions, first: int = 0) -> list[str]:
    """Texts that a caller passed, checked. `first` is the index of the first, for messages."""
    given = list(cells)

    def where(at: int) -> str:
        return what if len(given) == 1 and not first else f"{what} at index {first + at}"

    for at, cell in enumerate(given):
        if isinstance(cell, str):
            if not cell.isascii() and SURROGATE.search(cell):
                raise InputError(f"{where(at)} is not valid text; pass it in UTF-8, or check the terminal's encoding")
        elif isinstance(cell, bytes | bytearray | list | tuple | set | dict):
            raise InputError(f"{where(at)} is of the type {type(cell).__name__}; give a string")
    texts = [as_text(cell) for cell in given]
    long = [at for at, text in enumerate(texts) if len(text) > LONGEST_TEXT]
    if long:
        return cut_or_refuse(texts, len(long), where(long[0]), truncate=options.get("truncate", False))
    return texts


def read_texts(source: Source, options: ReadOptions) -> list[str]:
    if isinstance(source, list | tuple) and all(cell is None or isinstance(cell, str) for cell in source):
        return plain_texts(source, "the text", options)
    return text_table(source, options)[2]


def text_table(source: Source, options: ReadOptions, option: str = "--text") -> TextTable:
    (whole,) = text_tables(source, options, option, rows=None)
    return whole


def text_tables(source: Source, options: ReadOptions, option: str, *, rows: int | None) -> Iterator[TextTable]:
    """A list or a table, so many rows at a time."""
    column = None
    for table in read_chunks(source, options, rows=rows, maybe_list=True, keep_blank_rows=True):
        column = text_column(table, options, option) if column is None else column
        yield table, column, table.texts(column, truncate=options.get("truncate", False))


def pair_tables(
    source: Source, options: ReadOptions, remembered: Mapping[str, str], *, outputs: int
) -> Iterator[tuple[Table, Roles, Sides]]:
    """A table in chunks, each with its two columns of texts. Each pair will get so many `outputs`."""
    roles: Roles = {}
    for table in read_chunks(source, options, rows=chunk_rows(outputs), keep_blank_rows=True):
        roles = roles or pair_roles(table, options, remembered)
        left, right = (table.texts(roles[side], truncate=options.get("truncate", False)) for side in ("left", "right"))
        yield table, roles, (left, right)


def pair_chunks(
    source: Source, options: ReadOptions, remembered: Mapping[str, str], *, outputs: int
) -> Iterator[tuple[Sides, Collection[int]]]:
    """Texts, and the rows where they are unclear. Rows of two cells are a pair; anything else is read as a table."""
    if hasattr(source, "columns"):
        if isinstance(source, Sized) and not len(source):
            return
    elif not isinstance(source, str | PathLike | Mapping) and options.keys() <= {"truncate"}:
        rows: Iterator[Any] = iter(source)
        chunk = list(islice(rows, chunk_rows(outputs)))
        if not (chunk and _is_row(chunk[0]) and (isinstance(chunk[0], Mapping) or len(chunk[0]) > 2)):
            first = 0
            while chunk:
                yield _sides(chunk, first, options), ()
                first, chunk = first + len(chunk), list(islice(rows, chunk_rows(outputs)))
            return
        source = chain(chunk, rows)
    for table, _, sides in pair_tables(source, options, remembered, outputs=outputs):
        yield sides, table.shifted


def _is_row(row: object) -> bool:
    return hasattr(row, "__len__") and not isinstance(row, str | bytes)


def _sides(pairs: Sequence[Any], first: int, options: ReadOptions) -> Sides:
    for at, pair in enumerate(pairs, first):
        if not _is_row(pair) or len(pair) != 2:
            raise InputError(f"item {at}, {quote(pair)}, is not a pair; give a list like [(text, text), ...]")
    left, right = (plain_texts(side, "the pair", options, first) for side in zip(*pairs, strict=True))
    return left, right

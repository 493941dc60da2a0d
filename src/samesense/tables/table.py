"""The one reader: any source to a table with its header found, its blank rows gone and its row numbers kept."""

import logging
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, MutableSequence, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import TypedDict

from samesense.errors import InputError, counted, listing, quote
from samesense.tables.cells import SURROGATE, as_list, as_number, as_text, as_yes_no, is_list
from samesense.tables.formats import Source, open_rows, source_name
from samesense.tables.header_row import find_header, names_columns
from samesense.tables.headers import header_key, names_text

LONGEST_TEXT = 5000
"""In characters."""
_SAMPLED_ROWS = 1000
log = logging.getLogger(__name__)


class ReadOptions(TypedDict, total=False):
    """How to read a table. A column is given by its name, or by its number from 1."""

    left: str | int | None
    right: str | int | None
    label: str | int | None
    text: str | int | None
    group: str | int | None
    answer: str | int | None
    alternatives: str | int | Sequence[str | int] | None
    positive: object
    sheet: str | int | None
    encoding: str | None
    truncate: bool


COLUMN_OPTIONS = ("left", "right", "label", "text", "group", "answer")


@dataclass
class Table:
    name: str
    header: list[str] | None
    columns: list[list[object]]
    is_text: bool = False
    numbers: MutableSequence[int] = field(default_factory=lambda: array("q"))
    """Each row's number, as a spreadsheet shows it."""
    shifted: set[int] = field(default_factory=set)
    """Rows with too many cells, which may be a text split at its commas. Their texts read as blank."""

    def __len__(self) -> int:
        return len(self.numbers)

    @classmethod
    def joined(cls, chunks: Sequence["Table"]) -> "Table":
        whole = cls(chunks[0].name, chunks[0].header, [[] for _ in chunks[0].columns], chunks[0].is_text)
        for chunk in chunks:
            whole.shifted |= {len(whole) + row for row in chunk.shifted}
            whole.numbers.extend(chunk.numbers)
            for column, cells in zip(whole.columns, chunk.columns, strict=True):
                column += cells
        return whole

    def title(self, column: int) -> str:
        return quote(self.header[column]) if self.header and self.header[column] else f"column {column + 1}"

    def titles(self, columns: Iterable[int] | None = None) -> str:
        return listing(map(self.title, range(len(self.columns)) if columns is None else columns), most=12)

    def rows_named(self, rows: Iterable[int]) -> str:
        numbers = [self.numbers[row] for row in rows]
        return f"{'row' if len(numbers) == 1 else 'rows'} {listing(numbers)}"

    def strings(self, column: int) -> list[str]:
        return [as_text(cell) for cell in self.columns[column]]

    def lists(self, column: int) -> list[list[str]] | None:
        """None unless the column holds lists. Beside real lists, but not beside written ones, a text is a list."""
        cells = self.columns[column]
        has_real_lists = any(map(is_list, cells))
        lists = []
        for cell in cells:
            items = as_list(cell) if is_list(cell) or not has_real_lists else [as_text(cell)]
            if items is None and as_text(cell).strip():
                return None
            lists.append(items or [])
        return lists if any(lists) or has_real_lists else None

    def texts(self, column: int, *, truncate: bool) -> list[str]:
        if any(map(is_list, self.columns[column][:_SAMPLED_ROWS])):
            raise InputError(f"{self.name}, {self.title(column)}: holds lists; give each text a row of its own")
        texts = self.strings(column)
        for row in self.shifted:
            texts[row] = ""
        if not self.is_text:
            texts = [text if text.isascii() else SURROGATE.sub("\ufffd", text) for text in texts]
        if long := [row for row, text in enumerate(texts) if len(text) > LONGEST_TEXT]:
            where = f"{self.name}, {self.rows_named(long)}, {self.title(column)}"
            return cut_or_refuse(texts, len(long), where, truncate=truncate)
        return texts


def cut_or_refuse(texts: list[str], count: int, where: str, *, truncate: bool) -> list[str]:
    if not truncate:
        raise InputError(
            f"{where}: a text may have at most {LONGEST_TEXT:,} characters; shorten it, or cut it with --truncate"
        )
    log.warning("%s: cut %s at %s characters", where, counted(count, "text"), f"{LONGEST_TEXT:,}")
    return [text[:LONGEST_TEXT] for text in texts]


def read_table(
    source: Source, options: ReadOptions, *, maybe_list: bool = False, keep_blank_rows: bool = False
) -> Table:
    (table,) = read_chunks(source, options, rows=None, maybe_list=maybe_list, keep_blank_rows=keep_blank_rows)
    return table


def read_chunks(
    source: Source, options: ReadOptions, *, rows: int | None, maybe_list: bool = False, keep_blank_rows: bool = False
) -> Iterator[Table]:
    """Tables of so many rows each. With `maybe_list`, commas only separate columns under a header.

    With `keep_blank_rows`, a row of blank cells is a row, so that results line up with the input.
    """
    if unknown := options.keys() - ReadOptions.__optional_keys__:
        raise TypeError(f"unexpected option {unknown.pop()!r}; tables take {listing(ReadOptions.__annotations__)}")
    name = source_name(source)
    given = [str(column) for option in COLUMN_OPTIONS if (column := options.get(option)) is not None]
    asked = {header_key(column) for column in given if not column.isdecimal()}

    def splits(first: list[str]) -> bool:
        are_bare_names = all(len(cell.split()) <= 2 and not cell.startswith(" ") for cell in first)  # as in id,subject
        return bool(given) or ((are_bare_names or any(map(names_text, first))) and names_columns(first, asked))

    sheet = options.get("sheet")
    with open_rows(
        source, options.get("encoding"), None if sheet is None else str(sheet), splits if maybe_list else None
    ) as raw:
        numbered = _filled(raw.rows, name, keep_blank_rows) if raw.is_sheet else raw.numbered()
        start = list(islice(numbered, _SAMPLED_ROWS))
        sample = [row for row in start if _has_content(row[1])] if raw.is_sheet else start
        first_row = sample[0][0] if sample else 0
        header = None if raw.header is None else list(raw.header)
        if raw.is_sheet and (at := find_header([[as_text(cell) for cell in row] for _, row in sample], asked)) >= 0:
            if at:
                log.info("%s: took row %d as the header and passed over the rows above it", name, sample[at][0])
            header = [as_text(cell).strip() for cell in sample[at][1]]
            first_row = sample[at][0] + 1
            sample = sample[at + 1 :]
        elif raw.is_text:
            first_row = 0
        start = [row for row in start if row[0] >= first_row]
        sample = sample or start
        if not sample:
            raise InputError(f"{name}: holds no rows of data")
        width = max(len(header or ()), Counter(len(cells) for _, cells in sample).most_common(1)[0][0])
        if header:
            header += [""] * (width - len(header))
        body = chain(start, numbered)
        while len(
            table := _fill(
                Table(name, header, [[] for _ in range(width)], raw.is_text), islice(body, rows), raw.has_tabs
            )
        ):
            yield table


def _has_content(cells: Sequence[object]) -> bool:
    return any(map(str.strip, map(as_text, cells)))


def _filled(
    rows: Iterable[Sequence[object]], name: str, keep_blank_rows: bool
) -> Iterator[tuple[int, Sequence[object]]]:
    """Numbered rows that hold something. A blank line is no row, but a row of blank cells is worth a word."""
    blank = 0
    for number, cells in enumerate(rows, 1):
        if _has_content(cells) or (keep_blank_rows and len(cells) > 1):
            yield number, cells
        else:
            blank += len(cells) > 1
    if blank:
        log.warning("%s: passed over %s with every cell blank", name, counted(blank, "row"))


def _fill(table: Table, rows: Iterable[tuple[int, Sequence[object]]], has_tabs: bool) -> Table:
    width = len(table.columns)
    cells: list[object] = []
    extra: dict[int, list[str]] = {}
    for number, row in rows:
        if len(row) != width:
            if more := [text for cell in row[width:] if (text := as_text(cell)).strip()]:
                extra[len(table)] = more
            row = [*row, *[""] * width][:width]
        cells += row
        table.numbers.append(number)
    table.columns = [cells[column::width] for column in range(width)]
    if extra:
        _settle_long_rows(table, extra, has_tabs)
    return table


def _settle_long_rows(table: Table, extra: dict[int, list[str]], has_tabs: bool) -> None:
    """A usual label in the last column shows that nothing before it has moved.

    So do tabs, where the extra cells are too many to be a slip.
    """
    last = table.strings(-1)
    usual = {cell for row, cell in enumerate(last) if row not in extra and cell.strip()}
    table.shifted = {row for row in extra if last[row] not in usual and as_yes_no(last[row]) is None}
    ends_in_labels = all(as_number(cell) is not None or as_yes_no(cell) is not None for cell in usual)
    if has_tabs and not ends_in_labels and sum(map(len, extra.values())) > 1:
        table.shifted = set()
    for row in table.shifted:
        table.columns[-1][row] = ",".join([last[row], *extra[row]])
    if table.shifted:
        log.warning(
            "%s, %s: more cells than columns, so the texts are unclear and not used; "
            "put quotes around texts that hold the separator",
            table.name, table.rows_named(sorted(table.shifted)),
        )  # fmt: skip
    if trailing := sorted(extra.keys() - table.shifted):
        log.warning("%s, %s: passed over cells beyond the last column", table.name, table.rows_named(trailing))

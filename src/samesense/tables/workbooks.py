"""Excel and OpenDocument workbooks."""

import logging
from typing import IO, Any

from samesense.errors import InputError, listing, quote
from samesense.tables.cells import Linked, as_text
from samesense.tables.headers import is_known
from samesense.tables.raw import Raw

_HEADER_ROWS = 10
log = logging.getLogger(__name__)


def from_workbook(stream: IO[bytes], name: str, wanted: str | None) -> Raw:
    """`wanted` is a sheet's name, or its number from 1."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(stream)
        titles = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        if wanted is not None:
            titles = [_title(wanted, book.sheet_names, titles, name)]
        sheets = [book.get_sheet_by_name(title, load_merged_cells=True, load_hyperlinks=True) for title in titles]
    except CalamineError as error:
        raise InputError(f"{name}: not a readable workbook ({error}); save it again as .xlsx or CSV") from None
    sheets = [sheet for sheet in sheets if sheet.height]
    if not sheets:
        return Raw(iter(()), is_sheet=True)
    sheet = _with_the_table(sheets)
    if len(sheets) > 1:
        others = listing(quote(other.name) for other in sheets if other is not sheet)
        log.warning("%s: read the sheet %s, not %s; --sheet names another", name, quote(sheet.name), others)
    rows = sheet.to_python(skip_empty_area=False)
    _attach_links(sheet, rows)
    _fill_merged_cells(sheet, rows)
    return Raw(iter(rows), is_sheet=True)


def _title(wanted: str, titles: list[str], visible: list[str], name: str) -> str:
    for title in titles:
        if title.strip().casefold() == wanted.strip().casefold():
            return title
    if wanted.isdecimal() and 1 <= int(wanted) <= len(visible):
        return visible[int(wanted) - 1]
    raise InputError(f"{name}: has no sheet {quote(wanted)}; give --sheet one of {listing(map(quote, titles))}")


def _with_the_table(sheets: list[Any]) -> Any:
    """The first that has a header; or else the first, unless it is a mere note beside a larger one."""
    for sheet in sheets:
        rows = sheet.to_python(nrows=_HEADER_ROWS)
        if sheet.height > 1 and any(sum(is_known(as_text(cell)) for cell in row) >= 2 for row in rows):
            return sheet
    largest = max(sheet.height * sheet.width for sheet in sheets)
    return next(sheet for sheet in sheets if 2 * sheet.height * sheet.width > largest)


def _attach_links(sheet: Any, rows: list[list[Any]]) -> None:
    from python_calamine import HyperlinksNotSupported

    try:
        links = sheet.hyperlinks
    except HyperlinksNotSupported:
        return
    for link in links:
        (top, left), (bottom, right) = link.range
        address = link.target and link.target + (f"#{link.location}" if link.location else "")
        for row in rows[top : bottom + 1] if address else ():
            row[left : right + 1] = [
                Linked(cell, address) if isinstance(cell, str) else cell for cell in row[left : right + 1]
            ]


def _fill_merged_cells(sheet: Any, rows: list[list[Any]]) -> None:
    """A cell merged downwards, such as one answer beside several questions, belongs to each of its rows."""
    for (top, column), (bottom, last_column) in sheet.merged_cell_ranges or []:
        if column == last_column and column < len(rows[0]):
            for row in rows[top + 1 : bottom + 1]:
                row[column] = rows[top][column]

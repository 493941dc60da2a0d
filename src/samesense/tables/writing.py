"""Rows to a file or to stdout. A text never becomes a formula, and a failed write leaves the old file whole."""

import csv
import gzip
import io
import json
import os
import pickle
import re
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any, TextIO, cast

from samesense.errors import InputError
from samesense.log import for_terminal
from samesense.replacing import blamed_on, copy_access, draft_beside, refuse_read_only
from samesense.store import refuse_saved_file
from samesense.tables.cells import as_number, as_text
from samesense.tables.inputs import chunk_rows

Rows = Iterable[Sequence[object]]
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_EXCEL_ROWS, _EXCEL_CHARACTERS = 1_048_576, 32_767


def write_rows(rows: Rows, path: Path | None, *, source: str | None = None) -> None:
    """The first row is the header. The extension picks the format; without a path, CSV goes to stdout."""
    if path is None:
        if sys.stdout.isatty():
            rows = ([for_terminal(as_text(cell)) for cell in row] for row in rows)
        _write_delimited(rows, sys.stdout, ",")
        return
    check_output(path, [source])
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in (".xls", ".xlsm", ".ods"):
        raise InputError(f"{path}: cannot write {suffix} files; name the output .xlsx or .csv")
    with _replacing(path) as stream:
        if suffix == ".xlsx":
            _write_workbook(rows, stream, path)
        elif suffix == ".parquet":
            _write_parquet(rows, stream)
        else:
            is_json = suffix in (".json", ".jsonl", ".ndjson")
            # Excel reads a text file as UTF-8 only if it starts with a byte order mark.
            text = io.TextIOWrapper(stream, "utf-8" if is_json else "utf-8-sig", "backslashreplace", newline="")
            if is_json:
                _write_json(rows, text, one_a_line=suffix != ".json")
            else:
                _write_delimited(rows, text, "\t" if suffix in (".tsv", ".txt") else ",")
            text.detach()


def file_writer(path: Path, kinds: Sequence[str], sources: Sequence[str | None] = ()) -> Callable[[bytes], None]:
    """Checks the place now, before the work, and gives a function that writes the file whole."""
    if path.suffix.lower()[1:] not in kinds:
        raise InputError(f"{path}: name it {' or '.join(f'.{kind}' for kind in kinds)}")
    if path.is_dir() or not path.resolve().parent.is_dir():
        raise InputError(f"{path}: cannot be written; name a file in a folder that exists")
    check_output(path, sources)

    def write(content: bytes) -> None:
        with _replacing(path) as stream:
            stream.write(content)

    return write


def check_output(path: Path, sources: Sequence[str | None]) -> None:
    if any(source and path.exists() and Path(source).exists() and path.samefile(source) for source in sources):
        raise InputError(f"{path}: the output would overwrite its own input; give it another name")
    if path.is_file():
        refuse_saved_file(path)
        refuse_read_only(path)


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    zipped = path.suffix.lower() == ".gz"
    if path.exists() and not path.is_file():  # a pipe or a device
        with blamed_on(path), _opened(path, zipped=zipped) as stream:
            yield stream
        return
    with draft_beside(path) as draft:
        with _opened(draft, zipped=zipped) as stream:
            yield stream
        with draft.open("rb+") as written:  # or a power cut could leave an empty file in the old one's place
            os.fsync(written.fileno())
        if path.exists():
            copy_access(path, draft)
        draft.replace(path.resolve())


def _opened(path: Path, *, zipped: bool) -> IO[bytes]:
    return cast(IO[bytes], gzip.open(path, "wb")) if zipped else path.open("wb")


def _write_delimited(rows: Rows, stream: TextIO, separator: str) -> None:
    def guarded(cell: object) -> object:
        if isinstance(cell, str) and _FORMULA.match(cell) and as_number(cell) is None:
            return "'" + cell
        return cell

    csv.writer(stream, delimiter=separator, lineterminator="\n").writerows(map(guarded, row) for row in rows)


def _write_json(rows: Rows, stream: TextIO, *, one_a_line: bool) -> None:
    rows = iter(rows)
    header = next(rows)
    stream.write("" if one_a_line else "[\n")
    for number, row in enumerate(rows):
        record = {name: None if cell != cell else cell for name, cell in zip(header, row, strict=True)}
        stream.write("" if not number else "\n" if one_a_line else ",\n")
        stream.write(json.dumps(record, ensure_ascii=False, default=str))
    stream.write("\n" if one_a_line else "\n]\n")


def _write_workbook(rows: Rows, stream: IO[bytes], path: Path) -> None:
    import xlsxwriter

    zipped = io.BytesIO()  # a zip file that fails half way complains again when it is collected
    try:
        with xlsxwriter.Workbook(zipped, {"constant_memory": True}) as book:
            _fill_sheet(book.add_worksheet(), rows, path)
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None  # the OSError inside it
    stream.write(zipped.getbuffer())


def _fill_sheet(sheet: Any, rows: Rows, path: Path) -> None:
    for at, row in enumerate(rows):
        if at == _EXCEL_ROWS or any(len(as_text(cell)) > _EXCEL_CHARACTERS for cell in row):
            raise InputError(f"{path}: row {at + 1} is past what Excel holds; name the output .csv")
        for column, cell in enumerate(row):
            if isinstance(cell, int | float) and abs(cell) < 1e15:  # Excel rounds longer numbers
                sheet.write(at, column, cell)
            elif text := as_text(cell):
                sheet.write_string(at, column, text)


def _write_parquet(rows: Rows, stream: IO[bytes]) -> None:
    """A column's type is known only after its last row, so the rows wait in a temporary file."""
    import pyarrow
    import pyarrow.parquet

    def cells_at(place: int) -> Any:
        waiting.seek(place)
        return pickle.load(waiting)

    def type_of(places: Sequence[int]) -> Any:
        """One that holds every value exactly; None for a column that mixes, say, numbers and words."""
        try:
            found = {pyarrow.schema({"": pyarrow.array(cells_at(place)).type}) for place in places}
            kind = pyarrow.unify_schemas(list(found), promote_options="permissive").types[0]
            for place in places if len(found) > 1 else ():
                typed(kind, cells_at(place))
        except (pyarrow.ArrowException, OverflowError):
            return None
        return kind

    def typed(kind: Any, cells: Sequence[object]) -> Any:
        return pyarrow.array(map(as_text, cells), "string") if kind is None else pyarrow.array(cells).cast(kind)

    rows = iter(rows)
    header = next(rows)
    with tempfile.TemporaryFile() as waiting:
        columns: list[list[int]] = [[] for _ in header]
        while block := list(islice(rows, chunk_rows(len(header)))):
            for places, cells in zip(columns, zip(*block, strict=True), strict=True):
                places.append(waiting.tell())
                pickle.dump(cells, waiting)
        kinds = list(map(type_of, columns))
        types = (pyarrow.string() if kind is None else kind for kind in kinds)
        with pyarrow.parquet.ParquetWriter(stream, pyarrow.schema(zip(header, types, strict=True))) as writer:
            for starts in zip(*columns, strict=True):
                writer.write_table(pyarrow.table(list(map(typed, kinds, map(cells_at, starts))), schema=writer.schema))

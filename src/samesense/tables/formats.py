"""A file, or data in memory, to raw rows. The content decides the format, whatever the extension says."""

import gzip
import io
import json
import logging
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from os import PathLike
from pathlib import Path
from typing import IO, Any, cast

from samesense.errors import InputError, listing, quote
from samesense.tables.delimited import find_separator, split_rows

Source = str | PathLike[str] | Iterable[Any]
"""A path, "-" for standard input, a DataFrame, a Dataset, or a list of tuples or dicts."""

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "big5", "cp1252")
_DETECTED_BYTES = 16 << 20
_LONGEST_SAMPLED_LINE = 200_000  # each separator is tried on the sample, which would delay refusing a huge text
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Raw:
    rows: Iterator[Sequence[object]]
    header: Sequence[str] | None = None
    """Given where the format names its columns itself."""
    is_sheet: bool = False
    """Whether titles and a header may stand among the first rows."""
    is_text: bool = False
    """Whether every cell is a string because the format has no other type."""


def source_name(source: Source) -> str:
    if isinstance(source, str | PathLike):
        return "standard input" if source == "-" else str(source)
    return "the data"


@contextmanager
def open_bytes(path: str | PathLike[str]) -> Iterator[IO[bytes]]:
    """A seekable stream of the file's content, unzipped."""
    with ExitStack() as stack:
        try:
            stream: IO[bytes] = sys.stdin.buffer if path == "-" else stack.enter_context(Path(path).open("rb"))
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}; check the path") from None
        if path == "-" or not stream.seekable():
            shutil.copyfileobj(stream, stream := stack.enter_context(tempfile.TemporaryFile()))
            stream.seek(0)
        if peek(stream, 2) == b"\x1f\x8b":
            stream = cast(IO[bytes], stack.enter_context(gzip.GzipFile(fileobj=stream, mode="rb")))
        try:
            yield stream
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InputError(f"{path}: the gzip file is damaged ({error}); get a whole copy") from None


def peek(stream: IO[bytes], count: int) -> bytes:
    start = stream.read(count)
    stream.seek(0)
    return start


def decode_lines(stream: IO[bytes], name: str, encoding: str | None) -> Iterator[str]:
    if encoding is None:
        import chardet

        start = peek(stream, _DETECTED_BYTES)
        found = chardet.detect(start, max_bytes=_DETECTED_BYTES, include_encodings=_ENCODINGS, compat_names=False)
        encoding = (found["encoding"] or "utf-8").replace("ascii", "utf-8")
        if not encoding.startswith("utf"):
            log.info("%s: read as %s; if its text looks wrong, give --encoding", name, encoding)
    try:
        lines = io.TextIOWrapper(stream, encoding, newline="")
        yield next(lines, "").removeprefix("\ufeff")
        yield from lines
    except LookupError:
        raise InputError(f"there is no encoding {quote(encoding)}; try utf-8, gb18030, big5 or cp1252") from None
    except UnicodeError:
        raise InputError(f"{name}: this is not {encoding} text; save it as UTF-8, or give --encoding") from None


def read_lines(path: str | PathLike[str]) -> list[str]:
    with open_bytes(path) as stream:
        return [line.strip() for line in decode_lines(stream, str(path), None) if line.strip()]


@contextmanager
def open_rows(source: Source, encoding: str | None, splits: Callable[[list[str]], bool] | None) -> Iterator[Raw]:
    """`splits` is for files that may be plain lists: from the first row, it says whether separators are meant."""
    name = source_name(source)
    if not isinstance(source, str | PathLike):
        yield _from_memory(source, name)
        return
    with open_bytes(source) as stream:
        magic = peek(stream, 4)
        if magic == b"PAR1":
            yield _from_parquet(stream, name)
        elif magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
            yield _from_workbook(stream, name)
        else:
            yield _from_text(decode_lines(stream, name, encoding), name, splits)


def _from_text(lines: Iterator[str], name: str, splits: Callable[[list[str]], bool] | None) -> Raw:
    sample = list(islice(lines, 500))
    lines = chain(sample, lines)
    start = "".join(sample).lstrip()
    if re.match(r'(\[\s*)*(\{\s*"[^"]*"\s*:|\[\s*"[^"]*"\s*[,\]])', start):
        return _from_json(lines, name, one_a_line=sum(map(_is_json, start.splitlines()[:2])) == 2)
    if declared := re.match(r"sep=(.)\r?\n", sample[0]):  # Excel's own hint
        return Raw(chain([[]], split_rows(islice(lines, 1, None), declared[1])), is_sheet=True, is_text=True)
    sample = [line for line in sample if len(line) <= _LONGEST_SAMPLED_LINE] or sample
    found = find_separator(sample)
    if found and splits and found[0] != "\t":
        first = next(row for row in split_rows(sample, *found) if len(row) == found[1])
        found = found if splits(first) else None
    # A plain list is still unquoted, since that is how a spreadsheet saves a line that holds a comma.
    return Raw(split_rows(lines, *(found or ("\x1f", 1))), is_sheet=True, is_text=True)


def _is_json(line: str) -> bool:
    try:
        json.loads(line or "0")
    except ValueError:
        return False
    return True


def _from_json(lines: Iterator[str], name: str, *, one_a_line: bool) -> Raw:
    def parse(text: str, first_line: int) -> Any:
        try:
            return json.loads(text)
        except json.JSONDecodeError as error:
            line = first_line + error.lineno - 1
            raise InputError(f"{name}, line {line}: not valid JSON ({error.msg}); mend that line") from None

    if one_a_line:
        return _from_records((parse(line.rstrip(), at) for at, line in enumerate(lines, 1) if line.strip()), name)
    document = parse("".join(lines), 1)
    if isinstance(document, dict):
        lists = {key: value for key, value in document.items() if isinstance(value, list)}
        tables = [key for key, value in lists.items() if value and isinstance(value[0], list | dict)]
        if len(tables) > 1:
            raise InputError(f"{name}: holds several tables ({listing(map(quote, tables))}); save the one you mean")
        document = lists[tables[0]] if tables else document if lists == document else [document]
    return _from_memory(document, name)


def _from_memory(data: Any, name: str) -> Raw:
    if hasattr(data, "itertuples"):  # pandas
        named = any(isinstance(column, str) for column in data.columns)
        return Raw(data.itertuples(index=False, name=None), [str(column) for column in data.columns] if named else None)
    if hasattr(data, "iter_rows"):  # Polars
        return Raw(data.iter_rows(), data.columns)
    if isinstance(data, Mapping):
        return Raw(zip_longest(*data.values()), [str(key) for key in data])
    if not isinstance(data, Iterable):
        raise InputError(f"expected a path, a DataFrame, a Dataset or a list of tuples, not {type(data).__name__}")
    return _from_records(iter(data), name)


def _from_records(records: Iterator[Any], name: str) -> Raw:
    sample = list(islice(records, 1000))
    keys = list({key: None for record in sample if isinstance(record, Mapping) for key in record})
    seen = set(keys)

    def cells(number: int, record: Any) -> Sequence[object]:
        if isinstance(record, Mapping) != bool(keys):
            raise InputError(f"{name}, row {number}: some rows name their fields and some do not; make them alike")
        if keys:
            if late := record.keys() - seen:
                log.warning(
                    "%s, row %d: passed over %s, which the first rows lack", name, number, listing(map(quote, late))
                )
                seen.update(late)
            return [record.get(key) for key in keys]
        return list(record) if isinstance(record, Iterable) and not isinstance(record, str) else [record]

    rows = (cells(number, record) for number, record in enumerate(chain(sample, records), 1))
    return Raw(rows, [str(key) for key in keys] or None)


def _from_parquet(stream: IO[bytes], name: str) -> Raw:
    import pyarrow
    import pyarrow.parquet

    def rows() -> Iterator[Any]:
        try:
            file = pyarrow.parquet.ParquetFile(stream)
            yield file.schema_arrow.names
            for batch in file.iter_batches():
                yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)
        except (pyarrow.ArrowException, OSError) as error:
            raise InputError(f"{name}: the Parquet file is damaged ({error}); get a whole copy") from None

    found = rows()
    return Raw(found, next(found))


def _from_workbook(stream: IO[bytes], name: str) -> Raw:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(stream)
        every_sheet = (book.get_sheet_by_name(title, load_merged_cells=True) for title in book.sheet_names)
        sheets = [sheet for sheet in every_sheet if sheet.height]
    except CalamineError as error:
        raise InputError(f"{name}: not a readable workbook ({error}); save it again as .xlsx or CSV") from None
    if len(sheets) > 1:
        log.warning("%s: read only the first of its %d sheets, %s", name, len(sheets), quote(sheets[0].name))
    rows = sheets[0].to_python(skip_empty_area=False) if sheets else []
    # A cell merged downwards, such as one answer beside several questions, belongs to each of its rows.
    for (top, column), (bottom, last_column) in (sheets[0].merged_cell_ranges if sheets else None) or []:
        if column == last_column and rows and column < len(rows[0]):
            for row in rows[top + 1 : bottom + 1]:
                row[column] = rows[top][column]
    return Raw(iter(rows), is_sheet=True)

"""Formats whose rows are records: JSON, Parquet and data in memory."""

import json
import logging
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice, zip_longest
from typing import IO, Any

from samesense.errors import InputError, listing, quote
from samesense.tables.raw import Raw

_JSON_START = re.compile(r'(\[\s*)*(\{\s*"[^"]*"\s*:|\[\s*"[^"]*"\s*[,\]])')
_SAMPLED_RECORDS = 1000
log = logging.getLogger(__name__)


def is_json(start: str) -> bool:
    return bool(_JSON_START.match(start))


def from_json(lines: Iterator[str], name: str, start: str, sheet: str | None) -> Raw:
    """`start` is the text's first lines, and `sheet` the key of the table to take where there are several."""

    def parse(text: str, first_line: int) -> Any:
        try:
            return json.loads(text)
        except json.JSONDecodeError as error:
            line = first_line + error.lineno - 1
            raise InputError(f"{name}, line {line}: not valid JSON ({error.msg}); mend that line") from None

    if _has_a_record_a_line(start):
        return _from_records((parse(line.rstrip(), at) for at, line in enumerate(lines, 1) if line.strip()), name)
    document = parse("".join(lines), 1)
    return from_memory(_table_inside(document, name, sheet) if isinstance(document, dict) else document, name)


def _has_a_record_a_line(start: str) -> bool:
    first_two = list(islice(filter(str.strip, start.split("\n")), 2))
    try:
        json.loads(first_two[0])
    except ValueError:
        return False
    return len(first_two) == 2


def _table_inside(document: dict[str, Any], name: str, sheet: str | None) -> Any:
    """Records under a wrapping key, at any depth; or else a list for each column; or else a single record."""
    tables = dict(_wrapped_tables(document, ""))
    if sheet in tables:
        return tables[sheet]
    if len(tables) > 1:
        raise InputError(f"{name}: holds several tables ({listing(map(quote, tables))}); name one with --sheet")
    if tables:
        return next(iter(tables.values()))
    return document if all(isinstance(value, list) for value in document.values()) else [document]


def _wrapped_tables(document: dict[str, Any], path: str) -> Iterator[tuple[str, list[Any]]]:
    for key, value in document.items():
        if isinstance(value, list) and value and isinstance(value[0], list | dict):
            yield path + key, value
        elif isinstance(value, dict):
            yield from _wrapped_tables(value, f"{path}{key}.")


def from_memory(data: Any, name: str) -> Raw:
    if hasattr(data, "itertuples"):  # pandas
        is_named = any(isinstance(column, str) for column in data.columns)
        return Raw(data.itertuples(index=False, name=None), list(map(str, data.columns)) if is_named else None)
    if hasattr(data, "iter_rows"):  # Polars
        return Raw(data.iter_rows(), data.columns)
    if isinstance(data, Mapping):
        return Raw(zip_longest(*data.values()), list(map(str, data)))
    if not isinstance(data, Iterable):
        raise InputError(f"expected a path, a DataFrame, a Dataset or a list of tuples, not {type(data).__name__}")
    return _from_records(iter(data), name)


def _from_records(records: Iterator[Any], name: str) -> Raw:
    sample = list(islice(records, _SAMPLED_RECORDS))
    records = chain(sample, records)
    if sample and isinstance(sample[0], Mapping) and any(isinstance(value, Mapping) for value in sample[0].values()):
        sample, records = list(map(_flattened, sample)), map(_flattened, records)
    keys = list({key: None for record in sample if isinstance(record, Mapping) for key in record})
    seen = set(keys)

    def cells(number: int, record: Any) -> Sequence[object]:
        if isinstance(record, Mapping) != bool(keys):
            raise InputError(f"{name}, row {number}: some rows name their fields and some do not; make them alike")
        if not keys:
            return list(record) if isinstance(record, Iterable) and not isinstance(record, str) else [record]
        late = record.keys() - seen
        if late:
            log.warning(
                "%s, row %d: passed over %s, which the first rows lack", name, number, listing(map(quote, late))
            )
            seen.update(late)
        return [record.get(key) for key in keys]

    return Raw((cells(number, record) for number, record in enumerate(records, 1)), list(map(str, keys)) or None)


def _flattened(record: Any) -> Any:
    """The fields of a record inside a record are columns too, under its key where their own names are taken."""
    if not isinstance(record, Mapping):
        return record
    flat = {key: value for key, value in record.items() if not isinstance(value, Mapping)}
    for key, inner in record.items():
        if isinstance(inner, Mapping):
            flat |= {f"{key}.{name}" if name in flat else name: value for name, value in inner.items()}
    return flat


def from_parquet(stream: IO[bytes], name: str) -> Raw:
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

    header_and_rows = rows()
    return Raw(header_and_rows, next(header_and_rows))

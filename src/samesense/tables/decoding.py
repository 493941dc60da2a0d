"""A path to its bytes, and bytes to lines of text."""

import gzip
import io
import logging
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path
from typing import IO, cast

from samesense.errors import InputError, quote

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "big5", "cp1252")
_DETECTED_BYTES = 16 << 20
_WINDOWS_BIG5_EURO = b"\xa3\xe1"  # the detector's Big5 lacks it
log = logging.getLogger(__name__)


@contextmanager
def open_bytes(path: str | PathLike[str]) -> Iterator[IO[bytes]]:
    """A seekable stream of the file's content, unzipped."""
    with ExitStack() as stack:
        try:
            stream: IO[bytes] = sys.stdin.buffer if path == "-" else stack.enter_context(Path(path).open("rb"))
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}; check the path") from None
        if path == "-" or not stream.seekable():
            copy = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(stream, copy)
            copy.seek(0)
            stream = copy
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
        encoding = _detected(peek(stream, _DETECTED_BYTES))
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


def _detected(start: bytes) -> str:
    import chardet

    sample = start.replace(_WINDOWS_BIG5_EURO, b"")
    found = chardet.detect(sample, max_bytes=_DETECTED_BYTES, include_encodings=_ENCODINGS, compat_names=False)
    encoding = (found["encoding"] or "utf-8").replace("ascii", "utf-8")
    return "cp950" if encoding.startswith("big5") and sample != start else encoding

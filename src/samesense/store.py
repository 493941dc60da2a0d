"""Saved folders: plain files under a manifest with a format number and checksums, replaced whole or not at all."""

import ctypes
import hashlib
import json
import os
import re
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

from samesense.errors import InputError, listing, quote

FORMAT = 2
MANIFEST = "samesense.json"
Files = Mapping[str, bytes]
_PLAIN_NAME = re.compile(r"\w[\w.-]*")
_DESKTOP_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}


def to_json(value: object, indent: int | None = None) -> bytes:
    return json.dumps(value, ensure_ascii=False, indent=indent).encode("utf-8", "surrogatepass")


def read_folder(folder: Path) -> Files:
    """Every file that the manifest lists, checked against it."""
    files = {}
    for name, checksum in _read_manifest(folder).items():
        try:
            files[name] = (folder / name).read_bytes()
        except OSError as error:
            raise InputError(f"{folder}: cannot read {name} ({error.strerror}); copy the whole folder again") from None
        if hashlib.sha256(files[name]).hexdigest() != checksum:
            raise InputError(f"{folder}: {name} is damaged or was edited; copy the whole folder again")
    return files


@contextmanager
def open_folder(folder: Path, needed: str) -> Iterator[Files]:
    """The files, with any failure to make sense of them blamed on the folder. `needed` marks its kind."""
    if needed not in (files := read_folder(folder)):
        raise InputError(
            f"{folder}: has no {needed}; `samesense faq` and Faq.load take an FAQ, and the other commands a model"
        )
    try:
        yield files
    except InputError:
        raise
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise InputError(f"{folder}: is not whole ({error}); copy the whole folder again") from error


def check_destination(folder: Path, *, overwrite: bool) -> None:
    """Fail now if `write_folder` would."""
    with _draft_beside(folder):
        _check_replaceable(folder, overwrite)


def write_folder(folder: Path, files: Files, *, overwrite: bool) -> None:
    checksums = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    with _draft_beside(folder) as draft:
        for name, content in {**files, MANIFEST: to_json({"format": FORMAT, "sha256": checksums}, 2)}.items():
            with (draft / name).open("wb") as stream:
                stream.write(content)
                stream.flush()
                os.fsync(stream.fileno())
        _check_replaceable(folder, overwrite)
        if (target := folder.resolve()).exists():
            shutil.copymode(target, draft)
            _exchange(draft, target)
        else:
            draft.rename(target)


def _read_manifest(folder: Path) -> dict[str, str]:
    if not folder.is_dir():
        raise InputError(f"{folder}: there is no such folder; give the one that --out named")
    if not (folder / MANIFEST).is_file():
        raise InputError(f"{folder}: has no {MANIFEST}, so samesense did not write it; check the path")
    try:
        manifest: Any = json.loads((folder / MANIFEST).read_bytes())
        is_newer = manifest["format"] > FORMAT
        checksums = {} if is_newer else dict(manifest["sha256"])
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(f"{folder}: {MANIFEST} is damaged; copy the whole folder again") from None
    if is_newer:
        raise InputError(
            f"{folder}: has format {manifest['format']}, and this samesense reads {FORMAT}; upgrade samesense"
        )
    for name in checksums:
        if not _PLAIN_NAME.fullmatch(name) or not (folder / name).resolve().is_relative_to(folder.resolve()):
            raise InputError(f"{folder}: {quote(name)} leads out of the folder; copy the files themselves into it")
    return checksums


def _check_replaceable(folder: Path, overwrite: bool) -> None:
    if not folder.exists():
        return
    if not folder.is_dir():
        raise InputError(f"{folder}: is a file; name a new folder")
    if folder.resolve() == Path.cwd().resolve() or os.path.ismount(folder.resolve()):
        raise InputError(
            f"{folder}: the current folder or a mount point cannot be replaced; name a new folder inside it"
        )
    if not (present := {path.name for path in folder.iterdir()} - _DESKTOP_LITTER):
        return
    if MANIFEST not in present:
        raise InputError(f"{folder}: holds files that samesense did not write; name a new folder")
    if not overwrite:
        raise InputError(
            f"{folder}: already holds a model or an FAQ; replace it with --overwrite, or name a new folder"
        )
    if foreign := sorted(present - {MANIFEST, *_read_manifest(folder)}):
        raise InputError(f"{folder}: replacing it would delete {listing(map(quote, foreign))}; move that out first")


@contextmanager
def _draft_beside(folder: Path) -> Iterator[Path]:
    target = folder.resolve()
    draft = target.parent / f".{target.name}.{uuid4().hex[:8]}.partial"
    try:
        draft.mkdir(parents=True)
        yield draft
    except OSError as error:
        raise InputError(f"{folder}: cannot be written ({error.strerror}); name another folder") from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _exchange(draft: Path, target: Path) -> None:
    """Swap two folders: in one step where the system can, and otherwise with the old one whole throughout."""
    paths = os.fsencode(draft), os.fsencode(target)
    system = None if sys.platform == "win32" else ctypes.CDLL(None)
    here, swap = -100, 2  # AT_FDCWD and RENAME_EXCHANGE
    if (call := getattr(system, "renameat2", None)) and call(here, paths[0], here, paths[1], swap) == 0:
        return
    aside = draft.with_suffix(".old")
    target.rename(aside)
    try:
        draft.rename(target)
    except OSError:
        aside.rename(target)
        raise
    aside.rename(draft)

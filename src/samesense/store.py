"""Saved folders: plain files under a manifest with a format number, a kind and checksums."""

import hashlib
import json
import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from samesense.errors import InputError, is_out_of_memory, listing, quote
from samesense.replacing import copy_access, draft_beside, exchange, locked, refuse_read_only, remove_stale_drafts

FORMAT = 2
MANIFEST = "samesense.json"
Files = Mapping[str, bytes]
Kind = Literal["matcher", "faq", "index", "encoder"]
_WHO_TAKES_WHAT = "`samesense faq` and Faq.load take an FAQ, Index.load an index, and the other commands a matcher"
_PLAIN_NAME = re.compile(r"\w[\w.-]*")
_DESKTOP_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}
_MOST_READS = 50
_SWAP_SECONDS = 0.05  # ample for the two renames that replace a folder outside Linux


@dataclass(frozen=True)
class Manifest:
    kind: Kind
    sha256: dict[str, str]


def to_json(value: object, indent: int | None = None) -> bytes:
    return json.dumps(value, ensure_ascii=False, indent=indent).encode("utf-8", "surrogatepass")


def own_version() -> str:
    from importlib.metadata import version  # slow to import, and only saving needs it

    return version("samesense")


def read_manifest(folder: Path) -> Manifest:
    if not folder.is_dir():
        raise InputError(f"{folder}: there is no such folder; give the one that --out named")
    try:
        saved = json.loads((folder / MANIFEST).read_bytes())
        number = int(saved["format"])
        checksums = dict(saved["sha256"]) if number <= FORMAT else {}
    except FileNotFoundError:
        raise InputError(f"{folder}: has no {MANIFEST}, so samesense did not write it; check the path") from None
    except PermissionError:
        raise InputError(f"{folder}: this user may not read it; change its owner or its modes") from None
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(f"{folder}: {MANIFEST} is damaged; copy the whole folder again") from None
    if number > FORMAT:
        raise InputError(f"{folder}: has format {number}, and this samesense reads up to {FORMAT}; upgrade samesense")
    for name in checksums:
        if not _PLAIN_NAME.fullmatch(name) or not (folder / name).resolve().is_relative_to(folder.resolve()):
            raise InputError(f"{folder}: {quote(name)} leads out of the folder; copy the files themselves into it")
    kind_in_format_1 = "faq" if "faq.json" in checksums else "matcher"
    return Manifest(saved.get("kind", kind_in_format_1), checksums)


def read_folder(folder: Path) -> tuple[Manifest, dict[str, bytes]]:
    """Every file that the manifest lists, checked against it. A folder that is replaced meanwhile is read again."""
    for _ in range(_MOST_READS):
        before = _identity(folder)
        try:
            manifest = read_manifest(folder)
            return manifest, {name: _read_file(folder, name, digest) for name, digest in manifest.sha256.items()}
        except InputError:
            time.sleep(_SWAP_SECONDS)
            if _identity(folder) == before:
                raise
    raise InputError(f"{folder}: is replaced faster than it can be read; try again")


def _identity(folder: Path) -> tuple[int, int] | None:
    try:
        status = folder.stat()
    except OSError:
        return None
    return status.st_ino, status.st_ctime_ns


def _read_file(folder: Path, name: str, checksum: str) -> bytes:
    try:
        content = (folder / name).read_bytes()
    except OSError as error:
        raise InputError(f"{folder}: cannot read {name} ({error.strerror}); copy the whole folder again") from None
    if name.endswith(".json"):  # git may have converted its line ends
        content = content.replace(b"\r\n", b"\n")
    if hashlib.sha256(content).hexdigest() != checksum:
        raise InputError(f"{folder}: {name} is damaged or was edited; copy the whole folder again")
    return content


@contextmanager
def open_folder(folder: Path, kind: Kind) -> Iterator[tuple[Manifest, dict[str, bytes]]]:
    """As `read_folder`, with any failure to make sense of the files blamed on the folder."""
    manifest, files = read_folder(folder)
    if manifest.kind != kind:
        raise InputError(f"{folder}: is of the kind {quote(manifest.kind)}; {_WHO_TAKES_WHAT}")
    try:
        yield manifest, files
    except (InputError, ImportError):
        raise
    except Exception as error:  # ONNX Runtime's errors share no base class
        if is_out_of_memory(error):
            raise
        raise InputError(f"{folder}: is not whole ({error}); copy the whole folder again") from error


def check_destination(folder: Path, *, overwrite: bool) -> None:
    """Fail now if `write_folder` would."""
    with locked(folder), draft_beside(folder):
        _check_replaceable(folder, overwrite)


def write_folder(folder: Path, kind: Kind, files: Files, *, overwrite: bool, access_of: Path | None = None) -> Manifest:
    """The folder appears whole, with the owner and modes of the one that it replaces, or of `access_of`."""
    manifest = Manifest(kind, {name: hashlib.sha256(content).hexdigest() for name, content in files.items()})
    target = folder.resolve()
    with locked(folder):
        remove_stale_drafts(folder)
        with draft_beside(folder) as draft:
            draft.mkdir()
            for name, content in {**files, MANIFEST: to_json({"format": FORMAT, **vars(manifest)}, 2)}.items():
                with (draft / name).open("wb") as stream:
                    stream.write(content)
                    stream.flush()
                    os.fsync(stream.fileno())
            _check_replaceable(folder, overwrite)
            if target.exists():
                _copy_folder_access(target, draft)
                exchange(draft, target)
                return manifest
            if access_of:
                _copy_folder_access(access_of, draft)
            draft.rename(target)
    return manifest


def _copy_folder_access(old: Path, new: Path) -> None:
    """A file that the old folder lacks is as closed as the most closed one there."""
    old_files = [path for path in old.iterdir() if path.name not in _DESKTOP_LITTER]
    most_closed = min(old_files, key=lambda path: path.stat().st_mode & 0o077, default=None)
    for file in new.iterdir():
        namesake = old / file.name
        if most_closed:
            copy_access(namesake if namesake.exists() else most_closed, file)
    copy_access(old, new)


def refuse_saved_file(path: Path) -> None:
    """An output must not take the place of a part of a saved folder."""
    target = path.resolve()
    if not (target.exists() and (target.parent / MANIFEST).is_file()):
        return
    parts = [target.parent / name for name in (MANIFEST, *read_manifest(target.parent).sha256)]
    if any(part.exists() and part.samefile(target) for part in parts):
        raise InputError(f"{path}: is part of a saved model or FAQ; give the output another name")


def _check_replaceable(folder: Path, overwrite: bool) -> None:
    if not folder.exists():
        return
    if not folder.is_dir():
        raise InputError(f"{folder}: is a file; name a new folder")
    if folder.resolve() == Path.cwd().resolve() or os.path.ismount(folder.resolve()):
        raise InputError(
            f"{folder}: the current folder or a mount point cannot be replaced; name a new folder inside it"
        )
    present = {path.name for path in folder.iterdir()} - _DESKTOP_LITTER
    if present:
        if MANIFEST not in present:
            raise InputError(f"{folder}: holds files that samesense did not write; name a new folder")
        if not overwrite:
            raise InputError(
                f"{folder}: already holds a model or an FAQ; replace it with --overwrite, or name a new folder"
            )
        foreign = sorted(present - {MANIFEST, *read_manifest(folder).sha256})
        if foreign:
            raise InputError(f"{folder}: replacing it would delete {listing(map(quote, foreign))}; move that out first")
    for path in (folder, *(folder / name for name in sorted(present))):
        refuse_read_only(path)

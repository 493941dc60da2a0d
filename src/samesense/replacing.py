"""Replacing a file or a folder: one writer at a time, whole or not at all, and open to no one it was closed to."""

import ctypes
import glob
import logging
import os
import shutil
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from samesense.errors import InputError

log = logging.getLogger(__name__)


@contextmanager
def blamed_on(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror}); make room, or choose another place") from None


@contextmanager
def locked(folder: Path, *, wait: bool = True) -> Iterator[None]:
    """Keeps other processes and threads from writing the folder. The holder may take the lock again."""
    from filelock import FileLock, Timeout

    target = folder.resolve()
    lock = FileLock(target.parent / f".{target.name}.lock", is_singleton=True)
    with blamed_on(folder):
        try:
            lock.acquire(blocking=False)
        except Timeout:
            if not wait:
                raise InputError(
                    f"{folder}: another run is writing it; wait for that, or name another folder"
                ) from None
            log.warning("%s: waiting for another run that is writing it", folder)
            lock.acquire()
    try:
        yield
    finally:
        if lock.lock_counter == 1:  # whoever waits on the removed file notices, and makes a new one
            with suppress(OSError):
                Path(lock.lock_file).unlink()
        lock.release()


@contextmanager
def draft_beside(path: Path) -> Iterator[Path]:
    """A free name in a private, hidden folder, which goes afterwards with all that is in it."""
    target = path.resolve()
    holder = target.parent / f".{target.name[:80]}.{uuid4().hex[:8]}.partial"
    with blamed_on(path):
        holder.mkdir(mode=0o700)
        try:
            yield holder / target.name
        finally:
            _remove(holder)


def remove_stale_drafts(folder: Path) -> None:
    """Those that a killed run left. Call it with the lock held."""
    target = folder.resolve()
    for holder in target.parent.glob(f".{glob.escape(target.name)}.{'[0-9a-f]' * 8}.partial"):
        _remove(holder)


def _remove(holder: Path) -> None:
    try:
        shutil.rmtree(holder)
    except OSError as error:
        log.warning("%s: holds an earlier version, and could not be removed (%s); delete it", holder, error.strerror)


def refuse_read_only(path: Path) -> None:
    """Renaming over it would work, but whoever took the permission away meant it to stay."""
    if not os.access(path, os.W_OK) or not path.stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH):
        raise InputError(f"{path}: is read-only; make it writable, or choose another place")


def copy_access(old: Path, new: Path) -> None:
    """The owner, group, mode and access lists. Only root can give a file away; anyone else keeps the group."""
    before, made = old.stat(), new.stat()
    if hasattr(os, "chown"):
        for owner, group in ((-1, before.st_gid), (before.st_uid, -1)):
            with suppress(PermissionError):
                os.chown(new, owner, group)
    shutil.copystat(old, new)
    os.utime(new, ns=(made.st_atime_ns, made.st_mtime_ns))
    if new.stat().st_gid != before.st_gid:  # another group must not inherit the old one's rights
        new.chmod(stat.S_IMODE(before.st_mode) & ~stat.S_IRWXG | (before.st_mode & stat.S_IRWXO) << 3)


def exchange(draft: Path, target: Path) -> None:
    """Swap two folders: in one step where the system can, and otherwise with the old one whole throughout."""
    system = None if sys.platform == "win32" else ctypes.CDLL(None)
    rename = getattr(system, "renameat2", None)
    here, swap = -100, 2  # AT_FDCWD and RENAME_EXCHANGE
    if rename and rename(here, os.fsencode(draft), here, os.fsencode(target), swap) == 0:
        return
    aside = draft.parent.with_suffix(".old")
    target.rename(aside)
    try:
        draft.rename(target)
    except BaseException:
        aside.rename(target)
        raise
    aside.rename(draft)

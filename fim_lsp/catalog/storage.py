"""Writing large files: one process at a time, and with plain words for a disk that refuses."""

import errno
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from fim_lsp.errors import UserError

POLL_SECONDS = 0.25


@contextmanager
def locked(lock: Path, waiting: Callable[[], None] | None = None) -> Iterator[None]:
    """Calls `waiting` now and then while another has the lock. Without it, raises `Timeout`."""
    held = FileLock(lock)
    while not held.is_locked:
        try:
            held.acquire(timeout=POLL_SECONDS if waiting else 0)
        except Timeout:
            if not waiting:
                raise
            waiting()
    try:
        yield
    finally:
        # filelock notices a file that was deleted under it. On Windows it deletes the file itself.
        with suppress(OSError):
            lock.unlink()
        held.release()


def require_room(folder: Path, size: int) -> None:
    if shutil.disk_usage(folder).free < size:
        raise OSError(errno.ENOSPC, "No space left on device")


@contextmanager
def storing(name: str, folder: Path, setting: str, needed: Callable[[], int]) -> Iterator[None]:
    """Makes the folder, and explains its errors. `setting` is the variable that moves it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        move = f"or set {setting} to another folder"
        # numpy gives no error number when it cannot write everything.
        short = error.errno is None and shutil.disk_usage(folder).free < needed()
        if short or error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise UserError(
                f"The disk is full: {name} needs another {_size(needed())} in {folder}. "
                f"Make room there, {move}."
            ) from error
        cause = error.strerror or error
        raise UserError(
            f"Cannot write {name} to {folder}: {cause}. Make that folder writable, {move}."
        ) from error


def _size(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{max(1, round(size / 1e6))} MB"

"""Replaces a virtual environment whole, so that a failure leaves the old one as it was."""

from __future__ import annotations

import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from installer.output import InstallError

WINDOWS = sys.platform == "win32"
# The new environment is made beside the old, under its name with this added.
NEW = ".fim-lsp-new"
_WORK = ".fim-lsp-work"
# How long Windows may take to let go of the files of a server that has just stopped.
BUSY_SECONDS = 10


def python_in(venv: Path) -> Path:
    return venv / "Scripts" / "python.exe" if WINDOWS else venv / "bin" / "python"


class Replacement:
    def __init__(self, target: Path) -> None:
        self.target = target
        self.new = target.with_name(target.name + NEW)
        self.work = target.with_name(target.name + _WORK)
        self._old, self._lock = self.work / "old", self.work / "lock"

    @contextmanager
    def begun(self) -> Iterator[None]:
        target = self.target
        occupied = target.is_file() or any(target.glob("*"))
        if occupied and not (target / "pyvenv.cfg").exists():
            raise InstallError(f"{target} is not a virtual environment. Give another with --into.")
        self.work.mkdir(parents=True, exist_ok=True)
        with self._lock.open("ab") as lock:
            if not _take(lock.fileno()):
                raise InstallError(f"Another installer is at work on {target}. Wait for it.")
            try:
                self._clean()  # The last installer may have been killed.
                yield
            finally:
                self._clean()
                # Windows cannot delete an open file, and elsewhere it must go while it is locked.
                if WINDOWS:
                    lock.close()
                with suppress(OSError):
                    self._lock.unlink()
                    self.work.rmdir()

    def carry_over(self, packages: bool) -> None:
        """Copies what the old environment has and the new one lacks."""

        def copy(source: str, target: str) -> None:
            if not os.path.lexists(target):
                shutil.copy2(source, target, follow_symlinks=False)

        python_folders = {"bin", "lib", "lib64", "include", "scripts"}
        for folder, folders, files in os.walk(self.target):
            here = self.new / Path(folder).relative_to(self.target)
            if here == self.new and not packages:
                folders[:] = [name for name in folders if name.lower() not in python_folders]
            here.mkdir(exist_ok=True)
            links = [name for name in folders if Path(folder, name).is_symlink()]
            for name in files + links:
                copy(os.path.join(folder, name), str(here / name))

    def commit(self) -> None:
        self._point_scripts_at_target()
        if self.target.exists():
            _rename(self.target, self._old)
        _rename(self.new, self.target)

    def _point_scripts_at_target(self) -> None:
        """uv's relocatable scripts would need bash and realpath. On Windows we use those."""
        for script in python_in(self.new).parent.iterdir():
            if script.is_symlink() or not script.is_file():
                continue
            content = script.read_bytes()
            if b"\0" not in content and NEW.encode() in content:
                script.write_bytes(content.replace(NEW.encode(), b""))

    def _clean(self) -> None:
        if self._old.exists() and not self.target.exists():
            self._old.rename(self.target)
        for path in (self.new, *self.work.iterdir()):
            if path.is_dir():
                shutil.rmtree(path, ignore_errors=True)
            elif path != self._lock:
                path.unlink(missing_ok=True)


def _take(lock: int) -> bool:
    """The system frees the lock when its process ends, however that happens."""
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(lock, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True


def _rename(source: Path, target: Path) -> None:
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            source.rename(target)
            return
        except PermissionError as error:
            if time.monotonic() >= deadline:
                raise InstallError(
                    f"{source} is in use. Close the editors that run fim-lsp, and try again."
                ) from error
            time.sleep(0.2)

"""A download that goes on from where it was stopped, and is checked before it is used."""

import glob
import io
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from fim_lsp.catalog.remote import RemoteFile
from fim_lsp.catalog.storage import locked, require_room, storing

# Is called with the name of the current step, and the share of it that is done.
Progress = Callable[[str, float], None]

PARTIAL = ".fim-part"


def lock_for(partial: Path) -> Path:
    """A partial file is named STEM.ETAG.fim-part, and all of one stem have the lock STEM.lock."""
    return partial.with_suffix("").with_suffix(".lock")


class Transfer:
    def __init__(self, remote: RemoteFile, folder: Path, stem: str, progress: Progress) -> None:
        """The partial file is kept in `folder`, which must be on the same disk as the result."""
        self._remote, self._folder, self._stem, self._progress = remote, folder, stem, progress
        # Only so much of the hash, since paths are short on Windows.
        self._partial = folder / f"{stem}.{remote.etag.replace('.', '')[:16]}{PARTIAL}"
        self._step, self._done = f"Downloading {remote.source.file}", 0.0

    def run(self, to: Path, setting: str, copy: Path | None = None) -> None:
        """`copy` may hold the same bytes. `setting` is the variable that moves the folder."""
        with (
            storing(self._remote.source.file, self._folder, setting, self._lacking),
            locked(lock_for(self._partial), waiting=self._report),
        ):
            if to.exists():
                return
            self._drop_useless()
            require_room(self._folder, self._lacking())
            if copy:
                shutil.copyfile(copy, self._partial)
            # If bytes from before may be to blame, it is worth one try without them.
            resumed = self._stored() > 0
            if not (self._complete() or (resumed and self._complete())):
                cause = "what came does not match the hub's hash, and was removed"
                raise self._remote.source.error(cause, "Try again")
            to.parent.mkdir(parents=True, exist_ok=True)
            self._partial.replace(to)

    def _drop_useless(self) -> None:
        """Removes what belongs to an earlier version of the file, or cannot be continued."""
        for partial in self._folder.glob(f"{glob.escape(self._stem)}.*{PARTIAL}"):
            ours = lock_for(partial) == lock_for(self._partial)
            if ours and (partial != self._partial or self._stored() > (self._remote.size or 0)):
                partial.unlink()

    def _complete(self) -> bool:
        """Fetches the rest. The result is removed unless it is right."""
        try:
            with _ReportingFile(self._partial, self._advance) as file:
                self._report()
                self._remote.append_to(file)
                os.fsync(file.fileno())  # After a power cut, the final name must not hold less.
        except BaseException:
            if not self._stored():
                self._partial.unlink(missing_ok=True)
            raise
        self._done = 1.0
        self._progress(f"Checking {self._remote.source.file}", self._done)
        if not (right := self._remote.matches(self._partial)):
            self._partial.unlink()
            self._step = f"Downloading {self._remote.source.file} again"
        return right

    def _advance(self, stored: int) -> None:
        """Reports each further thousandth. If the file begins again, the share stays."""
        size = self._remote.size
        if size and (done := 1000 * min(stored, size) // size / 1000) > self._done:
            self._done = done
            self._progress(self._step, done)

    def _report(self) -> None:
        """While another process has the download, this shows it, and is a sign of life."""
        self._advance(self._stored())
        self._progress(self._step, self._done)

    def _stored(self) -> int:
        with suppress(OSError):
            return self._partial.stat().st_size
        return 0

    def _lacking(self) -> int:
        return max(0, (self._remote.size or 0) - self._stored())


class _ReportingFile(io.BufferedWriter):
    """Appends, and holds nothing back that a killed process would lose."""

    def __init__(self, path: Path, report: Callable[[int], None]) -> None:
        super().__init__(io.FileIO(path, "a"))
        self._report = report

    def write(self, data: Any, /) -> int:
        written = super().write(data)
        self.flush()
        self._report(self.tell())
        return written

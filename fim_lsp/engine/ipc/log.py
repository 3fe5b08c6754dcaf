"""The engine's log. Each process appends to it, so that a restart keeps the record of a crash."""

import os
import re
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

MAX_BYTES = 256 << 10
VERDICT = re.compile(r"^[\d :-]+ The engine (.*)\.$", re.MULTILINE)
# The C++ runtime prints the text of an uncaught exception, which may quote the user's code.
_EXCEPTION_TEXT = re.compile(
    rb"(^ *what\(\):|(?<=exception of type )([\w:]+):(?= )).+?(?=^Fatal Python error|\Z)",
    re.MULTILINE | re.DOTALL,
)
_open_privately = partial(os.open, mode=0o600)


def verdict_line(verdict: str) -> str:
    """The verdict says how the engine ended. Every client reads it from the log."""
    return f"\n{time.strftime('%Y-%m-%d %H:%M:%S')} The engine {verdict}.\n"


class EngineLog:
    """A client's handle on it, which still works when the folder has been deleted."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.file = open(path, "a+b", buffering=0, opener=_open_privately)  # noqa: SIM115
        self._read_to = self._size()

    def add_verdict(self, verdict: str) -> None:
        with suppress(OSError):
            self.file.write(verdict_line(verdict).encode())

    def read_new(self) -> str:
        """What was written since this was opened or last read."""
        whole = self._read()
        start = self._read_to if self._read_to <= len(whole) else 0
        if (new := _EXCEPTION_TEXT.sub(rb"\2\n", whole[start:])) != whole[start:]:
            self._rewrite(whole[:start] + new)
        self._read_to = start + len(new)
        return new[-MAX_BYTES:].decode(errors="replace").replace("\r\n", "\n")

    def trim(self) -> None:
        if (size := self._size()) > MAX_BYTES:
            self._rewrite(kept := self._read()[-MAX_BYTES // 2 :])
            self._read_to = max(0, self._read_to - (size - len(kept)))

    def is_on_disk(self) -> bool:
        with suppress(OSError):
            return os.path.samestat(self.path.stat(), os.fstat(self.file.fileno()))
        return False

    def _size(self) -> int:
        return os.fstat(self.file.fileno()).st_size

    def _read(self) -> bytes:
        self.file.seek(0)
        return self.file.readall()

    def _rewrite(self, content: bytes) -> None:
        with suppress(OSError):
            self.file.truncate(0)
            self.file.write(content)

"""Runs the installer's tools, and stops them when the user cancels."""

from __future__ import annotations

import _thread
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Thread

from installer.project import ROOT

EXE = ".exe" if sys.platform == "win32" else ""
_CANCELS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]


def isolated(python: str | Path, *arguments: str | Path) -> list[str | Path]:
    """A command for a Python that ignores the user's modules, and writes UTF-8 on Windows too."""
    return [python, "-I", "-X", "utf8", *arguments]


def find_program(name: str) -> str | None:
    """Never from the current folder, where Windows looks first."""
    folders = filter(os.path.isabs, os.get_exec_path())
    found = (shutil.which(os.path.join(folder, name + EXE)) for folder in folders)
    return next(filter(None, found), None)


def allow_cancelling(watch_stdin: bool) -> None:
    """Every kind of cancel becomes one KeyboardInterrupt."""

    def cancel(*_: object) -> None:
        refuse_cancelling()  # A second Ctrl-C must not cut the cleaning up short.
        raise KeyboardInterrupt

    for number in _CANCELS:
        signal.signal(number, cancel)
    if watch_stdin:
        # On Windows, a pending read of descriptor 0 itself would block the loading of libraries.
        stdin = os.dup(0)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        Thread(target=_cancel_at_end, args=(stdin,), daemon=True).start()


def refuse_cancelling() -> None:
    for number in _CANCELS:
        signal.signal(number, lambda *_: None)


def _cancel_at_end(descriptor: int) -> None:
    with suppress(OSError):
        while os.read(descriptor, 1024):
            pass
    _thread.interrupt_main()


@dataclass
class Result:
    # None if it took too long, and was stopped.
    code: int | None
    lines: list[str]

    @property
    def ok(self) -> bool:
        return self.code == 0

    @property
    def last_line(self) -> str:
        return self.lines[-1].strip().rstrip(".") if self.lines else "no reason was given"


@dataclass
class Runner:
    verbose: bool = False
    env: dict[str, str] = field(default_factory=lambda: dict(os.environ))

    def run(
        self,
        command: Sequence[str | Path],
        *,
        env: dict[str, str] | None = None,
        on_line: Callable[[str], None] = lambda _: None,
        seconds: float = float("inf"),
        secret: bool = False,
    ) -> Result:
        """The output of a `secret` command is never logged."""
        try:
            child = subprocess.Popen(
                command,
                # Tools read settings from the current folder, which may be a stranger's project.
                cwd=ROOT,
                env={**self.env, **(env or {})},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
                start_new_session=True,
            )
        except OSError as error:
            return Result(127, [str(error)])
        lines: list[str] = []

        def read() -> None:
            assert child.stdout
            with child.stdout:
                for line in filter(None, map(str.rstrip, child.stdout)):
                    lines.append(line)
                    with suppress(OSError):  # The editor that was reading has gone.
                        if self.verbose and not secret:
                            print(line, file=sys.stderr, flush=True)
                        on_line(line)

        reader, deadline = Thread(target=read, daemon=True), time.monotonic() + seconds
        try:
            reader.start()
            # A wait with no end could not be interrupted from another thread, or on Windows.
            while child.poll() is None and time.monotonic() < deadline:
                time.sleep(0.02)
            code = child.poll()
        finally:
            _kill_tree(child)
        # A server that a compiler left behind may hold the pipe open.
        reader.join(5)
        return Result(code, lines)


def _kill_tree(child: subprocess.Popen[str]) -> None:
    if child.poll() is not None:
        return
    if sys.platform == "win32":
        taskkill = Path(os.environ["SYSTEMROOT"], "System32", "taskkill.exe")
        subprocess.run([taskkill, "/T", "/F", "/PID", str(child.pid)], capture_output=True)
    else:
        # Ninja gives each compiler a process group of its own, and passes only this signal on.
        with suppress(OSError):  # It has just ended by itself.
            os.killpg(child.pid, signal.SIGTERM)
    with suppress(subprocess.TimeoutExpired):
        child.wait(3)
    child.kill()
    child.wait()

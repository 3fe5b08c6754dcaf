"""Joins the engine that is there, or starts one, and ends it if it stops responding.

Of several that start at once, one stays. A client that cannot have the shared one gets its own.
"""

import asyncio
import logging
import os
import subprocess
import sys
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

import psutil

from fim_lsp.catalog.entries import models_folder
from fim_lsp.engine.client.exit_cause import (
    RESTARTED,
    UNRESPONSIVE,
    advice,
    count_oom_kills,
    find_verdict,
)
from fim_lsp.engine.interface import EngineOptions
from fim_lsp.engine.ipc.log import EngineLog
from fim_lsp.engine.ipc.rendezvous import (
    CANNOT_HOST,
    WORKER,
    Link,
    Rendezvous,
    engine_name,
    shared_folder,
)
from fim_lsp.engine.ipc.stall import TICK_SECONDS, Patience, StallTimer
from fim_lsp.errors import UserError

# -P: a module in the folder that the editor was started in must not stand in for one of ours.
COMMAND = (sys.executable, "-P", "-m", WORKER)
ENVIRONMENT = {
    # numpy's own threads would only compete with llama.cpp's.
    "OPENBLAS_NUM_THREADS": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    # At an abort, llama.cpp would have gdb print each call's arguments, with the user's code.
    "GGML_NO_BACKTRACE": "1",
}
POLL_SECONDS = 0.02
EXIT_SECONDS = 2
MAX_STARTS = 3
# How long a client waits to be let in by an engine that it started, and by another.
START_TICKS = 60
JOIN_TICKS = 8
# An engine reports once a tick, unless a library holds the interpreter while it loads.
SILENCE = Patience(blocked=4, busy=60)
# Where its process cannot be seen, nothing tells whether it is at work.
UNSEEN_SILENCE = Patience(blocked=20, busy=20)

log = logging.getLogger("fim_lsp")


class Died(Exception):
    """The engine ended before it could be joined."""


class Launch:
    """One life of an engine, as one client sees it."""

    def __init__(self, options: EngineOptions, shared: bool) -> None:
        self._options = options
        # The key for an endpoint is in this client's environment, and there is no model to share.
        self._folder = shared_folder() if shared and not options.endpoint else None
        self._cleanup = ExitStack()
        self._log: EngineLog | None = None
        self._child: subprocess.Popen[bytes] | None = None
        self._exit: Future[int] | None = None
        self._link: Link | None = None
        # None if it is not verifiably our engine, as when it runs in another container.
        self._engine: psutil.Process | None = None
        self._ticks = self._reports = 0
        self._oom_kills = count_oom_kills()
        # Set if this client ended it.
        self.verdict: str | None = None

    @property
    def started_it(self) -> bool:
        return self._exit is not None

    async def connect(self, restart: bool = False) -> Link:
        if self._folder:
            rendezvous = Rendezvous(self._folder / engine_name(self._options))
            with suppress(OSError):  # The folder is read-only or full, or has just been deleted.
                if link := await self._join(rendezvous, restart):
                    return link
            log.warning("No shared engine can be had in %s, so this one is private.", self._folder)
            self.close()
            self._folder = self._child = self._exit = None
        folder = TemporaryDirectory(prefix="fim-", ignore_cleanup_errors=True)
        self._cleanup.callback(folder.cleanup)  # Windows keeps it until the log is closed.
        with folder:
            if link := await self._join(Rendezvous(Path(folder.name, "own")), restart=False):
                return link
        if self._exit and not self._exit.done():
            raise UserError(f"The engine did not start within {START_TICKS} seconds.")
        raise UserError(
            f"The engine cannot open a socket in {Path(folder.name).parent}. "
            "Set TMPDIR to a folder that has room and a short path."
        )

    def note_report(self) -> None:
        self._reports += 1

    def end(self, verdict: str) -> None:
        """Kills the engine, after telling its other clients why."""
        if self._log and self._engine:
            self._log.add_verdict(verdict)
            with suppress(psutil.Error):
                self._engine.kill()
        if self._link:
            self.verdict = verdict
            self._link[1].transport.abort()

    def relay_log(self) -> None:
        """A private engine's log has no lasting file, so it goes into the server's."""
        if self._log and not self._folder and (text := self._log.read_new().strip()):
            log.warning("%s", text)

    async def explain_death(self) -> tuple[str, str]:
        """The verdict, and a message for the user."""
        assert self._log
        for _ in range(int(EXIT_SECONDS / POLL_SECONDS)):
            if not self._exit or self._exit.done():
                break
            await asyncio.sleep(POLL_SECONDS)
        code = (self._exit.result() or None) if self._exit and self._exit.done() else None
        if text := self._log.read_new().strip():
            log.warning("The engine's log ends:\n%s", text)
        verdict = self.verdict or find_verdict(text, code, count_oom_kills() > self._oom_kills)
        kept = self._folder and self._log.is_on_disk()
        where = f"Its log is {self._log.path}." if kept else "Its log is part of the server's."
        return verdict, f"The engine {verdict}.{advice(verdict)} {where}"

    def close(self) -> None:
        if self._link:
            self._link[1].close()
        if self._child and not self._folder:
            self._child.kill()  # It leaves by itself, unless it has been stopped.
        self.relay_log()
        self._cleanup.close()
        self._log = self._link = None

    async def _join(self, rendezvous: Rendezvous, restart: bool) -> Link | None:
        """None if no engine can be had there."""
        if restart:
            await self._end_owner(rendezvous)
        self._open_log(rendezvous)
        self._cleanup.callback(asyncio.create_task(self._watch(rendezvous)).cancel)
        self._ticks = starts = 0
        while not (link := await rendezvous.join()):
            code = self._exit.result() if self._exit and self._exit.done() else None
            starting = self._exit and code is None
            if code == CANNOT_HOST or self._ticks > (START_TICKS if starting else JOIN_TICKS):
                return None
            if code:
                raise Died
            if not starting and not rendezvous.owner():
                if starts == MAX_STARTS:  # Each gave way to an engine that cannot be reached.
                    return None
                self._start(rendezvous)
                self._ticks, starts = 0, starts + 1
            await asyncio.sleep(POLL_SECONDS)
        self._link, self._engine = link, rendezvous.owner()
        if self._log and self._folder:
            self._log.read_new()  # Another client may have ended one engine and started this one.
        return link

    async def _end_owner(self, rendezvous: Rendezvous) -> None:
        self._open_log(rendezvous)
        self._engine = rendezvous.owner()
        self.end(RESTARTED)
        for _ in range(int(EXIT_SECONDS / POLL_SECONDS)):
            if not self._engine or rendezvous.owner() != self._engine:
                break
            await asyncio.sleep(POLL_SECONDS)

    def _open_log(self, rendezvous: Rendezvous) -> None:
        self._log = EngineLog(rendezvous.file("log"))
        self._cleanup.callback(self._log.file.close)

    async def _watch(self, rendezvous: Rendezvous) -> None:
        timer = StallTimer()
        while True:
            await asyncio.sleep(TICK_SECONDS)
            self._ticks += 1
            if self._log:
                self._log.trim()
            if not self._link:
                self._engine = self._find_stopped(rendezvous)
            # Before it is joined, silence proves nothing: it may be serving other clients.
            progress = (self._engine, self._reports if self._link or self._engine else object())
            patience = SILENCE if self._engine else UNSEEN_SILENCE
            if timer.tick(progress, *_activity(self._engine), patience):
                self.end(UNRESPONSIVE)
                timer, self._ticks = StallTimer(), 0

    def _find_stopped(self, rendezvous: Rendezvous) -> psutil.Process | None:
        child = rendezvous.engine(self._child.pid) if self._child else None
        for process in (rendezvous.owner(), child):
            with suppress(psutil.Error):
                if process and process.status() == psutil.STATUS_STOPPED:
                    return process
        return None

    def _start(self, rendezvous: Rendezvous) -> None:
        assert self._log
        self._log.read_new()  # What came before is about an earlier life.
        # It may outlive this editor, so it holds none of its pipes, its terminal or its folder.
        self._child = process = subprocess.Popen(
            [*COMMAND, rendezvous.base, "shared" if self._folder else "own"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=self._log.file,
            cwd=rendezvous.base.anchor,
            env=ENVIRONMENT | dict(os.environ, FIM_LSP_MODELS=str(models_folder().absolute())),
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self._exit = ended = Future[int]()
        Thread(target=lambda: ended.set_result(process.wait()), daemon=True).start()


def _activity(process: psutil.Process | None) -> tuple[float, bool]:
    """Its processor time, and whether it waits for a core or a disk."""
    with suppress(psutil.Error):
        if process:
            active = process.status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
            return sum(process.cpu_times()[:2]), active
    return 0.0, False

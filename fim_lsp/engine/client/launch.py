"""Joins a running engine, or starts one, and ends it if it stops responding.

If several start at once, the one that takes the lock stays. A client that cannot reach the shared
engine starts a private one.
"""

import asyncio
import logging
import os
import platform
import subprocess
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

import psutil

from fim_lsp.catalog.entries import models_folder
from fim_lsp.engine.client import exit_cause
from fim_lsp.engine.interface import EngineOptions
from fim_lsp.engine.ipc.log import EngineLog
from fim_lsp.engine.ipc.rendezvous import CANNOT_HOST, Link, Rendezvous, engine_name, shared_folder
from fim_lsp.engine.ipc.stall import TICK_SECONDS, StallLimits, StallTimer, is_known_to_be
from fim_lsp.errors import UserError

ENVIRONMENT = {
    # numpy's own threads would only compete with llama.cpp's.
    "OPENBLAS_NUM_THREADS": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    # At an abort, llama.cpp would have gdb print each call's arguments, with the user's code.
    "GGML_NO_BACKTRACE": "1",
    # OpenMP's threads should spin for about a millisecond before they sleep, not for 6 to 200.
    # GCC's runtime counts turns of a loop, which pauses only on x86; LLVM's counts milliseconds.
    "GOMP_SPINCOUNT": "30000" if platform.machine() == "x86_64" else "300000",
    "KMP_BLOCKTIME": "1",
}
POLL_SECONDS = 0.02
EXIT_SECONDS = 2
MAX_STARTS = 3
# How long a client waits to be let in by an engine that it started, and by another.
START_TICKS = 60
JOIN_TICKS = 8
# An engine sends a heartbeat each tick, unless a library holds the interpreter while it loads.
SILENCE = StallLimits(blocked=4, busy=60)
# These apply if its process cannot be seen, since its processor time is then unknown.
UNSEEN_SILENCE = StallLimits(blocked=20, busy=20)

log = logging.getLogger("fim_lsp")


class Died(Exception):
    """The engine ended before it could be joined."""


class Launch:
    """One engine process, from the start to the end of one client's connection to it."""

    def __init__(self, options: EngineOptions, shared: bool) -> None:
        self._options = options
        # The key for an endpoint is in this client's environment, and there is no model to share.
        self._folder = shared_folder() if shared and not options.endpoint else None
        self._cleanup = ExitStack()
        self._log: EngineLog | None = None
        # None unless this client started the engine.
        self.child: subprocess.Popen[bytes] | None = None
        self._link: Link | None = None
        # None if it is not verifiably our engine, as when it runs in another container.
        self._engine: psutil.Process | None = None
        self._ticks = self.messages_read = 0
        self._oom_kills = exit_cause.count_oom_kills()
        # Set if this client ended it.
        self.verdict: str | None = None

    async def connect(self, restart: bool = False) -> Link:
        if self._folder:
            rendezvous = Rendezvous(self._folder / engine_name(self._options))
            with suppress(OSError):  # The folder is read-only or full, or has just been deleted.
                if link := await self._join(rendezvous, restart):
                    return link
            log.warning("No shared engine can be had in %s, so this one is private.", self._folder)
            self.close()
            self._folder = self.child = None
        folder = TemporaryDirectory(prefix="fim-", ignore_cleanup_errors=True)
        self._cleanup.callback(folder.cleanup)  # Windows keeps it until the log is closed.
        with folder:
            if link := await self._join(Rendezvous(Path(folder.name, "own")), restart=False):
                return link
        if self._child_runs():
            raise UserError(f"The engine did not start within {START_TICKS} seconds.")
        raise UserError(
            f"The engine cannot open a socket in {Path(folder.name).parent}. "
            "Set TMPDIR to a folder that has room and a short path."
        )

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
        await _wait_while(self._child_runs)
        if text := self._log.read_new().strip():
            log.warning("The engine's log ends:\n%s", text)
        oom_killed = exit_cause.count_oom_kills() > self._oom_kills
        verdict = self.verdict or exit_cause.find_verdict(text, self._exit_code(), oom_killed)
        kept = self._folder and self._log.is_on_disk()
        where = f"Its log is {self._log.path}." if kept else "Its log is part of the server's."
        return verdict, f"The engine {verdict}.{exit_cause.advice(verdict)} {where}"

    def close(self) -> None:
        if self._link:
            self._link[1].close()
        if self.child and not self._folder:
            self.child.kill()  # It would exit by itself, but not if it is suspended.
            # On Windows the child is only the engine's launcher, and until the engine has ended,
            # neither its model nor its folder can be moved or deleted.
            if psutil.WINDOWS and self._engine:
                with suppress(psutil.Error):
                    self._engine.kill()
                    self._engine.wait(EXIT_SECONDS)
        self.relay_log()
        self._cleanup.close()
        self._log = self._link = None

    def _child_runs(self) -> bool:
        return self.child is not None and self.child.returncode is None

    def _exit_code(self) -> int | None:
        """None unless the child has failed."""
        return (self.child.returncode or None) if self.child else None

    async def _join(self, rendezvous: Rendezvous, restart: bool) -> Link | None:
        """None if no engine can be reached or started there."""
        if restart:
            await self._end_owner(rendezvous)
        self._open_log(rendezvous)
        self._cleanup.callback(asyncio.create_task(self._watch(rendezvous)).cancel)
        self._ticks = starts = 0
        while not (link := await rendezvous.join()):
            starting, code = self._child_runs(), self._exit_code()
            if code == CANNOT_HOST or self._ticks > (START_TICKS if starting else JOIN_TICKS):
                return None
            if code:
                raise Died
            if not starting and not rendezvous.owner():
                if starts == MAX_STARTS:  # Each lost the lock to an unreachable engine.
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
        self.end(exit_cause.RESTARTED)
        if self._engine:
            await _wait_while(lambda: rendezvous.owner() == self._engine)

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
            heard = self.messages_read if self._link or self._engine else object()
            limits = SILENCE if self._engine else UNSEEN_SILENCE
            if timer.tick((self._engine, heard), *_activity(self._engine), limits):
                self.end(exit_cause.UNRESPONSIVE)
                timer, self._ticks = StallTimer(), 0

    def _find_stopped(self, rendezvous: Rendezvous) -> psutil.Process | None:
        child = rendezvous.engine(self.child.pid) if self.child else None
        for process in (rendezvous.owner(), child):
            with suppress(psutil.Error):
                if process and process.status() == psutil.STATUS_STOPPED:
                    return process
        return None

    def _start(self, rendezvous: Rendezvous) -> None:
        assert self._log
        self._log.read_new()  # What came before is about an earlier process.
        # It may outlive this editor, so it holds none of its pipes, its terminal or its folder.
        self.child = subprocess.Popen(
            rendezvous.command(shared=bool(self._folder)),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=self._log.file,
            cwd=rendezvous.base.anchor,
            env=ENVIRONMENT | dict(os.environ, FIM_LSP_MODELS=str(models_folder().absolute())),
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        Thread(target=self.child.wait, daemon=True).start()  # This sets its `returncode`.


async def _wait_while(condition: Callable[[], bool]) -> None:
    for _ in range(int(EXIT_SECONDS / POLL_SECONDS)):
        if not condition():
            return
        await asyncio.sleep(POLL_SECONDS)


def _activity(process: psutil.Process | None) -> tuple[float, bool]:
    """Its processor time, and whether it waits for a core or a disk."""
    with suppress(psutil.Error):
        if process:
            active = is_known_to_be(process, psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
            return sum(process.cpu_times()[:2]), active
    return 0.0, False

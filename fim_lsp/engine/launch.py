"""Joins the engine that is there, or starts one. Of several that start at once, one stays."""

import asyncio
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import Future
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

from fim_lsp.catalog.entries import models_folder
from fim_lsp.engine.interface import EngineOptions
from fim_lsp.engine.machine import REBUILD
from fim_lsp.engine.meeting import Link, Meeting, engine_name, shared_folder
from fim_lsp.errors import UserError

# -P: a module in the folder that the editor was started in must not stand in for one of ours.
COMMAND = (sys.executable, "-P", "-m", "fim_lsp.engine.worker")
# numpy's own threads would only compete with llama.cpp's.
ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
JOIN_SECONDS = 60
POLL_SECONDS = 0.02


def explain_death(code: int | None) -> str:
    """Only the window that started the engine learns its exit code."""
    if code == -signal.SIGILL:
        return (
            "The engine died of an illegal instruction: llama.cpp was built for another processor. "
            f"Build it on this one with `{REBUILD}`."
        )
    cause = ""
    if code is not None:
        cause = f" (signal {-code}, {signal.strsignal(-code)})" if code < 0 else f" (exit {code})"
    return (
        f"The engine died{cause}. If that happens again, the machine may be out of memory: "
        "choose a smaller model, or run `fim-lsp doctor`."
    )


class Launch:
    """One life of an engine, as one window sees it."""

    def __init__(self, options: EngineOptions, shared: bool) -> None:
        self._options = options
        # The key for an endpoint is in this window's environment, and there is no model to share.
        self._folder = shared_folder() if shared and not options.endpoint else None
        self._exit: Future[int] | None = None

    @property
    def started_it(self) -> bool:
        return self._exit is not None

    async def connect(self) -> Link:
        if self._folder:
            return await self._join(Meeting(self._folder / engine_name(self._options)))
        with TemporaryDirectory(prefix="fim-", ignore_cleanup_errors=True) as folder:
            return await self._join(Meeting(Path(folder, "own")))

    async def exit_code(self) -> int | None:
        """Waits a moment for it."""
        for _ in range(int(2 / POLL_SECONDS)):
            if not self._exit or self._exit.done():
                break
            await asyncio.sleep(POLL_SECONDS)
        return (self._exit.result() or None) if self._exit and self._exit.done() else None

    async def _join(self, meeting: Meeting) -> Link:
        deadline = time.monotonic() + JOIN_SECONDS
        while not (link := await meeting.join()):
            if time.monotonic() > deadline:
                raise UserError(
                    "The engine does not answer. End its process, fim_lsp.engine.worker."
                )
            if self._exit and self._exit.done() and (code := self._exit.result()):
                raise UserError(explain_death(code))
            if not self._exit or self._exit.done():  # Ours gave way to one that has gone since.
                self._start(meeting)
            await asyncio.sleep(POLL_SECONDS)
        return link

    def _start(self, meeting: Meeting) -> None:
        # It may outlive this editor, so it holds none of its pipes, its terminal or its folder.
        process = subprocess.Popen(
            [*COMMAND, meeting.base, "shared" if self._folder else "own"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL if self._folder else None,
            cwd=meeting.base.anchor,
            env=ENVIRONMENT | dict(os.environ, FIM_LSP_MODELS=str(models_folder().absolute())),
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self._exit = ended = Future[int]()
        Thread(target=lambda: ended.set_result(process.wait()), daemon=True).start()

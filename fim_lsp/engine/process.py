"""The engine as a child process, since llama.cpp may abort, print, or hold the interpreter."""

import asyncio
import os
import signal
import sys
import time
from asyncio.subprocess import PIPE, Process
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Protocol

from fim_lsp.engine.interface import Answer, EngineOptions, ModelInfo, Task
from fim_lsp.engine.machine import REBUILD
from fim_lsp.engine.messages import Order, Report, dump, load
from fim_lsp.errors import UserError

# So many deaths within the time end the restarts.
MAX_DEATHS = 3
DEATHS_SECONDS = 600
# -P: a module in the folder that the editor was started in must not stand in for one of ours.
COMMAND = (sys.executable, "-P", "-m", "fim_lsp.engine.worker")
# numpy's own threads would only compete with llama.cpp's.
ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
MAX_MESSAGE_BYTES = 1 << 24


class Watcher(Protocol):
    def loading(self, step: str, done: float) -> None: ...

    def loaded(self, info: ModelInfo) -> None: ...

    def failed(self, message: str, final: bool) -> None: ...


def explain_death(code: int) -> str:
    if code == -signal.SIGILL:
        return (
            "The engine died of an illegal instruction: llama.cpp was built for another processor. "
            f"Build it on this one with `{REBUILD}`."
        )
    cause = f"signal {-code}, {signal.strsignal(-code)}" if code < 0 else f"exit code {code}"
    return (
        f"The engine died ({cause}). If that happens again, the machine may be out of memory: "
        "choose a smaller model, or run `fim-lsp doctor`."
    )


class EngineProcess:
    """Runs one task at a time, in the order of asking."""

    def __init__(self, options: EngineOptions, watcher: Watcher) -> None:
        self.info: ModelInfo | None = None
        self._options = options
        self._watcher = watcher
        self._failure: str | None = None
        self._stopped = False
        self._settled = asyncio.Event()
        self._turn = asyncio.Lock()
        self._order = 0
        self._reply: asyncio.Future[Report] | None = None
        self._supervisor = asyncio.create_task(self._supervise())

    async def ready(self) -> ModelInfo:
        while self.info is None:
            if self._stopped:
                raise asyncio.CancelledError
            if self._failure:
                raise UserError(self._failure)
            self._settled.clear()
            await self._settled.wait()
        return self.info

    async def run(self, task: Task) -> Answer:
        async with self._turn:
            await self.ready()
            self._order += 1
            self._reply = asyncio.get_running_loop().create_future()
            self._send(Order(self._order, task))
            try:
                report = await self._reply
            except asyncio.CancelledError:
                self._send(Order(self._order))
                raise
        if report.answer is None:
            raise UserError(report.error)
        return report.answer

    def stop(self) -> "asyncio.Task[None]":
        """Returns a task that ends when the process is gone."""
        self.info, self._stopped = None, True
        self._settled.set()
        if self._reply:
            self._reply.cancel()
        self._supervisor.cancel()
        return self._supervisor

    def _send(self, message: object) -> None:
        if self._process.stdin and not self._process.stdin.is_closing():
            self._process.stdin.write(dump(message))

    def _deliver(self, report: Report) -> None:
        if self._reply and not self._reply.done():
            self._reply.set_result(report)

    def _fail(self, message: str) -> None:
        self.info, self._failure = None, message
        self._settled.set()
        self._deliver(Report(error=message))
        self._watcher.failed(message, final=True)

    async def _supervise(self) -> None:
        deaths: deque[float] = deque(maxlen=MAX_DEATHS)
        while True:
            try:
                code = await self._live()
            except Exception as error:  # Whatever it is, nobody may be left waiting.
                self._fail(f"Cannot run the engine ({type(error).__name__}). Reinstall fim-lsp.")
            if self._failure:
                return None
            deaths.append(time.monotonic())
            message = explain_death(code)
            if len(deaths) == MAX_DEATHS and deaths[-1] - deaths[0] < DEATHS_SECONDS:
                return self._fail(message)
            self._watcher.failed(message, final=False)
            self.info = None
            self._deliver(Report(error=message))

    async def _live(self) -> int:
        """One life of the process; returns its exit code."""
        self._process: Process = await asyncio.create_subprocess_exec(
            *COMMAND,
            stdin=PIPE,
            stdout=PIPE,
            env=ENVIRONMENT | dict(os.environ),
            limit=MAX_MESSAGE_BYTES,
        )
        assert self._process.stdout
        self._watcher.loading("Starting the engine", 0.0)
        try:
            self._send(self._options)
            while (line := await self._process.stdout.readline()).endswith(b"\n"):
                self._receive(load(line, Report))
        except BaseException:
            with suppress(ProcessLookupError):
                self._process.kill()
            raise
        finally:
            code = await self._process.wait()
        return code

    def _receive(self, report: Report) -> None:
        if report.progress:
            self._watcher.loading(*report.progress)
        elif report.info:
            self.info = report.info
            self._settled.set()
            self._watcher.loaded(report.info)
        elif report.id is None:
            self._fail(report.error or "")
        elif report.id == self._order:
            self._deliver(report)


@asynccontextmanager
async def running_engine(options: EngineOptions, watcher: Watcher) -> AsyncIterator[EngineProcess]:
    engine = EngineProcess(options, watcher)
    try:
        await engine.ready()
        yield engine
    finally:
        await asyncio.wait([engine.stop()])

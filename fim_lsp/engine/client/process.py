"""The engine as another process, since llama.cpp may abort, print, or hold the interpreter."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from typing import Protocol

from fim_lsp.catalog.entries import CATALOG, Entry, portable_name
from fim_lsp.engine.client.exit_cause import RESTARTED, UNRESPONSIVE
from fim_lsp.engine.client.launch import Died, Launch
from fim_lsp.engine.interface import Answer, EngineOptions, Lane, ModelInfo, Request, Warm
from fim_lsp.engine.ipc import messages
from fim_lsp.engine.ipc.tracebacks import summary
from fim_lsp.errors import ErrorCode, UserError

# Restarts stop after this many deaths in this time. An engine that gave many answers resets that.
MAX_DEATHS = 3
DEATHS_SECONDS = 600
HEALTHY_ANSWERS = 20
# After a failure, typing tries again this much later. An endpoint is cheap to try, and is asked
# sooner at first.
RETRY_SECONDS = 60
FIRST_ENDPOINT_RETRY_SECONDS = 1


class Watcher(Protocol):
    def loading(self, step: str, done: float) -> None: ...

    def downloading(self, step: str, done: float, cancel: Callable[[], None]) -> None: ...

    def loaded(self, info: ModelInfo) -> None: ...

    def failed(self, message: str, final: bool, code: ErrorCode | None = None) -> None: ...


class EngineProcess:
    """Runs one request at a time, in the order of asking. Only reading ahead lets others pass."""

    def __init__(self, options: EngineOptions, watcher: Watcher, shared: bool = False) -> None:
        # It stays while the engine sleeps, so that a request waits for the model to come back.
        self.info: ModelInfo | None = None
        self.epoch = 0
        self._options, self._watcher, self._shared = options, watcher, shared
        self._failure: str | None = None
        self._retry_at = 0.0
        self._retry_seconds = FIRST_ENDPOINT_RETRY_SECONDS if options.endpoint else RETRY_SECONDS
        self._deaths: deque[float] = deque(maxlen=MAX_DEATHS)
        self._loaded = self._stopped = self._reading_ahead = False
        self._settled = asyncio.Event()
        self._turn = asyncio.Lock()
        self._last_id = self._answers = 0
        self._launch: Launch | None = None
        self._entry = None if options.endpoint else CATALOG.get(options.model or "")
        # This is the share that is done while the model is fetched, and None at other times.
        self._downloaded: float | None = None
        # Typing must not begin a download again that was cancelled, or that came whole but bad.
        self._download_held = False
        # A result of None means that the request is to be sent again, perhaps to a new process.
        self._reply: asyncio.Future[Answer | UserError | None] | None = None
        self._supervisor = asyncio.create_task(self._supervise())

    def wake(self) -> None:
        """Brings back an engine that sleeps, or that failed a while ago."""
        if self._download_held and self._missing():
            return
        if self._supervisor.done() and not self._stopped and time.monotonic() >= self._retry_at:
            self._failure, self._download_held = None, False
            self._supervisor = asyncio.create_task(self._supervise())

    def restart(self) -> None:
        """Ends the engine, also one that other clients share, and starts another."""
        if self._stopped:
            return
        if self._launch:
            self._launch.end(RESTARTED)
        self._note_gone()
        self.info = self._failure = None
        self._download_held = False
        self._deaths.clear()
        self._deliver(None)
        self._supervisor.cancel()
        self._supervisor = asyncio.create_task(self._supervise(replaces=self._supervisor))

    def _cancel_download(self) -> None:
        """Ending the engine also stops a stalled download. Its other clients resume in another."""
        if not (entry := self._missing()):
            return
        if self._launch:
            self._launch.end(RESTARTED)
        self._supervisor.cancel()
        self._download_held, self._retry_at = True, 0.0
        message = (
            f"The download of {entry.name} was cancelled. To go on with it, restart fim-lsp "
            f"or run `fim-lsp models pull {entry.name}`."
        )
        self._fail(message, "no-model")

    def _missing(self) -> Entry | None:
        """The model, if the engine has to fetch it first."""
        return self._entry if self._entry and not self._entry.path.exists() else None

    async def ready(self) -> ModelInfo:
        while not (self._loaded and self.info):
            self.wake()
            if self._stopped:
                raise asyncio.CancelledError
            if self._failure:
                raise UserError(self._failure)
            self._settled.clear()
            await self._settled.wait()
        return self.info

    async def run(self, request: Request, lane: Lane = "waited") -> Answer:
        if self._reading_ahead:
            self._deliver(None)
        outcome = None
        while not outcome:
            async with self._turn:
                self._reading_ahead = lane == "background" and isinstance(request, Warm)
                outcome = await self._ask(request, lane)
        if isinstance(outcome, UserError):
            raise outcome
        return outcome

    def stop(self) -> "asyncio.Task[None]":
        """Returns a task that ends when this client has disconnected."""
        self.info, self._stopped = None, True
        self._settled.set()
        if self._reply:
            self._reply.cancel()
        self._supervisor.cancel()
        return self._supervisor

    async def _ask(self, request: Request, lane: Lane) -> Answer | UserError | None:
        await self.ready()
        self._last_id += 1
        self._reply = asyncio.get_running_loop().create_future()
        self._send(messages.Submit(self._last_id, request, lane))
        try:
            return await self._reply
        except asyncio.CancelledError:
            self._send(messages.Cancel())
            raise

    def _send(self, message: messages.ClientMessage) -> None:
        if not self._writer.is_closing():
            self._writer.write(messages.dump(message))

    def _deliver(self, outcome: Answer | UserError | None) -> None:
        if self._reply and not self._reply.done():
            self._reply.set_result(outcome)

    async def _supervise(self, replaces: "asyncio.Task[None] | None" = None) -> None:
        try:
            if replaces:
                await asyncio.wait([replaces])
            restart = replaces is not None
            while await self._run_process(restart):
                restart = False
        except Exception as error:  # Whatever it is, nobody may be left waiting.
            self._download_held = self._downloaded == 1
            self._retry_at = time.monotonic() + self._retry_seconds
            self._retry_seconds = min(2 * self._retry_seconds, RETRY_SECONDS)
            self._fail(_explain(error), error.code if isinstance(error, UserError) else None)
        self._settled.set()

    def _fail(self, message: str, code: ErrorCode | None) -> None:
        self.info, self._failure, self._downloaded = None, message, None
        self._deliver(UserError(message))
        self._watcher.failed(message, final=True, code=code)
        self._settled.set()

    def _report(self, step: str, done: float) -> None:
        if self._missing():
            self._downloaded = done
            self._watcher.downloading(step, done, self._cancel_download)
        else:
            self._downloaded = None
            self._watcher.loading(step, done)

    async def _run_process(self, restart: bool) -> bool:
        """Follows one process to its end. Returns whether the next should start at once."""
        options, first_id, self._answers = self._options, self._last_id, 0
        if not options.endpoint:
            options = replace(options, model=portable_name(options.model))
        self._report("Starting the engine", 0.0)
        self._launch = launch = Launch(options, self._shared)
        try:
            with suppress(Died, ConnectionError):
                reader, self._writer = await launch.connect(restart)
                self._send(options)
                while (line := await reader.readline()).endswith(b"\n"):
                    launch.messages_read += 1
                    if isinstance(message := messages.load(line), messages.Asleep):
                        self._deliver(None)
                        return False
                    self._receive(message, launch)
            unused = self._loaded and self._last_id == first_id
            self._note_gone()
            if unused and not launch.child and not launch.verdict:
                return False  # This client has not used it, so its next request can start one.
            self.info = None
            self._handle_death(*await launch.explain_death())
            return True
        finally:
            self._launch = None
            self._note_gone()
            launch.close()

    def _note_gone(self) -> None:
        if self._loaded:
            self.epoch += 1
        self._loaded = False

    def _handle_death(self, verdict: str, message: str) -> None:
        deaths = self._deaths
        if verdict != RESTARTED:
            if self._answers >= HEALTHY_ANSWERS:
                deaths.clear()
            deaths.append(time.monotonic())
            if len(deaths) == MAX_DEATHS and deaths[-1] - deaths[0] < DEATHS_SECONDS:
                raise UserError(message)
            self._watcher.failed(message, final=False)
        # A request that may have caused the death is not tried again.
        blameless = verdict in (RESTARTED, UNRESPONSIVE)
        self._deliver(None if blameless else UserError(message))

    def _receive(self, message: messages.Message, launch: Launch) -> None:
        self._answers += isinstance(message, messages.Result)
        match message:
            case messages.Loading(step, done):
                self._report(step, done)
            case ModelInfo():
                self.info, self._loaded, self._downloaded = message, True, None
                self._settled.set()
                self._watcher.loaded(message)
                launch.relay_log()
            case messages.Result(self._last_id, answer):
                self._deliver(answer)
            case messages.Failure(self._last_id, text):
                self._deliver(UserError(text))
            case messages.Failure(None, text):
                raise UserError(text)


def _explain(error: Exception) -> str:
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        place = f": {error.filename}" if error.filename else ""
        return f"Cannot start the engine: {error.strerror}{place}."
    return f"Cannot run the engine: {summary(error)}. Please report it."


@asynccontextmanager
async def running_engine(options: EngineOptions, watcher: Watcher) -> AsyncIterator[EngineProcess]:
    """Gives a command a private engine, so that the editors' engine keeps its caches."""
    engine = EngineProcess(options, watcher)
    try:
        await engine.ready()
        yield engine
    finally:
        await asyncio.wait([engine.stop()])

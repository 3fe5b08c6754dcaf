"""One editor's state: its settings, documents and engine, and the requests in progress."""

import asyncio
import logging
import time
from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import TypeVar

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from fim_lsp.context.project import Project
from fim_lsp.engine.client.process import EngineProcess
from fim_lsp.engine.ipc.tracebacks import frames
from fim_lsp.errors import UserError
from fim_lsp.lsp.buffer import Buffer, path_of
from fim_lsp.lsp.configuration import Configuration
from fim_lsp.lsp.documents import Documents
from fim_lsp.lsp.reasons import NOT_OPEN, UNCERTAIN_CURSOR, Reason, internal_error, out_of_step
from fim_lsp.lsp.recorder import StatsRecorder
from fim_lsp.lsp.status import Status
from fim_lsp.settings import Settings
from fim_lsp.suggest.outcome import REASONS, Outcome
from fim_lsp.suggest.suggester import Suggester
from fim_lsp.workspace.documents import Document, Edit, Snapshot

T = TypeVar("T")
Params = types.InlineCompletionParams | types.CompletionParams
log = logging.getLogger("fim_lsp")


class Session:
    def __init__(self, server: LanguageServer, command_line: Mapping[str, object]) -> None:
        self.configuration = Configuration(command_line)
        self.stats = StatsRecorder()
        self.documents = Documents(on_changed=self.stats.changed, on_lost=self._report_lost)
        self.project = Project(documents=self.documents.all)
        self.status = Status(server)
        self.settings = Settings()
        self.suggester: Suggester | None = None
        self._server = server
        self._engine: EngineProcess | None = None
        # There is at most one request for ghost text and one for a menu.
        self._requests: dict[type, tuple[asyncio.Task[object], Document | None]] = {}
        # The suggester serves one request at a time, so the second can reuse the first's result.
        self._lock = asyncio.Lock()
        self._outcome, self._milliseconds = Outcome("none"), 0.0
        # This is set if the last request ended for a reason that the suggester does not know.
        self._reason: Reason | None = None

    def initialize(self, params: types.InitializeParams) -> None:
        self.configuration.initialize(params.initialization_options)
        encoding = self._server.workspace.position_encoding or "utf-16"
        self.documents.encoding = types.PositionEncodingKind(encoding).value
        self.documents.neovim = bool(params.client_info and params.client_info.name == "Neovim")
        self.find_roots()

    def find_roots(self) -> None:
        workspace = self._server.workspace
        uris = list(workspace.folders) or [workspace.root_uri or ""]
        self.project.roots = [path for uri in uris if (path := path_of(uri))]

    def apply_settings(self) -> Suggester:
        settings, problems = self.configuration.resolve()
        for problem in problems:
            self.status.show_once(problem)
        if not self._engine or settings.engine != self.settings.engine:
            self.stop()
            self._engine = EngineProcess(settings.engine, self.status, shared=True)
        if not self.suggester or settings != self.settings:
            if self.suggester:
                self.suggester.rest()
            self.settings = settings
            self.suggester = Suggester(self._engine, settings, self.project)
        return self.suggester

    def current_suggester(self) -> Suggester:
        if self.suggester and not self.configuration.file_has_changed():
            return self.suggester
        return self.apply_settings()

    def stop(self) -> None:
        self.stats.save()
        if self._engine:
            self._engine.stop()

    def restart_engine(self) -> None:
        self.status.forget_messages()
        self.apply_settings()
        if self._engine:
            self._engine.restart()

    def report_fault(self, error: BaseException) -> None:
        log_fault(error)
        self.status.show_once(internal_error(error))

    def open(self, item: types.TextDocumentItem) -> None:
        self.documents.open(item)
        self.warm(item.uri)

    def close(self, uri: str) -> None:
        self.documents.close(uri)
        if self.suggester:
            self.suggester.forget(uri)

    def _report_lost(self, uri: str) -> None:
        if self.suggester:
            self.suggester.forget(uri)
        _, message = out_of_step(uri, self.documents.lost[uri])
        self.status.show_once(message, types.MessageType.Warning)
        self._server.protocol.notify("fim/outOfStep", {"uri": uri})

    def warm(self, uri: str, position: types.Position | None = None) -> None:
        busy = any(not request.done() for request, _ in self._requests.values())
        if (buffer := self.documents.buffers.get(uri)) and self.suggester and not busy:
            cursor = buffer.offset(position) if position else None
            self.current_suggester().warm(buffer.document, cursor)

    async def complete(self, params: Params, item: Callable[[Buffer, Edit], T]) -> list[T]:
        start, uri = time.perf_counter(), params.text_document.uri
        buffer = self.documents.buffers.get(uri)
        self._supersede(type(params), buffer.document if buffer else None)
        self._outcome, self._reason = Outcome("superseded"), None
        if buffer is None:
            cause = self.documents.lost.get(uri)
            self._reason = out_of_step(uri, cause) if cause else NOT_OPEN
            return []
        if not buffer.is_certain(params.position):
            self._reason = UNCERTAIN_CURSOR
            return []
        snapshot = _snapshot(buffer, params)
        outcome = await self._suggest(snapshot)
        buffer = self.documents.buffers.get(uri)
        if buffer is None or buffer.text != snapshot.document.text:
            raise asyncio.CancelledError  # Its ranges would point into text that has changed.
        self._outcome, self._milliseconds = outcome, 1000 * (time.perf_counter() - start)
        if self._engine and (info := self._engine.info):
            self.stats.answered(info.name, snapshot.document, outcome, self._milliseconds)
        return [item(buffer, edit) for edit in outcome.edits]

    def _supersede(self, kind: type, document: Document | None) -> None:
        """Cancels the earlier request of this kind, and any that is about another text."""
        for other_kind, (request, other_document) in self._requests.items():
            if other_kind is kind or other_document != document:
                request.cancel()  # pygls answers it with RequestCancelled.
        if current := asyncio.current_task():
            self._requests[kind] = (current, document)

    async def _suggest(self, snapshot: Snapshot) -> Outcome:
        if self._engine:
            self._engine.wake()
        try:
            async with self._lock:
                self._reason = None
                return await self.current_suggester().suggest(snapshot)
        except UserError as error:
            self.status.show_once(str(error))
            self._reason = ("failed", str(error))
            return Outcome("failed")
        except Exception as error:
            self._reason = ("failed", internal_error(error))
            raise

    def explain(self) -> dict[str, object]:
        reason, message = self._reason or (self._outcome.reason, REASONS[self._outcome.reason])
        if reason in ("none", "loading", "failed") and self.status.failure:
            return {"reason": "failed", "message": self.status.failure}
        timings = {"total_ms": self._milliseconds} | asdict(self._outcome.usage)
        return {"reason": reason, "message": message, "timings": timings}


def log_fault(error: BaseException) -> None:
    """Leaves out the exception's text, which may quote the user's code."""
    log.error("%s in\n%s", type(error).__name__, frames(error))


def _snapshot(buffer: Buffer, params: Params) -> Snapshot:
    cursor, invoked, selected = buffer.offset(params.position), False, None
    # A menu marks a request as invoked whenever a word is typed, so it counts as automatic.
    if isinstance(params, types.InlineCompletionParams):
        invoked = params.context.trigger_kind == types.InlineCompletionTriggerKind.Invoked
        if info := params.context.selected_completion_info:
            start, end = buffer.offset(info.range.start), buffer.offset(info.range.end)
            selected = Edit(start, end, info.text)
    return Snapshot(buffer.document, cursor, invoked, buffer.deleted_at == cursor, selected)

"""One editor's state: its settings, documents and engine, and the request at hand."""

import asyncio
import time
from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import TypeVar

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from fim_lsp.context.project import Project
from fim_lsp.engine.client.process import EngineProcess
from fim_lsp.errors import UserError
from fim_lsp.lsp.buffer import Buffer, path_of
from fim_lsp.lsp.configuration import Configuration
from fim_lsp.lsp.counter import Counter
from fim_lsp.lsp.documents import Documents
from fim_lsp.lsp.faults import fault_message, log_fault
from fim_lsp.lsp.reasons import NOT_OPEN, UNCERTAIN_CURSOR, Reason, out_of_step
from fim_lsp.lsp.status import Status
from fim_lsp.settings import Settings
from fim_lsp.suggest.outcome import REASONS, Outcome
from fim_lsp.suggest.suggester import Suggester
from fim_lsp.workspace.documents import Document, Edit, Snapshot

T = TypeVar("T")


class Session:
    def __init__(self, server: LanguageServer, command_line: Mapping[str, object]) -> None:
        self.configuration = Configuration(command_line)
        self.documents = Documents(on_lost=self._report_lost)
        self.project = Project(documents=self.documents.all)
        self.status = Status(server)
        self.counter = Counter()
        self.settings = Settings()
        self.suggester: Suggester | None = None
        self._server = server
        self._engine: EngineProcess | None = None
        # The requests under way, at most one for ghost text and one for a menu.
        self._requests: dict[type, tuple[asyncio.Task[object], Document | None]] = {}
        # The suggester serves one at a time. The second then gets the first one's suggestion.
        self._turn = asyncio.Lock()
        self._outcome, self._milliseconds = Outcome("none"), 0.0
        # Set where the last request ended for a reason that the suggester does not know.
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
            self.status.say(problem)
        if not self._engine or settings.engine != self.settings.engine:
            self.stop()
            self._engine = EngineProcess(settings.engine, self.status, shared=True)
        if not self.suggester or settings != self.settings:
            if self.suggester:
                self.suggester.rest()
            self.settings, self.suggester = (
                settings,
                Suggester(self._engine, settings, self.project),
            )
        return self.suggester

    def current_suggester(self) -> Suggester:
        if self.suggester and not self.configuration.file_has_changed():
            return self.suggester
        return self.apply_settings()

    def stop(self) -> None:
        self.counter.save()
        if self._engine:
            self._engine.stop()

    def restart_engine(self) -> None:
        self.status.forget_messages()
        self.apply_settings()
        if self._engine:
            self._engine.restart()

    def report_fault(self, error: BaseException) -> None:
        log_fault(error)
        self.status.say(fault_message(error))

    def _report_lost(self, uri: str) -> None:
        if self.suggester:
            self.suggester.forget(uri)
        self.status.say(out_of_step(uri, self.documents.lost[uri])[1], types.MessageType.Warning)
        self._server.protocol.notify("fim/outOfStep", {"uri": uri})

    def warm(self, uri: str, position: types.Position | None = None) -> None:
        busy = any(not request.done() for request, _ in self._requests.values())
        if (buffer := self.documents.buffers.get(uri)) and self.suggester and not busy:
            cursor = buffer.offset(position) if position else None
            self.current_suggester().warm(buffer.document, cursor)

    def changed(self, uri: str) -> None:
        if buffer := self.documents.buffers.get(uri):
            self.counter.changed(uri, buffer.text)

    async def complete(
        self,
        place: types.InlineCompletionParams | types.CompletionParams,
        item: Callable[[Buffer, Edit, str], T],
    ) -> list[T]:
        start, uri = time.perf_counter(), place.text_document.uri
        buffer = self.documents.buffers.get(uri)
        self._supersede(type(place), buffer.document if buffer else None)
        self._outcome, self._reason = Outcome("superseded"), None
        if buffer is None:
            cause = self.documents.lost.get(uri)
            self._reason = out_of_step(uri, cause) if cause else NOT_OPEN
            return []
        if not buffer.is_certain(place.position):
            self._reason = UNCERTAIN_CURSOR
            return []
        snapshot = _snapshot(buffer, place)
        outcome = await self._suggest(snapshot)
        buffer = self.documents.buffers.get(uri)
        if buffer is None or buffer.text != snapshot.document.text:
            raise asyncio.CancelledError  # Its ranges would point into text that has changed.
        self._outcome, self._milliseconds = outcome, 1000 * (time.perf_counter() - start)
        if self._engine and (info := self._engine.info):
            self.counter.answered(info.name, snapshot.document, outcome, self._milliseconds)
        # Neovim would keep the CR of a CRLF as part of the line.
        line_end = "\n" if self.documents.neovim else buffer.line_end
        return [item(buffer, edit, line_end) for edit in outcome.edits]

    def _supersede(self, kind: type, document: Document | None) -> None:
        """A request of the other kind goes on, unless it is about another text."""
        for other_kind, (request, other_document) in self._requests.items():
            if other_kind is kind or other_document != document:
                request.cancel()  # pygls answers it with RequestCancelled.
        if current := asyncio.current_task():
            self._requests[kind] = (current, document)

    async def _suggest(self, snapshot: Snapshot) -> Outcome:
        if self._engine:
            self._engine.wake()
        try:
            async with self._turn:
                self._reason = None
                return await self.current_suggester().suggest(snapshot)
        except UserError as error:
            self.status.say(str(error))
            self._reason = ("failed", str(error))
            return Outcome("failed")
        except Exception as error:
            self._reason = ("failed", fault_message(error))
            raise

    def explain(self) -> dict[str, object]:
        reason, message = self._reason or (self._outcome.reason, REASONS[self._outcome.reason])
        if reason in ("none", "loading", "failed") and self.status.failure:
            return {"reason": "failed", "message": self.status.failure}
        timings = {"total_ms": self._milliseconds} | asdict(self._outcome.usage)
        return {"reason": reason, "message": message, "timings": timings}


def _snapshot(
    buffer: Buffer, place: types.InlineCompletionParams | types.CompletionParams
) -> Snapshot:
    cursor, invoked, selected = buffer.offset(place.position), False, None
    # A menu calls it "invoked" whenever a word is typed, so its requests count as automatic.
    if isinstance(place, types.InlineCompletionParams):
        invoked = place.context.trigger_kind == types.InlineCompletionTriggerKind.Invoked
        if info := place.context.selected_completion_info:
            start, end = buffer.offset(info.range.start), buffer.offset(info.range.end)
            selected = Edit(start, end, info.text)
    return Snapshot(buffer.document, cursor, invoked, buffer.deleted_at == cursor, selected)

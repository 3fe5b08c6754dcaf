"""One editor's state: its settings, documents and engine, and the requests in progress."""

import asyncio
import logging
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TypeVar
from weakref import WeakKeyDictionary

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from fim_lsp.context.known_holes import known_holes
from fim_lsp.context.project import Project
from fim_lsp.engine.client.process import EngineProcess
from fim_lsp.engine.interface import ModelInfo
from fim_lsp.engine.ipc.tracebacks import frames
from fim_lsp.errors import UserError
from fim_lsp.lsp.buffer import Buffer, path_of
from fim_lsp.lsp.configuration import Configuration
from fim_lsp.lsp.documents import Documents
from fim_lsp.lsp.habits import Habits
from fim_lsp.lsp.next_edits import NextEdits
from fim_lsp.lsp.reasons import UNCERTAIN_CURSOR, Attempt, internal_error, known
from fim_lsp.lsp.recorder import StatsRecorder
from fim_lsp.lsp.self_check import CheckedStatus
from fim_lsp.settings import Settings
from fim_lsp.state import state_folder
from fim_lsp.stats import EditEvent
from fim_lsp.suggest.completion.calibration import Calibrations
from fim_lsp.suggest.completion.sender import ShownPrompt
from fim_lsp.suggest.outcome import Outcome
from fim_lsp.suggest.suggester import Suggester
from fim_lsp.workspace.documents import Document, Edit, Snapshot

T = TypeVar("T")
Params = types.InlineCompletionParams | types.CompletionParams
log = logging.getLogger("fim_lsp")


class Session:
    def __init__(self, server: LanguageServer, command_line: Mapping[str, object]) -> None:
        self.configuration = Configuration(command_line)
        self.stats = StatsRecorder()
        self.documents = Documents(on_changed=self._changed, on_lost=self._report_lost)
        self.project = Project(documents=self.documents.all)
        self.habits = Habits()
        self.next_edits = NextEdits(
            self.documents, self.project, self._record_edit, self._is_completing
        )
        self.status = CheckedStatus(server, lambda: self.settings)
        self.settings = Settings()
        self.suggester: Suggester | None = None
        # The last request of all, and the last in each open document.
        self.last_attempt = Attempt()
        self.attempts = WeakKeyDictionary[Buffer, Attempt]()
        # The last prompt may be from before the settings changed.
        self._earlier_suggester: Suggester | None = None
        self._server = server
        self._calibrations = Calibrations(state_folder() / "calibration.json")
        self._engine: EngineProcess | None = None
        # There is at most one request for ghost text and one for a menu.
        self._requests: dict[type, tuple[asyncio.Task[object], Document | None]] = {}
        # The suggester serves one request at a time, so the second can reuse the first's result.
        self._lock = asyncio.Lock()

    @property
    def model(self) -> ModelInfo | None:
        """None until it is loaded."""
        return self._engine.info if self._engine else None

    def initialize(self, params: types.InitializeParams) -> None:
        self.configuration.initialize(params.initialization_options)
        encoding = self._server.workspace.position_encoding or "utf-16"
        self.documents.encoding = types.PositionEncodingKind(encoding).value
        self.documents.neovim = bool(params.client_info and params.client_info.name == "Neovim")
        self.next_edits.initialize(params.capabilities)
        self.find_roots()

    def find_roots(self) -> None:
        workspace = self._server.workspace
        uris = list(workspace.folders) or [workspace.root_uri or ""]
        self.project.roots = [path for uri in uris if (path := path_of(uri))]
        if self.suggester:
            self.project.index.start(self.project.roots)

    def apply_settings(self) -> Suggester:
        settings, problems = self.configuration.resolve()
        for problem in problems:
            self.status.show_once(problem)
        # Setting `layout` to its default is a change too, since that overrules the self-check.
        same = settings == self.settings and settings.pinned == self.settings.pinned
        if self.suggester and same:
            return self.suggester
        if self.suggester:
            self.suggester.rest()
            if self.suggester.has_prompted:
                self._earlier_suggester = self.suggester
            self.announce_settings()
        if not self._engine or settings.engine != self.settings.engine:
            self.stop()
            options = replace(settings.engine, known_holes=known_holes())
            self._engine = EngineProcess(options, self.status, shared=True)
            self._earlier_suggester = None  # Only its own engine could spell its prompt.
        self.settings = settings
        self.suggester = Suggester(
            self._engine, settings, self.project, self._calibrations, self._announce_growth
        )
        self.project.index.start(self.project.roots)
        return self.suggester

    def announce_settings(self) -> None:
        self._server.protocol.notify("fim/settingsChanged")

    def _announce_growth(self, snapshot: Snapshot) -> None:
        uri, wishes = snapshot.document.uri, self._server.client_capabilities.experimental
        buffer = self.documents.buffers.get(uri)
        wanted = isinstance(wishes, dict) and wishes.get("fimSuggestionGrew")
        if wanted and buffer and buffer.text == snapshot.document.text:
            document = {"uri": uri, "version": buffer.version}
            place = {"textDocument": document, "position": buffer.position(snapshot.cursor)}
            self._server.protocol.notify("fim/suggestionGrew", place)

    def current_suggester(self) -> Suggester:
        if self.suggester and not self.configuration.file_has_changed():
            return self.suggester
        return self.apply_settings()

    def stop(self) -> None:
        self.stats.save()
        self.project.index.stop()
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
        self.next_edits.advisor.forget(uri)
        if self.suggester:
            self.suggester.forget(uri)

    def _changed(self, old: Document | None, new: Document) -> None:
        self.project.changed(new)
        if old:
            self.stats.changed(new)
            self.habits.changed(old, new)
            self.next_edits.changed(old, new)

    def _record_edit(self, event: EditEvent) -> None:
        self.stats.next_edit(self.model.name if self.model else "no model", event)

    def _report_lost(self, uri: str) -> None:
        if self.suggester:
            self.suggester.forget(uri)
        _, message = self.documents.absence(uri)
        self.status.show_once(message, types.MessageType.Warning)
        self._server.protocol.notify("fim/outOfStep", {"uri": uri})

    def warm(self, uri: str, position: types.Position | None = None) -> None:
        if not (buffer := self.documents.buffers.get(uri)):
            return
        cursor = buffer.offset(position) if position else None
        if cursor is not None:
            self.habits.moved(buffer.document, cursor)
            if self.habits.is_dismissed(buffer.document, cursor):
                return
        if self.suggester and all(request.done() for request, _ in self._requests.values()):
            self.current_suggester().warm(buffer.document, cursor)

    def dismiss(self, uri: str, position: types.Position) -> None:
        if not (buffer := self.documents.buffers.get(uri)):
            return
        self.habits.dismiss(buffer.document, buffer.offset(position))
        for request, _ in self._requests.values():
            request.cancel()
        if self.suggester:
            self.suggester.rest()

    async def last_prompt(self) -> ShownPrompt:
        suggester = self.current_suggester()
        if not suggester.has_prompted and self._earlier_suggester:
            suggester.rest()
            suggester = self._earlier_suggester
        return await suggester.last_prompt()

    async def complete(self, params: Params, item: Callable[[Buffer, Edit], T]) -> list[T]:
        start, uri = time.perf_counter(), params.text_document.uri
        buffer = self.documents.buffers.get(uri)
        self._supersede(type(params), buffer.document if buffer else None)
        if buffer is None or not buffer.is_certain(params.position):
            self.last_attempt = Attempt(UNCERTAIN_CURSOR if buffer else self.documents.absence(uri))
            return []
        snapshot = self._snapshot(buffer, params)
        attempt = Attempt(known("working"), buffer.text, snapshot.cursor)
        self.last_attempt = self.attempts[buffer] = attempt
        try:
            outcome = await self._suggest(snapshot, attempt)
            buffer = self.documents.buffers.get(uri)
            if buffer is None or buffer.text != snapshot.document.text:
                raise asyncio.CancelledError  # Its ranges would point into text that has changed.
        except asyncio.CancelledError:
            attempt.reason = known("superseded")
            raise
        attempt.usage, attempt.milliseconds = outcome.usage, 1000 * (time.perf_counter() - start)
        if info := self.model:
            self.stats.answered(info.name, snapshot.document, outcome, attempt.milliseconds)
        return [item(buffer, edit) for edit in outcome.edits]

    async def next_edit(
        self, uri: str, position: types.Position, version: int | None
    ) -> list[dict[str, object]]:
        self.current_suggester()  # It reads the config file again, if that has changed.
        return await self.next_edits.answer(uri, version, position, self._engine)

    def _is_completing(self) -> bool:
        asked = any(not request.done() for request, _ in self._requests.values())
        return asked or bool(self.suggester and self.suggester.is_generating)

    def _snapshot(self, buffer: Buffer, params: Params) -> Snapshot:
        document, cursor = buffer.document, buffer.offset(params.position)
        invoked, selected = False, None
        # A menu marks a request as invoked whenever a word is typed, so it counts as automatic.
        if isinstance(params, types.InlineCompletionParams):
            invoked = params.context.trigger_kind == types.InlineCompletionTriggerKind.Invoked
            if info := params.context.selected_completion_info:
                start, end = buffer.offset(info.range.start), buffer.offset(info.range.end)
                selected = Edit(start, end, info.text)
        self.habits.asked(document, cursor, invoked)
        deleting = self.habits.is_deleting(document, cursor)
        dismissed = self.habits.is_dismissed(document, cursor)
        return Snapshot(document, cursor, invoked, deleting, selected, dismissed)

    def _supersede(self, kind: type, document: Document | None) -> None:
        """Cancels the earlier request of this kind, and any that is about another text."""
        for other_kind, (request, other_document) in self._requests.items():
            if other_kind is kind or other_document != document:
                request.cancel()  # pygls answers it with RequestCancelled.
        if current := asyncio.current_task():
            self._requests[kind] = (current, document)
        self.next_edits.advisor.reviewer.stop()

    async def _suggest(self, snapshot: Snapshot, attempt: Attempt) -> Outcome:
        if self._engine:
            self._engine.wake()
        try:
            async with self._lock:
                outcome = await self.current_suggester().suggest(snapshot)
        except UserError as error:
            self.status.show_once(str(error))
            attempt.reason = ("failed", str(error))
            return Outcome("failed")
        except Exception as error:
            attempt.reason = ("failed", internal_error(error))
            raise
        attempt.reason = known(outcome.reason)
        return outcome


def log_fault(error: BaseException) -> None:
    """Leaves out the exception's text, which may quote the user's code."""
    log.error("%s in\n%s", type(error).__name__, frames(error))

"""A minimal LSP client, so that benchmarks measure a real server from end to end."""

import os
import sys
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import cattrs
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.client import LanguageClient

from fim_lsp.common import common_ends
from fim_lsp.engine.interface import ModelInfo
from fim_lsp.errors import UserError
from fim_lsp.lsp.buffer import Buffer
from fim_lsp.lsp.items import NEXT_EDIT
from fim_lsp.lsp.status import MESSAGE_PREFIX, STATUS
from fim_lsp.settings import Settings
from fim_lsp.suggest.next_edit.candidate import Candidate
from fim_lsp.syntax.languages import UNKNOWN
from fim_lsp.workspace.documents import Document, Edit

T = TypeVar("T")
Trigger = types.InlineCompletionTriggerKind


class Editor:
    def __init__(self, client: LanguageClient) -> None:
        # This is what the server last said of its model, or None before that has loaded.
        self.info: ModelInfo | None = None
        self._client = client
        self._buffers: dict[str, Buffer] = {}
        self._messages: list[types.ShowMessageParams] = []
        client.feature(STATUS)(lambda params: self._note_status(params))
        client.feature(types.WINDOW_SHOW_MESSAGE)(lambda params: self._messages.append(params))

    def _note_status(self, params: Any) -> None:
        if params.state == "ready":
            self.info = cattrs.structure(_plain(params.model), ModelInfo)

    async def suggest(
        self, document: Document, cursor: int, trigger: Trigger = Trigger.Automatic
    ) -> Edit | None:
        """No other document stays open."""
        if document.uri not in self._buffers:
            self.close_all()
        buffer = self.show(document)
        params = types.InlineCompletionParams(
            types.InlineCompletionContext(trigger),
            types.TextDocumentIdentifier(document.uri),
            buffer.position(cursor),
        )
        items = await self._ask(self._client.text_document_inline_completion_async(params))
        if isinstance(items, types.InlineCompletionList) or not (span := items and items[0].range):
            return None
        return Edit(buffer.offset(span.start), buffer.offset(span.end), str(items[0].insert_text))

    async def next_edit(self, document: Document, cursor: int) -> Candidate | None:
        buffer = self.show(document)
        named = {"uri": document.uri, "version": buffer.version}
        params = {"textDocument": named, "position": buffer.position(cursor)}
        reply = await self._ask(self._client.protocol.send_request_async(NEXT_EDIT, params))
        for one in reply.edits:
            target, span = self._buffers[one.textDocument.uri], (one.range.start, one.range.end)
            start, end = (target.offset(types.Position(at.line, at.character)) for at in span)
            return Candidate(target.document, Edit(start, end, one.text), one.rule, confidence=1)
        return None

    def show(self, document: Document) -> Buffer:
        """Opens the document, or sends the one change that leads to its text."""
        uri, new = document.uri, document.text
        if not (buffer := self._buffers.get(uri)):
            item = types.TextDocumentItem(uri, document.language.name, 1, new)
            self._client.text_document_did_open(types.DidOpenTextDocumentParams(item))
            buffer = self._buffers[uri] = Buffer(item, "utf-16")
        elif buffer.text != new:
            start, kept = common_ends(buffer.text, new)
            span = buffer.range(start, len(buffer.text) - kept)
            change = types.TextDocumentContentChangePartial(span, new[start : len(new) - kept])
            buffer.change(change)
            buffer.version += 1
            changed = types.VersionedTextDocumentIdentifier(buffer.version, uri)
            params = types.DidChangeTextDocumentParams(changed, [change])
            self._client.text_document_did_change(params)
        return buffer

    def close_all(self) -> None:
        for closed in map(types.TextDocumentIdentifier, self._buffers):
            self._client.text_document_did_close(types.DidCloseTextDocumentParams(closed))
        self._buffers = {}

    async def _ask(self, request: Awaitable[T]) -> T:
        try:
            reply = await request
        except JsonRpcException as error:
            raise UserError(error.message) from error
        for shown in self._messages:
            if shown.type == types.MessageType.Error:
                raise UserError(shown.message.removeprefix(MESSAGE_PREFIX))
        return reply


def _plain(value: Any) -> Any:
    """pygls turns the objects of a message that it does not know into named tuples."""
    if hasattr(value, "_asdict"):
        return {name: _plain(part) for name, part in value._asdict().items()}
    return value


@asynccontextmanager
async def open_editor(settings: Settings, root: Path) -> AsyncIterator[Editor]:
    """Yields once the model is loaded."""
    client = LanguageClient("fim-lsp bench", "1")
    editor = Editor(client)
    # A benchmark must not add to the user's statistics or share the engine of their editors.
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        own = {"STATS": f"{scratch}/stats.json", "RUNTIME": scratch, "STATE": f"{scratch}/state"}
        env = os.environ | {f"FIM_LSP_{name}": value for name, value in own.items()}
        await client.start_io(sys.executable, "-P", "-m", "fim_lsp", "serve", env=env)
        try:
            params = types.InitializeParams(
                types.ClientCapabilities(),
                root_uri=root.as_uri(),
                initialization_options=settings.model_dump(exclude_unset=True),
            )
            await client.initialize_async(params)
            client.initialized(types.InitializedParams())
            await editor.suggest(Document("untitled:first", UNKNOWN, "1, 2, "), 6, Trigger.Invoked)
            yield editor
        finally:
            client.exit(None)
            await client.stop()  # type: ignore[no-untyped-call]

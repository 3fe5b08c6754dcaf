"""A stand-in editor, so that a benchmark measures the whole way through a real server."""

import os
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from lsprotocol import types
from pygls.lsp.client import LanguageClient

from fim_lsp.common import common_end, common_start
from fim_lsp.errors import UserError
from fim_lsp.lsp.buffer import Buffer
from fim_lsp.lsp.status import STATUS
from fim_lsp.settings import Settings
from fim_lsp.syntax.languages import UNKNOWN
from fim_lsp.workspace.documents import Document, Edit

Trigger = types.InlineCompletionTriggerKind


class Editor:
    """Has one document open at a time."""

    def __init__(self, client: LanguageClient) -> None:
        self._client = client
        self._buffer: Buffer | None = None
        self._version = 0
        self._errors: list[str] = []
        client.feature(STATUS)(lambda _: None)
        client.feature(types.WINDOW_SHOW_MESSAGE)(lambda params: self._hear(params))

    def _hear(self, params: types.ShowMessageParams) -> None:
        if params.type == types.MessageType.Error:
            self._errors.append(params.message)

    async def suggest(
        self, document: Document, cursor: int, trigger: Trigger = Trigger.Automatic
    ) -> Edit | None:
        buffer = self._show(document)
        params = types.InlineCompletionParams(
            types.InlineCompletionContext(trigger),
            types.TextDocumentIdentifier(document.uri),
            buffer.position(cursor),
        )
        items = await self._client.text_document_inline_completion_async(params)
        if self._errors:
            raise UserError(self._errors[0].removeprefix("fim-lsp: "))
        if (
            not items
            or isinstance(items, types.InlineCompletionList)
            or not (span := items[0].range)
        ):
            return None
        return Edit(buffer.offset(span.start), buffer.offset(span.end), str(items[0].insert_text))

    def _show(self, document: Document) -> Buffer:
        self._version += 1
        buffer, new = self._buffer, document.text
        if buffer and buffer.document.uri == document.uri:
            start = common_start(buffer.text, new)
            kept = common_end(buffer.text[start:], new[start:])
            span = types.Range(buffer.position(start), buffer.position(len(buffer.text) - kept))
            change = types.TextDocumentContentChangePartial(span, new[start : len(new) - kept])
            buffer.change(change)
            changed = types.VersionedTextDocumentIdentifier(self._version, document.uri)
            self._client.text_document_did_change(
                types.DidChangeTextDocumentParams(changed, [change])
            )
            return buffer
        if buffer:
            closed = types.TextDocumentIdentifier(buffer.document.uri)
            self._client.text_document_did_close(types.DidCloseTextDocumentParams(closed))
        item = types.TextDocumentItem(document.uri, document.language.name, self._version, new)
        self._client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        self._buffer = Buffer(item, "utf-16")
        return self._buffer


@asynccontextmanager
async def open_editor(settings: Settings, root: Path) -> AsyncIterator[Editor]:
    """Yields once the model is loaded."""
    client = LanguageClient("fim-lsp bench", "1")
    editor = Editor(client)
    # A replay belongs neither in the user's statistics nor in the engine of their editors.
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        own = {"FIM_LSP_STATS": f"{scratch}/stats.json", "FIM_LSP_RUNTIME": scratch}
        environment = os.environ | own
        await client.start_io(sys.executable, "-P", "-m", "fim_lsp", "serve", env=environment)
        try:
            hello = types.InitializeParams(
                types.ClientCapabilities(),
                root_uri=root.as_uri(),
                initialization_options=settings.model_dump(),
            )
            await client.initialize_async(hello)
            client.initialized(types.InitializedParams())
            await editor.suggest(Document("untitled:first", UNKNOWN, "1, 2, "), 6, Trigger.Invoked)
            yield editor
        finally:
            client.exit(None)
            await client.stop()  # type: ignore[no-untyped-call]

"""Binds each LSP method to the session."""

import gc
import logging
import sys
import threading
from collections.abc import Callable, Mapping
from importlib.metadata import version
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from fim_lsp.errors import UserError
from fim_lsp.lsp.items import inline_item, menu_item
from fim_lsp.lsp.protocol import Protocol
from fim_lsp.lsp.session import Session, log_fault
from fim_lsp.lsp.stdio import serve_stdio

log = logging.getLogger("fim_lsp")
NOTEBOOKS = types.NotebookDocumentSyncOptions([types.NotebookDocumentFilterWithNotebook("*")])


class Server(LanguageServer):
    protocol: Protocol
    on_fault: Callable[[BaseException], None]

    def report_server_error(self, error: Exception, source: Any) -> None:
        # pygls wraps the exception that it is handling. An unknown method is the client's error.
        if not isinstance(cause := sys.exception() or error, JsonRpcException):
            self.on_fault(cause)


def bind(server: Server, session: Session) -> None:
    documents = session.documents
    server.on_fault = session.report_fault
    server.protocol.on_sync_lost = documents.lose
    server.protocol.sync_handlers = {
        types.TEXT_DOCUMENT_DID_OPEN: lambda params: session.open(params.text_document),
        types.TEXT_DOCUMENT_DID_CHANGE: lambda params: documents.change(
            params.text_document, params.content_changes
        ),
        types.TEXT_DOCUMENT_DID_CLOSE: lambda params: session.close(params.text_document.uri),
        types.NOTEBOOK_DOCUMENT_DID_OPEN: documents.open_notebook,
        types.NOTEBOOK_DOCUMENT_DID_CHANGE: documents.change_notebook,
        types.NOTEBOOK_DOCUMENT_DID_CLOSE: documents.close_notebook,
    }
    server.feature(types.INITIALIZED)(lambda _: session.apply_settings())
    server.feature(types.SHUTDOWN)(lambda _: session.stop())
    server.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)(lambda _: session.find_roots())
    server.feature("fim/restart")(lambda _: session.restart_engine())
    server.feature("fim/explain")(lambda _: session.explain())

    @server.feature(types.INITIALIZE)
    def initialize(params: types.InitializeParams) -> None:
        session.initialize(params)
        # This is opt-in, since some menus wait for every server that offers completion.
        if session.configuration.resolve()[0].menu:
            options = types.CompletionOptions(trigger_characters=list(".(, ="))
            server.feature(types.TEXT_DOCUMENT_COMPLETION, options)(complete_in_menu)

    async def complete_in_menu(params: types.CompletionParams) -> types.CompletionList:
        return types.CompletionList(True, await session.complete(params, menu_item))

    @server.feature(types.WORKSPACE_DID_CHANGE_CONFIGURATION)
    def change_configuration(params: types.DidChangeConfigurationParams) -> None:
        session.configuration.change(params.settings)
        session.apply_settings()

    @server.feature(types.TEXT_DOCUMENT_INLINE_COMPLETION, types.InlineCompletionOptions())
    async def complete(params: types.InlineCompletionParams) -> list[types.InlineCompletionItem]:
        return await session.complete(params, inline_item)

    # Untyped parameters are `Any`, since pygls passes the server to one that is `object`.
    @server.feature("fim/cursor")
    def move_cursor(params: Any) -> None:
        try:
            position = types.Position(params.position.line, params.position.character)
            uri = str(params.textDocument.uri)
        except (AttributeError, TypeError, ValueError):
            log.warning("fim/cursor needs a textDocument and a position.")
        else:
            session.warm(uri, position)

    @server.feature("fim/switchedOff")
    def switched_off(params: Any) -> None:
        uris, languages = (getattr(params, name, []) for name in ("uris", "languages"))
        if isinstance(uris, list) and isinstance(languages, list):
            session.project.gate.switch_off(map(str, uris), map(str, languages))
        else:
            log.warning("fim/switchedOff needs lists of uris and of languages.")

    @server.feature("fim/lastPrompt")
    async def last_prompt(_: Any) -> dict[str, str]:
        try:
            return {"prompt": await session.current_suggester().last_prompt()}
        except UserError:
            return {"prompt": ""}


def serve(command_line: Mapping[str, object]) -> None:
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(message)s")
    log.setLevel(logging.INFO)
    logging.getLogger("pygls").setLevel(logging.CRITICAL)  # It logs whole messages, with the code.
    sys.setswitchinterval(0.0005)  # A thread that gathers context must not hold a key up.
    server = Server(
        "fim-lsp", version("fim-lsp"), protocol_cls=Protocol, notebook_document_sync=NOTEBOOKS
    )
    session = Session(server, command_line)
    bind(server, session)
    threading.excepthook = lambda crash: log_fault(crash.exc_value or crash.exc_type())
    gc.freeze()  # Otherwise a key may wait while the collector scans lsprotocol's objects.
    try:
        serve_stdio(server.protocol, session.report_fault)
    finally:
        session.stats.save()

"""Binds each LSP method to the session."""

import gc
import logging
import sys
import threading
from collections.abc import Callable, Mapping
from importlib.metadata import version
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams
from pygls.lsp.server import LanguageServer

from fim_lsp.lsp import editor_context, explain
from fim_lsp.lsp.items import ACCEPT_EDIT, NEXT_EDIT, inline_item, menu_item
from fim_lsp.lsp.monitor import Monitor
from fim_lsp.lsp.params import names_document, read_offer_id, read_place, read_uri, read_version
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
        elif isinstance(cause, JsonRpcInvalidParams):
            log.warning("%s", cause.message)


def bind(server: Server, session: Session) -> None:
    documents, monitor = session.documents, Monitor(session)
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
    server.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)(lambda _: session.find_roots())
    editor_context.bind(server, session)
    bind_next_edits(server, session)
    server.feature("fim/restart")(lambda _: session.restart_engine())
    server.feature("fim/cursor")(lambda params: session.warm(*read_place(params)))
    server.feature("fim/dismiss")(lambda params: session.dismiss(*read_place(params)))

    @server.feature(types.INITIALIZE)
    def initialize(params: types.InitializeParams) -> None:
        session.initialize(params)
        # This is opt-in, since some menus wait for every server that offers completion.
        if session.configuration.resolve()[0].menu:
            options = types.CompletionOptions(trigger_characters=list(".(, ="))
            server.feature(types.TEXT_DOCUMENT_COMPLETION, options)(complete_in_menu)

    @server.feature(types.INITIALIZED)
    def initialized(_: types.InitializedParams) -> None:
        session.apply_settings()
        monitor.start()

    @server.feature(types.SHUTDOWN)
    def shutdown(_: None) -> None:
        monitor.stop()
        session.stop()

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
    @server.feature("fim/switchedOff")
    def switched_off(params: Any) -> None:
        uris, languages = (getattr(params, name, []) for name in ("uris", "languages"))
        if isinstance(uris, list) and isinstance(languages, list):
            session.project.gate.switch_off(map(str, uris), map(str, languages))
            session.project.index.start(session.project.roots)
            monitor.check()
        else:
            log.warning("fim/switchedOff needs lists of uris and of languages.")

    @server.feature("fim/documentStatus")
    def document_status(params: Any) -> dict[str, str]:
        state, message = monitor.status(read_uri(params))
        return {"state": state, "message": message}

    @server.feature("fim/explain")
    def why(params: Any) -> dict[str, object]:
        if names_document(params):
            account = explain.explain_at(session, *read_place(params))
        else:
            account = explain.explain_last(session)
        account = explain.with_self_check(session, account)
        return account | {"nextEdit": explain.explain_next_edit(session)}

    @server.feature("fim/lastPrompt")
    async def prompt(params: Any) -> dict[str, str]:
        if names_document(params):
            return await explain.prompt_at(session, *read_place(params))
        return await explain.last_prompt(session)


def bind_next_edits(server: Server, session: Session) -> None:
    note = session.next_edits.note
    server.command(ACCEPT_EDIT)(lambda offer_id: note(offer_id, "accepted"))
    server.feature("textDocument/didShowInlineEdit")(lambda p: note(read_offer_id(p), "shown"))
    server.feature("fim/dismissEdit")(lambda p: note(read_offer_id(p), "dismissed"))
    server.feature("textDocument/didFocus")(lambda _: None)  # Each request names its document.

    @server.feature(NEXT_EDIT)
    async def next_edit(params: Any) -> dict[str, object]:
        return {"edits": await session.next_edit(*read_place(params), read_version(params))}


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

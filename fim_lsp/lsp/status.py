"""Tells the editor how the engine is doing: by standard messages, and by `fim/status`."""

import logging
from dataclasses import asdict
from uuid import uuid4

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from fim_lsp.engine.interface import ModelInfo

STATUS = "fim/status"
MESSAGE_PREFIX = "fim-lsp: "
log = logging.getLogger("fim_lsp")


class Status:
    def __init__(self, server: LanguageServer) -> None:
        self._server = server
        self._token: str | None = None
        self._begun = False
        self._progress: tuple[str, int] = ("", 0)
        self._shown: set[str] = set()
        self.failure: str | None = None

    def loading(self, step: str, done: float) -> None:
        if self._progress == (step, percent := int(100 * done)):
            return
        self._progress, self.failure = (step, percent), None
        self._notify("loading", message=step, percent=percent)
        window = self._server.client_capabilities.window
        if self._token is None and window and window.work_done_progress:
            self._token = token = uuid4().hex
            self._server.work_done_progress.create(token, lambda *_: self._begin(token))
        elif self._token and self._begun:
            report = types.WorkDoneProgressReport(message=step, percentage=percent)
            self._server.work_done_progress.report(self._token, report)

    def loaded(self, info: ModelInfo) -> None:
        self._end()
        log.info("Loaded %s", info)
        self._notify("ready", model=asdict(info))
        if info.notice:
            self.show_once(info.notice, types.MessageType.Warning)

    def failed(self, message: str, final: bool, code: str | None = None) -> None:
        self._end()
        self.failure = message if final else None
        self._notify("failed" if final else "loading", message=message, code=code)
        self.show_once(message)

    def show_once(self, message: str, kind: types.MessageType = types.MessageType.Error) -> None:
        """An error that recurs with every key must not flood the editor."""
        if message not in self._shown:
            self._shown.add(message)
            log.error("%s", message)
            params = types.ShowMessageParams(kind, MESSAGE_PREFIX + message)
            self._server.window_show_message(params)

    def forget_messages(self) -> None:
        """After a restart, the user wants to know whether the same fault is still there."""
        self._shown.clear()

    def _begin(self, token: str) -> None:
        if token == self._token:
            self._begun = True
            step, percent = self._progress
            begin = types.WorkDoneProgressBegin("fim-lsp", message=step, percentage=percent)
            self._server.work_done_progress.begin(token, begin)

    def _end(self) -> None:
        if self._token and self._begun:
            self._server.work_done_progress.end(self._token, types.WorkDoneProgressEnd())
        self._token, self._begun, self._progress = None, False, ("", 0)

    def _notify(self, state: str, **details: object) -> None:
        self._server.protocol.notify(STATUS, {"state": state, **details})

"""Tells the editor how the engine is doing: by standard messages, and by `fim/status`."""

import logging
from dataclasses import asdict
from uuid import uuid4

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from fim_lsp.engine.interface import ModelInfo

STATUS = "fim/status"
log = logging.getLogger("fim_lsp")


class Status:
    def __init__(self, server: LanguageServer) -> None:
        self._server = server
        self._token: str | None = None
        self._begun = False
        self._shown: tuple[str, int] = ("", 0)
        self._said: set[str] = set()
        self.failure: str | None = None

    def loading(self, step: str, done: float) -> None:
        if self._shown == (step, percent := int(100 * done)):
            return
        self._shown, self.failure = (step, percent), None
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
            self.say(info.notice, types.MessageType.Warning)

    def failed(self, message: str, final: bool) -> None:
        self._end()
        self.failure = message if final else None
        self._notify("failed" if final else "loading", message=message)
        self.say(message)

    def say(self, message: str, kind: types.MessageType = types.MessageType.Error) -> None:
        """Once; a fault that comes back with every key must not flood the editor."""
        if message not in self._said:
            self._said.add(message)
            log.error("%s", message)
            params = types.ShowMessageParams(kind, f"fim-lsp: {message}")
            self._server.window_show_message(params)

    def forget_messages(self) -> None:
        """After a restart, the user wants to know whether the same fault is still there."""
        self._said.clear()

    def _begin(self, token: str) -> None:
        if token == self._token:
            self._begun = True
            step, percent = self._shown
            begin = types.WorkDoneProgressBegin("fim-lsp", message=step, percentage=percent)
            self._server.work_done_progress.begin(token, begin)

    def _end(self) -> None:
        if self._token and self._begun:
            self._server.work_done_progress.end(self._token, types.WorkDoneProgressEnd())
        self._token, self._begun, self._shown = None, False, ("", 0)

    def _notify(self, state: str, **details: object) -> None:
        self._server.protocol.notify(STATUS, {"state": state, **details})

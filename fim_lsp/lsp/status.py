"""Tells the editor how the engine is doing: by standard messages, and by `fim/status`."""

import logging
from collections.abc import Callable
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
        self._begun = self._cancelled = False
        self._progress: tuple[str, int | None] = ("", None)
        # The highest percentage since loading began.
        self._highest = 0
        self._cancel: Callable[[], None] | None = None
        self._shown: set[str] = set()
        self.failure: str | None = None
        server.feature("fim/cancelDownload")(lambda _: self._cancel_download())
        server.feature(types.WINDOW_WORK_DONE_PROGRESS_CANCEL)(
            lambda params: self._cancel_download() if params.token == self._token else None
        )

    def loading(self, step: str, done: float) -> None:
        percent = int(100 * done)
        # A step that starts from zero again has no number, so that the number never falls.
        self._show(step, percent if percent >= self._highest else None, None)

    def downloading(self, step: str, done: float, cancel: Callable[[], None]) -> None:
        if cancel != self._cancel:  # This is another model's download.
            self._reset()
        self._show(step, max(int(100 * done), self._highest), cancel)

    def loaded(self, info: ModelInfo) -> None:
        self._reset()
        log.info("Loaded %s", info)
        self._notify("ready", model=asdict(info))
        if info.notice:
            self.show_once(info.notice, types.MessageType.Warning)

    def failed(self, message: str, final: bool, code: str | None = None) -> None:
        self._reset()
        self.failure = message if final else None
        details = {"cancelled": True} if self._cancelled else {}
        self._notify("failed" if final else "loading", message=message, code=code, **details)
        self.show_once(message, types.MessageType.Info if details else types.MessageType.Error)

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

    def _cancel_download(self) -> None:
        if self._cancel:
            self._cancelled = True
            self._cancel()
            self._cancelled = False

    def _show(self, step: str, percent: int | None, cancel: Callable[[], None] | None) -> None:
        if cancel != self._cancel:
            self._end()  # Clients decide on a Cancel button when a progress begins.
        elif self._progress == (step, percent):
            return
        self._progress, self._cancel, self.failure = (step, percent), cancel, None
        self._highest = percent or self._highest
        details = {"message": step, "percent": percent, "cancellable": True if cancel else None}
        self._notify("loading", **{key: one for key, one in details.items() if one is not None})
        window = self._server.client_capabilities.window
        if self._token is None and window and window.work_done_progress:
            self._token = token = uuid4().hex
            self._server.work_done_progress.create(token, lambda *_: self._begin(token))
        elif self._token and self._begun:
            report = types.WorkDoneProgressReport(
                cancellable=bool(cancel), message=step, percentage=percent
            )
            self._server.work_done_progress.report(self._token, report)

    def _begin(self, token: str) -> None:
        if token == self._token:
            self._begun = True
            step, percent = self._progress
            begin = types.WorkDoneProgressBegin(
                "fim-lsp", cancellable=bool(self._cancel), message=step, percentage=percent
            )
            self._server.work_done_progress.begin(token, begin)

    def _end(self) -> None:
        if self._token and self._begun:
            self._server.work_done_progress.end(self._token, types.WorkDoneProgressEnd())
        self._token, self._begun = None, False

    def _reset(self) -> None:
        self._end()
        self._progress, self._highest, self._cancel = ("", None), 0, None

    def _notify(self, state: str, **details: object) -> None:
        self._server.protocol.notify(STATUS, {"state": state, **details})

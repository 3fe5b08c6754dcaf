"""Tells the user what the self-check found, if it is bad news."""

from collections.abc import Callable

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from fim_lsp.engine.interface import ModelInfo
from fim_lsp.lsp.status import Status
from fim_lsp.settings import Settings
from fim_lsp.suggest.check_report import complaint


class CheckedStatus(Status):
    """An engine announces its model again when the check has ended."""

    def __init__(self, server: LanguageServer, settings: Callable[[], Settings]) -> None:
        super().__init__(server)
        self._settings, self._unchecked = settings, set[str]()

    def loaded(self, info: ModelInfo) -> None:
        super().loaded(info)
        if not info.self_check:
            self._unchecked.add(info.name)
            return
        # A change of layout is told only when it happens, since it needs no action.
        is_news = info.name in self._unchecked or not info.self_check.fills_in
        self._unchecked.discard(info.name)
        if is_news and (message := complaint(self._settings(), info)):
            self.show_once(message, types.MessageType.Warning)

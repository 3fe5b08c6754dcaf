"""Remembers which prompt windows the engine's KV cache holds, and chooses one for each request."""

import asyncio

from fim_lsp.context.cursor import CursorContext
from fim_lsp.context.project import Project
from fim_lsp.context.thread import off_loop
from fim_lsp.context.window import PromptWindow, affordable, chars, find_anchor, new_window
from fim_lsp.engine.interface import Engine
from fim_lsp.prompt.hole import MAX_TAIL_BYTES
from fim_lsp.settings import Settings

KEPT_WINDOWS = 4
# Once the anchor is this far behind the cursor, idle time moves it.
LONG_TAIL_BYTES = MAX_TAIL_BYTES * 5 // 8


class WindowCache:
    def __init__(self, engine: Engine, settings: Settings, project: Project) -> None:
        self._engine, self._settings, self._project = engine, settings, project
        # Both have the latest first. The second holds wide windows that idle time is reading.
        self._warm: list[PromptWindow] = []
        self._pending: list[PromptWindow] = []
        self._epoch = engine.epoch

    async def choose(self, context: CursorContext) -> PromptWindow:
        """A key gets the warm window or a small one. An invoked request waits for a wide one."""
        info, window = await self._engine.ready(), self.warm_at(context)
        if context.snapshot.invoked and not self._is_wide(window, context):
            window = await self._new_wide(context)
        size = affordable(self._settings, info, wide=False)
        window = window or await off_loop(new_window, context, self._settings, size, None)
        self._warm = _with_first(window, self._warm)
        return window

    def warm_at(self, context: CursorContext) -> PromptWindow | None:
        if self._epoch != self._engine.epoch:  # The engine was restarted, and its cache is empty.
            self._epoch, self._warm = self._engine.epoch, []
        return self._follow(self._warm, context, MAX_TAIL_BYTES)

    async def widest(self, context: CursorContext) -> PromptWindow:
        """The window that idle time should read."""
        window = self._follow(self._warm, context, LONG_TAIL_BYTES)
        if not window or not self._is_wide(window, context):
            # Each key interrupts the reading, so the same window is taken up until it is warm.
            window = self._follow(self._pending, context, LONG_TAIL_BYTES)
            window = window or await self._new_wide(context)
            self._pending = _with_first(window, self._pending)
        return window

    def mark_warm(self, window: PromptWindow) -> None:
        self._warm = _with_first(window, self._warm)
        self._pending = [one for one in self._pending if one.uri != window.uri]

    def forget(self, uri: str) -> None:
        self._warm = [one for one in self._warm if one.uri != uri]
        self._pending = [one for one in self._pending if one.uri != uri]

    def _is_wide(self, window: PromptWindow | None, context: CursorContext) -> bool:
        return window is not None and self._project.is_current(window.project, context)

    async def _new_wide(self, context: CursorContext) -> PromptWindow:
        size = affordable(self._settings, await self._engine.ready(), wide=True)
        room = chars(size.passages) if self._settings.project_context else 0
        project = await self._project.gather(context, room)
        return await asyncio.to_thread(new_window, context, self._settings, size, project)

    def _follow(
        self, windows: list[PromptWindow], context: CursorContext, max_tail: int
    ) -> PromptWindow | None:
        anchor = find_anchor(context, self._settings.anchor_lines)
        followed = [(window.follow(context, anchor, max_tail), window) for window in windows]
        unchanged = (new for new, old in followed if new is old)
        return next(unchanged, None) or next((new for new, _ in followed if new), None)


def _with_first(new: PromptWindow, windows: list[PromptWindow]) -> list[PromptWindow]:
    """The new window replaces any other at the same place."""
    apart = (w for w in windows if w.uri != new.uri or abs(w.anchor - new.anchor) > MAX_TAIL_BYTES)
    return [new, *apart][:KEPT_WINDOWS]

"""Keeps the windows that have been read, and chooses one for each request. A key never waits for
more context: it takes the best window that the engine holds."""

from fim_lsp.context.cursor import CursorContext
from fim_lsp.context.layers import Layers
from fim_lsp.context.sizes import JUMP_TOKENS, context_sizes
from fim_lsp.context.thread import off_loop
from fim_lsp.context.window import Kind, PromptWindow, find_anchor
from fim_lsp.engine.interface import Answer, Engine, Render
from fim_lsp.prompt.hole import MAX_TAIL_BYTES, Budget, Frame, Hole
from fim_lsp.settings import Settings

KEPT_WINDOWS = 16
KEPT_SEGMENTS = 48
# A document's characters per token are measured on this much of it, and until then assumed.
SAMPLE_CHARS = 6000
CHARS_PER_TOKEN = 4.0
# A window that lacks no more than this is as good as read.
FEW_TOKENS = 16


class WindowCache:
    def __init__(self, engine: Engine, settings: Settings) -> None:
        self._engine, self._settings = engine, settings
        # That of all windows here.
        self._arrangement = settings.arrangement
        # Both have the latest first. A segment here holds all of its text, and no cursor.
        self.windows: list[PromptWindow] = []
        self.segments: list[PromptWindow] = []
        # What idle time has begun to read. Each key interrupts it, so it is taken up again.
        self.pending: dict[Kind, PromptWindow] = {}
        self._chars_per_token: dict[str, float] = {}
        # The last key's window, and the engine's state then. Idle work makes it worth a new look.
        self._last: tuple[PromptWindow, object] | None = None

    @property
    def _engine_state(self) -> object:
        return self._engine.epoch, self._engine.info

    async def layers(self, context: CursorContext, measure: bool = False) -> Layers:
        uri, info = context.document.uri, await self._engine.ready()
        settings = self._settings.as_served(info.self_check)
        sizes = context_sizes(settings, info)
        if settings.arrangement != self._arrangement:  # The self-check has just chosen another.
            self.windows, self.segments, self.pending = [], [], {}
            self._arrangement, self._last = settings.arrangement, None
        if measure and uri not in self._chars_per_token:
            start = max(0, context.cursor - SAMPLE_CHARS // 2)
            sample = context.prompt_text[start : start + min(SAMPLE_CHARS, sizes.full)]
            hole = Hole(Frame(sample, "", Budget(4 * len(sample), 0)), "")
            tokens = (await self.render(hole)).usage.prompt_tokens
            if tokens >= JUMP_TOKENS // 2:
                self._chars_per_token[uri] = min(len(sample) / tokens, 1.5 * CHARS_PER_TOKEN)
        return Layers(settings, sizes, self._chars_per_token.get(uri, CHARS_PER_TOKEN))

    async def choose(self, context: CursorContext) -> PromptWindow:
        if window := self.last_at(context):
            return window
        layers = await self.layers(context)
        window = await self.cheapest(context, layers)
        if not window:
            return self.use(await off_loop(layers.flat, context, layers.sizes.first))
        return self.use(window)

    def last_at(self, context: CursorContext) -> PromptWindow | None:
        window, state = self._last or (None, None)
        holds = window and state == self._engine_state and window.holds(context, MAX_TAIL_BYTES)
        return window if holds else None

    async def cheapest(self, context: CursorContext, layers: Layers) -> PromptWindow | None:
        """The best of those that cost about the least, unless a first window would cost less."""
        costs = []
        for window in self._candidates(context, layers):
            if (unread := await self.unread(window.hole(context))) <= FEW_TOKENS:
                return window
            costs.append((window, unread))
        least = min((unread for _, unread in costs), default=0)
        if least > max(layers.sizes.first * 1.25, JUMP_TOKENS):
            return None
        # At a jump every window has its suffix to read, so the better is worth a little more.
        enough = max(least, JUMP_TOKENS if least > JUMP_TOKENS // 2 else 0)
        return next((window for window, unread in costs if unread <= enough), None)

    async def unread(self, hole: Hole) -> int:
        """Only the engine knows: another client may have pushed a window out, or read it."""
        return (await self.render(hole)).unread

    async def render(self, hole: Hole) -> Answer:
        return await self._engine.run(Render(hole))

    def begin(self, window: PromptWindow) -> None:
        self.pending[window.kind], self._last = window, None

    def use(self, window: PromptWindow) -> PromptWindow:
        """It replaces the windows at the same place that are no better."""
        if self.pending.get(window.kind) == window:
            del self.pending[window.kind]
        others = (
            one
            for one in self.windows
            if one.uri != window.uri
            or one.kind > window.kind
            or abs(one.anchor - window.anchor) > MAX_TAIL_BYTES
        )
        self.windows = [window, *others][:KEPT_WINDOWS]
        self._last = window, self._engine_state
        return window

    def keep_segment(self, segment: PromptWindow, text: str) -> None:
        """It replaces the one that has its start in this text, and those that have lost theirs."""

        def stays(old: PromptWindow) -> bool:
            now = old.located(text)
            return now is not None and now.start != segment.start

        others = (one for one in self.segments if one.uri != segment.uri or stays(one))
        self.segments = [segment, *others][:KEPT_SEGMENTS]

    def forget(self, uri: str) -> None:
        self.windows = [one for one in self.windows if one.uri != uri]
        self.segments = [one for one in self.segments if one.uri != uri]
        self.pending = {kind: one for kind, one in self.pending.items() if one.uri != uri}
        self._chars_per_token.pop(uri, None)
        self._last = None

    def _candidates(self, context: CursorContext, layers: Layers) -> list[PromptWindow]:
        """The best first."""
        text, anchor = context.prompt_text, layers.anchor(context)
        found: list[PromptWindow | None] = []
        own = (one.located(text) for one in self.segments if one.uri == context.document.uri)
        for segment in filter(None, own):
            # Long lines above the cursor are cheaper in the head, where they have been read.
            for at in sorted({anchor, *(max(anchor, find_anchor(context, n)) for n in (1, 0))}):
                if at - segment.start in segment.lengths:
                    found.append(segment.as_read(text, at).moved(context, at, layers.jump_suffix))
        for window in (*self.pending.values(), *self.windows):
            suffix = min(layers.jump_suffix, window.suffix, key=lambda one: one.chars)
            found.append(window.follow(context, anchor, suffix, MAX_TAIL_BYTES))
        return sorted(filter(None, found), key=lambda one: -one.kind)

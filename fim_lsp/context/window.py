"""Chooses the text around the cursor, and windows it so that the KV cache stays valid."""

from dataclasses import dataclass, replace

from fim_lsp.context.cursor import CursorContext
from fim_lsp.context.head import choose_head
from fim_lsp.context.project import GatedContext, Surroundings
from fim_lsp.engine.interface import ModelInfo
from fim_lsp.prompt.hole import MAX_TAIL_BYTES, Budget, Frame, Hole
from fim_lsp.settings import Settings
from fim_lsp.syntax.trees import to_bytes

# The window is chosen in characters. The engine caps it in tokens, with this much slack.
CHARS_PER_TOKEN = 4.0
SLACK = 1.6
# A new anchor lies at most this far back, and an old one is moved in idle time from there on.
NEW_TAIL_CHARS = MAX_TAIL_BYTES // 4
LONG_TAIL_BYTES = MAX_TAIL_BYTES * 5 // 8
WINDOWS = 4
# Steps are coarse, so that noise in the measured speed seldom changes a prompt.
FIRST_TOKENS = (128, 256, 1024, 4096)
WIDE_TOKENS = (640, 2048, 4096, 8192)


def affordable(settings: Settings, info: ModelInfo, wide: bool) -> Budget:
    """A jump may take seven times the latency; idle time is given sixteen times."""

    def tokens(steps: tuple[int, ...], latencies: int) -> int:
        most = latencies * settings.latency_ms / info.prompt_token_ms
        return max((step for step in steps if step <= most), default=steps[0])

    first = tokens(FIRST_TOKENS, 7)
    if not wide:
        return Budget(head=first * 7 // 8, suffix=first // 8)
    total = max(tokens(WIDE_TOKENS, 16), first)
    # The suffix is read again whenever the user moves to another line, so it stays short.
    return Budget(head=total * 5 // 8, suffix=total // 8, passages=total // 4)


def chars(tokens: int) -> int:
    return int(tokens * CHARS_PER_TOKEN)


@dataclass(frozen=True)
class PromptWindow:
    uri: str
    size: Budget
    # The head is the excerpts, then the document from `start` to `anchor`.
    excerpts: str
    start: int
    anchor: int
    frame: Frame
    # None in a first window, which has no time for other files.
    surroundings: Surroundings | None = None

    def hole(self, context: GatedContext) -> Hole:
        return Hole(
            self.frame, context.snapshot.document.text[self.anchor : context.snapshot.cursor]
        )

    def tail_bytes(self, context: GatedContext) -> int:
        return len(to_bytes(self.hole(context).tail))

    def moved(self, context: GatedContext, anchor: int) -> "PromptWindow":
        text = context.snapshot.document.text
        head = self.excerpts + text[self.start : anchor]
        frame = replace(self.frame, head=head, suffix=_suffix(context, self.size))
        return replace(self, anchor=anchor, frame=frame)

    def follow(self, context: GatedContext, anchor: int, max_tail: int) -> "PromptWindow | None":
        """This window, or one that begins alike; None if the cursor has left the window."""
        document, cursor = context.snapshot.document, context.snapshot.cursor
        if document.uri != self.uri:
            return None
        pinned = self.frame.head[len(self.excerpts) :]
        near = 0 <= cursor - self.anchor <= max_tail and self.tail_bytes(context) <= max_tail
        if near and document.text.startswith(pinned, self.start):
            same = self.frame.suffix == _suffix(context, self.size)
            if same or cursor - self.anchor <= NEW_TAIL_CHARS:
                return self if same else self.moved(context, self.anchor)
        room = chars(self.size.head) - len(self.excerpts)
        enough = anchor - self.start >= (room // 2 if self.start else 0)
        kept = pinned[: max(0, min(anchor - self.start, len(pinned)) - chars(self.size.suffix * 2))]
        if (
            enough
            and anchor - self.start <= room * 1.3
            and document.text.startswith(kept, self.start)
        ):
            return self.moved(context, anchor)
        return None


def find_anchor(context: CursorContext, lines: int) -> int:
    text, cursor = context.snapshot.document.text, context.snapshot.cursor
    if len(context.before) > NEW_TAIL_CHARS:
        return cursor - NEW_TAIL_CHARS // 4
    anchor = cursor - len(context.before)
    for _ in range(lines):
        above = text.rfind("\n", 0, max(anchor - 1, 0)) + 1
        if cursor - above <= NEW_TAIL_CHARS:
            anchor = above
    return anchor


def new_window(
    context: GatedContext, settings: Settings, size: Budget, around: Surroundings | None
) -> PromptWindow:
    document = context.snapshot.document
    anchor = find_anchor(context, settings.anchor_lines)
    passages = around.passages if around else ()
    if not passages:
        size = Budget(size.head + size.passages, size.suffix)
    suffix_end = context.suffix_start + len(_suffix(context, size))
    excerpts, start = choose_head(context, anchor, chars(size.head), suffix_end)
    frame = Frame(
        head="",
        suffix="",
        budget=Budget(int(size.head * SLACK), int(size.suffix * SLACK), size.passages),
        layout=settings.layout,
        repository=around.repository if around else "",
        path=around.path if around else document.path.name if document.path else "",
        passages=passages,
        comment=(*context.language.comments, "#")[0].strip(),
    )
    return PromptWindow(document.uri, size, excerpts, start, anchor, frame, around).moved(
        context, anchor
    )


def _suffix(context: GatedContext, size: Budget) -> str:
    room = chars(size.suffix)
    suffix = context.snapshot.document.text[context.suffix_start : context.suffix_start + room]
    if len(suffix) < room:
        return suffix if suffix.endswith("\n") else suffix + "\n"  # As if saved with a final one.
    return suffix[: suffix.rfind("\n", room // 2) + 1 or room]


class PromptWindows:
    """The windows that the engine's cache holds, the latest first."""

    def __init__(self) -> None:
        self._windows: list[PromptWindow] = []

    def follow(
        self, context: GatedContext, anchor_lines: int, max_tail: int = MAX_TAIL_BYTES
    ) -> PromptWindow | None:
        anchor = find_anchor(context, anchor_lines)
        followed = [(window.follow(context, anchor, max_tail), window) for window in self._windows]
        unchanged = (new for new, old in followed if new is old)
        return next(unchanged, None) or next((new for new, _ in followed if new), None)

    def keep(self, window: PromptWindow) -> None:
        others = (
            old
            for old in self._windows
            if old.uri != window.uri or abs(old.anchor - window.anchor) > MAX_TAIL_BYTES
        )
        self._windows = [window, *others][:WINDOWS]

    def forget(self, uri: str) -> None:
        self._windows = [window for window in self._windows if window.uri != uri]

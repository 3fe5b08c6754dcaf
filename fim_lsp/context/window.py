"""The prompt window: the text around the cursor, held in place to keep the KV cache valid."""

from dataclasses import dataclass, replace

from fim_lsp.context.cursor import CursorContext
from fim_lsp.context.head import choose_head
from fim_lsp.context.project import ProjectContext
from fim_lsp.engine.interface import ModelInfo
from fim_lsp.prompt.hole import MAX_TAIL_BYTES, Budget, Frame, Hole
from fim_lsp.settings import Settings
from fim_lsp.syntax.trees import to_bytes

# The window is chosen in characters. The engine caps it in tokens, with this much slack.
CHARS_PER_TOKEN = 4.0
SLACK = 1.6
# A new anchor lies at most this far behind the cursor.
NEW_TAIL_CHARS = MAX_TAIL_BYTES // 4
# The steps are coarse, so that noise in the measured speed seldom changes a prompt.
FIRST_TOKENS = (128, 256, 1024, 4096)
WIDE_TOKENS = (640, 2048, 4096, 8192)


def affordable(settings: Settings, info: ModelInfo, wide: bool) -> Budget:
    """Reading may take seven times `latency_ms` at a jump, and sixteen times in idle time."""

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
    # The prompt's head is this text from far away, then the document from `start` to `anchor`.
    distant: str
    start: int
    anchor: int
    frame: Frame
    # None in a first window, which has no time for other files.
    project: ProjectContext | None = None

    def hole(self, context: CursorContext) -> Hole:
        return Hole(self.frame, context.prompt_text[self.anchor : context.cursor])

    def moved(self, context: CursorContext, anchor: int) -> "PromptWindow":
        head = self.distant + context.prompt_text[self.start : anchor]
        frame = replace(self.frame, head=head, suffix=_suffix(context, self.size))
        return replace(self, anchor=anchor, frame=frame)

    def follow(self, context: CursorContext, anchor: int, max_tail: int) -> "PromptWindow | None":
        """This window, or one with the same start; None if the cursor has left it."""
        text, tail = context.prompt_text, context.cursor - self.anchor
        if context.document.uri != self.uri:
            return None
        cached = self.frame.head[len(self.distant) :]
        near = 0 <= tail <= max_tail and len(to_bytes(self.hole(context).tail)) <= max_tail
        if near and text.startswith(cached, self.start):
            same = self.frame.suffix == _suffix(context, self.size)
            if same or tail <= NEW_TAIL_CHARS:
                return self if same else self.moved(context, self.anchor)
        # With a new anchor, the head must be about its usual size and mostly in the cache.
        room, length = chars(self.size.head) - len(self.distant), anchor - self.start
        kept = cached[: max(0, min(length, len(cached)) - chars(self.size.suffix * 2))]
        fits = (room // 2 if self.start else 0) <= length <= room * 1.3
        return self.moved(context, anchor) if fits and text.startswith(kept, self.start) else None


def find_anchor(context: CursorContext, lines: int) -> int:
    text, cursor = context.document.text, context.cursor
    if len(context.before) > NEW_TAIL_CHARS:
        return cursor - NEW_TAIL_CHARS // 4
    anchor = cursor - len(context.before)
    for _ in range(lines):
        above = text.rfind("\n", 0, max(anchor - 1, 0)) + 1
        if cursor - above <= NEW_TAIL_CHARS:
            anchor = above
    return anchor


def new_window(
    context: CursorContext, settings: Settings, size: Budget, project: ProjectContext | None
) -> PromptWindow:
    document, anchor = context.document, find_anchor(context, settings.anchor_lines)
    passages = project.passages if project else ()
    if not passages:
        size = Budget(size.head + size.passages, size.suffix)
    suffix_end = context.suffix_start + len(_suffix(context, size))
    distant, start = choose_head(context, anchor, chars(size.head), suffix_end)
    frame = Frame(
        head="",
        suffix="",
        budget=Budget(int(size.head * SLACK), int(size.suffix * SLACK), size.passages),
        layout=settings.layout,
        repository=project.repository if project else "",
        path=project.path if project else document.path.name if document.path else "",
        passages=passages,
        comment=(*context.language.comments, "#")[0].strip(),
    )
    window = PromptWindow(document.uri, size, distant, start, anchor, frame, project)
    return window.moved(context, anchor)


def _suffix(context: CursorContext, size: Budget) -> str:
    room = chars(size.suffix)
    suffix = context.prompt_text[context.suffix_start : context.suffix_start + room]
    if len(suffix) < room:  # A file without a final line break gets the same prompt.
        return suffix if suffix.endswith("\n") else suffix + "\n"
    return suffix[: suffix.rfind("\n", room // 2) + 1 or room]

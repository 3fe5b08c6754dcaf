"""Turns a benchmark's prefix and suffix into the hole that the server's encoder takes."""

import re
from dataclasses import dataclass

from fim_lsp.context.cursor import CursorContext
from fim_lsp.context.window import find_anchor
from fim_lsp.prompt.hole import Budget, Frame, Hole, Layout
from fim_lsp.prompt.layouts import Arrangement
from fim_lsp.prompt.vocabulary import Vocabulary
from fim_lsp.syntax.languages import UNKNOWN
from fim_lsp.workspace.documents import Document, Snapshot

# Text is cut by characters first: long runs overflow the stack in some tokenizers.
MAX_CHARS_PER_TOKEN = 12
HEALED_CHARS = 256
_WORD_BREAK = re.compile(r"(?<=\S) (?=\S)")


@dataclass(frozen=True)
class Style:
    layout: Layout
    heal: bool
    # Only the anchored layout has an anchor.
    anchor_lines: int | None = None

    @classmethod
    def of(cls, arrangement: Arrangement, heal: bool | None = None) -> "Style":
        """By default only the anchored layout is healed, since the papers' layouts were not."""
        anchored = arrangement.layout == "anchored"
        lines = arrangement.anchor_lines if anchored else None
        return cls(arrangement.layout, anchored if heal is None else heal, lines)

    def __str__(self) -> str:
        anchor = "" if self.anchor_lines is None else f" {self.anchor_lines}"
        return self.layout + anchor + ", healed" * self.heal

    def hole(self, prefix: str, suffix: str) -> Hole:
        if self.anchor_lines is not None:
            snapshot = Snapshot(Document("", UNKNOWN, prefix), len(prefix))
            anchor = find_anchor(CursorContext(snapshot, None), self.anchor_lines)
        elif self.heal:
            # Only the tail is healed. It starts where tokenizers split anyway.
            start = max(len(prefix) - HEALED_CHARS, 0)
            anchor = max((m.start() for m in _WORD_BREAK.finditer(prefix, start)), default=start)
        else:
            anchor = len(prefix)
        # The text is cut already, so the budget must never bind.
        budget = Budget(4 * len(prefix) + 1, 4 * len(suffix) + 1)
        frame = Frame(prefix[:anchor], suffix, budget, self.layout, heal=self.heal)
        return Hole(frame, prefix[anchor:])


def cut_around(vocabulary: Vocabulary, prefix: str, suffix: str, room: int) -> tuple[str, str]:
    """The prefix gets three quarters of the tokens, and either gets what the other leaves."""
    before = vocabulary.encode(prefix[-room * MAX_CHARS_PER_TOKEN :])
    after = vocabulary.encode(suffix[: room * MAX_CHARS_PER_TOKEN])
    after = after[: max(room // 4, room - len(before))]
    before = before[len(after) - room :]
    head = prefix[len(prefix) - min(count_chars(vocabulary, before), len(prefix)) :]
    tail = suffix[: count_chars(vocabulary, after)]
    # A partial line would mislead the model, so it is dropped unless it is the only one.
    if head != prefix:
        head = head.partition("\n")[2] or head
    if tail != suffix:
        tail = tail[: tail.rfind("\n") + 1] or tail
    return head, tail


def count_chars(vocabulary: Vocabulary, tokens: list[int]) -> int:
    return len(vocabulary.decode(tokens).decode(errors="ignore"))

"""Takes secrets out of a text.

In the server each character of a secret becomes `HIDDEN`, so offsets stay what they were. At the
exit to an endpoint each run of those becomes one `MASK`, so a secret's length stays here too.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from fim_lsp.common import common_end, common_start
from fim_lsp.text.secrets import REACH, Span, find_secrets

# ASCII's own "substitute".
HIDDEN = "\x1a"
# A single character, so that no part of it can come back in a suggestion.
MASK = "█"
# Stands for the rest of a secret that is being typed.
_REST = "qzjxkvw" * 7
_TYPED_REACH = 500
_MARGIN = 300
# A search holds the interpreter, so a long text is taken in pieces.
_PIECE_CHARS = 50_000


@dataclass(frozen=True)
class Hidden:
    """A text, and the same with its secrets hidden."""

    original: str = ""
    text: str = ""
    bare: bool = False

    def updated(self, new: str, bare: bool) -> "Hidden":
        """Searches only around what changed.

        What was hidden stays so, since editing a secret's name or line leaves it a secret.
        """
        old = self if bare == self.bare else Hidden()
        if new == old.original:
            return old
        start = common_start(old.original, new)
        kept = common_end(old.original[start:], new[start:])
        after = old.text[len(old.text) - kept :]
        changed = old.original[start : len(old.text) - kept] + new[start : len(new) - kept]
        if re.fullmatch(r"""["'`]{1,3}""", changed):
            after = after.lstrip(HIDDEN)  # It was taken for a part of a string that had no end yet.
        text = old.text[:start] + new[start : len(new) - len(after)] + after
        return Hidden(new, _cover(text, _secrets_near(new, start, len(new) - kept, bare)), bare)


def hide(text: str, bare: bool = False) -> str:
    return _cover(text, find_secrets(text, bare))


def hide_typed(hidden: Hidden, cursor: int) -> str:
    """Also hides what would be a secret if the user typed on, or its start would leave by keys."""
    start = max(0, cursor - _TYPED_REACH)
    before, after = hidden.original[start:cursor], hidden.original[cursor : cursor + _TYPED_REACH]
    found = find_secrets(before + _REST + after, hidden.bare, unnamed=False)
    spans = [
        (start + first, start + last - len(_REST))
        for first, last in found
        if first <= len(before) <= last - len(_REST)
    ]
    return _cover(hidden.text, spans)


def mask(text: str) -> str:
    """It searches once more, for the parts of a prompt that no hidden text gave."""
    return re.sub(f"{HIDDEN}+", MASK, hide(text))


def _secrets_near(text: str, start: int, end: int, bare: bool) -> Iterator[Span]:
    for piece in range(start, end + 1, _PIECE_CHARS):
        first, last = max(0, piece - REACH), min(piece + _PIECE_CHARS, end) + REACH
        # An edge may cut a text that is no secret into one that looks so.
        low, high = first and first + _MARGIN, last - _MARGIN
        spans = ((first + a, first + b) for a, b in find_secrets(text[first:last], bare))
        yield from (span for span in spans if span[1] > low and span[0] < high)


def _cover(text: str, spans: Iterable[Span]) -> str:
    parts, done = [], 0
    for start, end in sorted(spans):
        if end > (start := max(start, done)):
            parts += [text[done:start], re.sub(r"[^\n]", HIDDEN, text[start:end])]
            done = end
    return "".join([*parts, text[done:]])

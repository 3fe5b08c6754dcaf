"""Takes secrets out of a text.

Inside the server each character of a secret becomes `HIDDEN`, so that offsets stay valid. In what
goes to an endpoint each run of those becomes one `MASK`, so that the length does not leak either.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from fim_lsp.common import common_ends
from fim_lsp.text.named_secrets import Span
from fim_lsp.text.secrets import REACH, find_secrets

# This is ASCII's "substitute" character.
HIDDEN = "\x1a"
# It is a single character, so that no part of it can come back in a suggestion.
MASK = "█"
# This stands for the rest of a secret that is being typed.
_REST = "qzjxkvw" * 7
_TYPED_REACH = 500
_MARGIN = 300
# A regular expression holds the GIL while it runs, so a long text is searched in pieces.
_PIECE_CHARS = 50_000


@dataclass(frozen=True)
class Hidden:
    """A text, and the same with its secrets hidden."""

    original: str = ""
    text: str = ""
    bare: bool = False

    def updated(self, new: str, bare: bool) -> "Hidden":
        """Searches only around what changed.

        What was hidden stays hidden, since it is still a secret while its line is being edited.
        """
        old = self if bare == self.bare else Hidden()
        if new == old.original:
            return old
        start, kept = common_ends(old.original, new)
        after = old.text[len(old.text) - kept :]
        changed = old.original[start : len(old.text) - kept] + new[start : len(new) - kept]
        if re.fullmatch(r"""["'`]{1,3}""", changed):
            after = after.lstrip(HIDDEN)  # It was hidden only because a string was unclosed.
        text = old.text[:start] + new[start : len(new) - len(after)] + after
        return Hidden(new, _cover(text, _secrets_near(new, start, len(new) - kept, bare)), bare)


def hide(text: str, bare: bool = False) -> str:
    return _cover(text, find_secrets(text, bare))


def hide_typed(hidden: Hidden, cursor: int) -> str:
    """Also hides the start of a secret that is being typed, which would leak key by key."""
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
    """Searches again, since some parts of a prompt do not come from a `Hidden` text."""
    return re.sub(f"{HIDDEN}+", MASK, hide(text))


def _secrets_near(text: str, start: int, end: int, bare: bool) -> Iterator[Span]:
    for piece in range(start, end + 1, _PIECE_CHARS):
        first, last = max(0, piece - REACH), min(piece + _PIECE_CHARS, end) + REACH
        # Harmless text may look like a secret where the piece cuts it, so the edges are skipped.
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

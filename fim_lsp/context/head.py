"""Fills the part of the window above the anchor with the most useful of the file's own text."""

from fim_lsp.context.cursor import CursorContext
from fim_lsp.context.similar import MAX_CHARS, Query, most_similar, query_at, words
from fim_lsp.syntax.outline import headers_above

# The shares of the room that distant text may take.
SIMILAR = 0.45
IMPORTS = 0.1
HEADERS = 0.2


def choose_head(context: CursorContext, anchor: int, room: int, suffix_end: int) -> tuple[str, int]:
    """Imports, similar passages and headers from far away, and where the unbroken text starts."""
    text, cursor = context.prompt_text, context.cursor

    def start_for(length: int) -> int:
        if length >= anchor:
            return 0
        return text.find("\n", anchor - length - 1, anchor) + 1 or anchor - length

    nearest = 0 if anchor <= room else start_for(int(room * (1 - SIMILAR)))
    query = query_at(text, cursor)
    distant = _imports(context, text[nearest:anchor], query, int(room * IMPORTS)) if nearest else ""
    outside = [
        text[max(0, nearest - MAX_CHARS) : nearest],
        text[suffix_end : suffix_end + MAX_CHARS],
    ]
    matches = most_similar(outside, query, room - (anchor - nearest) - len(distant))
    distant += "".join(match.text + "\n\n" for match in reversed(matches))

    def headers(start: int) -> str:
        found = headers_above(text, start, cursor)
        return found if len(found) <= room * HEADERS else ""

    start = start_for(room - len(distant) - len(headers(nearest)))
    return distant + headers(start), start


def _imports(context: CursorContext, window: str, query: Query, room: int) -> str:
    """Those that name something near the cursor get the room first."""
    statements = [one for one in context.imports if one not in window]
    chosen = set()
    for statement in sorted(statements, key=lambda one: query.keys().isdisjoint(words(one))):
        if len(statement) < room:
            chosen.add(statement)
            room -= len(statement) + 1
    return "".join(f"{one}\n" for one in statements if one in chosen) + "\n" * bool(chosen)

"""A short stand-in for each document, so that a key costs the same in a file of any size."""

import re
from dataclasses import dataclass, replace

from fim_lsp.syntax.faults import find_faults
from fim_lsp.syntax.languages import Language, language_named
from fim_lsp.syntax.nesting import is_closed, scan
from fim_lsp.syntax.pruning import find_cuts
from fim_lsp.syntax.stopping import end_of_line
from fim_lsp.syntax.trees import MAX_BYTES, GiveUp, Parsed, Span, parse, time_limit, to_bytes

# Nothing is left out this near to the cursor. The cuts serve until it comes much nearer to them.
KEPT_CHARS = 400
NEAREST_CUT_CHARS = 100
MAX_TYPED_CHARS = 2000
# A longer excerpt is not worth its time, and the text around the cursor stands in for it.
MAX_EXCERPT_BYTES = 100_000
NEARBY_CHARS = 8000
# Up to this size a file is parsed again at each new place; a larger one only in idle time.
QUICK_BYTES = 20_000
# A tree takes some forty times the memory of its text.
KEPT_TREES = 8
KEPT_BYTES = 1_000_000
_EMBEDDED = "\0embedded"
_TOP_LEVEL = re.compile(r"\n\n(?=\w)")


@dataclass(frozen=True)
class Excerpt:
    """The text on either side of the cursor."""

    language: Language
    before: str
    after: str
    # The document's tree. With it, the excerpt parses if the document does.
    tree: Parsed | None = None


def nearby(language: Language, text: str, cursor: int) -> Excerpt:
    """The excerpt where there is no tree. It is cut at top-level lines, or else at any line."""
    before = text[max(0, cursor - NEARBY_CHARS) : cursor]
    after = text[cursor : cursor + NEARBY_CHARS]
    if cursor > NEARBY_CHARS:
        start = _TOP_LEVEL.search(before) or re.search("\n", before)
        before = before[start.end() :] if start else before[-MAX_TYPED_CHARS:]
    if len(text) > cursor + NEARBY_CHARS:
        ends = [found.start() + 1 for found in _TOP_LEVEL.finditer(after)]
        after = after[: ends[-1] if ends else after.rfind("\n") + 1 or MAX_TYPED_CHARS]
    return Excerpt(language, before, after)


@dataclass(frozen=True)
class _Pruned:
    """The text before and after the stretch that is kept whole, and what is left of each."""

    head: str
    tail: str
    # None if too much is left.
    short: tuple[str, str] | None

    @property
    def is_quick(self) -> bool:
        return self.short is not None and sum(map(len, self.short)) <= QUICK_BYTES

    def excerpt(self, text: str, cursor: int, tree: Parsed) -> Excerpt | None:
        """None if the cursor has left the stretch, or the text has changed outside it."""
        start, end = len(self.head), len(text) - len(self.tail)
        low = start + NEAREST_CUT_CHARS if self.head else 0
        high = end - NEAREST_CUT_CHARS if self.tail else end
        if not low <= cursor <= high or end - start > MAX_TYPED_CHARS:
            return None
        if not (text.startswith(self.head) and text.endswith(self.tail)):
            return None
        if not self.short:
            return nearby(tree.language, text, cursor)
        before, after = self.short[0] + text[start:cursor], text[cursor:end] + self.short[1]
        return Excerpt(tree.language, before, after, tree)


def _prune(tree: Parsed, text: str, cursor: int) -> _Pruned:
    head, tail = text[: max(0, cursor - KEPT_CHARS)], text[cursor + KEPT_CHARS :]
    source = tree.source
    keep = len(to_bytes(head)), len(source) - len(to_bytes(tail))
    cuts = find_cuts(tree, keep)
    if len(source) - sum(end - start for start, end in cuts) > MAX_EXCERPT_BYTES:
        return _Pruned(head, tail, None)

    def without_cuts(span: Span) -> str:
        edges = [span[0], *(at for cut in cuts if span[0] <= cut[0] < span[1] for at in cut)]
        pieces = zip(edges[::2], [*edges[1::2], span[1]], strict=True)
        return b"".join(source[start:end] for start, end in pieces).decode(errors="replace")

    return _Pruned(head, tail, (without_cuts((0, keep[0])), without_cuts((keep[1], len(source)))))


def _parse(
    language: Language, text: str, cursor: int, old: Parsed | None, give_up: GiveUp | None = None
) -> Parsed | None:
    """A quote that is not closed yet turns the code below it into text, and the text into code.

    The tree is then made with the quote closed, and moved back onto the text as it is.
    """
    source = to_bytes(text)
    tree = old.edited(source).reparsed(give_up) if old else parse(language, source, None, give_up)
    line_end = end_of_line(text, cursor)
    faults = find_faults(tree) if tree else []
    if not tree or not (missing := _missing_quote(nearby(language, text, line_end), bool(faults))):
        return tree
    closed = tree.edited(to_bytes(text[:line_end] + missing + text[line_end:])).reparsed(give_up)
    if closed and _extent(find_faults(closed)) <= _extent(faults):
        return closed.edited(source)
    return tree


def _missing_quote(near: Excerpt, broken: bool) -> str:
    """What to add at the end of a line, so that the text below it is read as it was meant."""
    language, after = near.language, near.after + "\n"
    own_line = scan(near.before.rpartition("\n")[2], language)
    in_string = any(closer in ('"', "'", "`") for closer, _ in own_line.stack)
    if not broken and not in_string:
        return ""
    nesting = scan(near.before, language)
    if not (nesting.quote and is_closed(language, nesting, after)):
        if in_string and nesting.stack[-len(own_line.stack) :] == own_line.stack:
            return own_line.owed
        if nesting.quote.strip():
            return f"\n{nesting.quote}"
    # It may also be the opener that is missing.
    dangling = scan(after, language, nesting).quote
    return dangling and f"\n{dangling}"


def _extent(spans: list[Span]) -> int:
    return sum(end - start + 1 for start, end in spans)


def _embedded(text: str, cursor: int) -> tuple[Language, int, int] | None:
    """The language and the span of the script or style sheet that the cursor is in."""
    for tag, name in (("script", "javascript"), ("style", "css")):
        opened = text.rfind(f"<{tag}", 0, cursor)
        start, end = text.find(">", opened) + 1, text.find(f"</{tag}", opened)
        if 0 <= opened < start <= cursor <= end and text.find(f"<{tag}", cursor, end) < 0:
            return language_named(name), start, end
    return None


@dataclass(frozen=True)
class _Entry:
    tree: Parsed
    pruned: _Pruned
    # The document as it was last seen. The tree is moved onto it only when that is needed.
    text: str


def _entry_at(language: Language, text: str, cursor: int, old: Parsed | None) -> _Entry | None:
    """None if the document takes too long to parse."""
    if old and len(old.source) > QUICK_BYTES:
        moved = old.edited(to_bytes(text))
        if (pruned := _prune(moved, text, cursor)).is_quick:
            return _Entry(moved, pruned, text)
    tree = _parse(language, text, cursor, old)
    return _Entry(tree, _prune(tree, text, cursor), text) if tree else None


class Excerpts:
    """Keeps the trees of the documents that were typed in lately.

    Entries never change, and each is checked against the text before it is used.
    """

    def __init__(self) -> None:
        # The latest comes first. None marks a document that took too long to parse.
        self._entries: dict[str, _Entry | None] = {}

    def at(self, key: str, language: Language, text: str, cursor: int) -> Excerpt:
        if language.tags and (embedded := _embedded(text, cursor)):
            language, start, end = embedded
            key, text, cursor = key + _EMBEDDED, text[start:end], cursor - start
        entry = self._entries.get(key)
        if not language.grammar or len(text) > MAX_BYTES or (key in self._entries and not entry):
            return nearby(language, text, cursor)
        old = None
        if entry and entry.tree.language is language:
            if excerpt := entry.pruned.excerpt(text, cursor, entry.tree):
                self._entries[key] = replace(entry, text=text)
                return excerpt
            # In one step, all that lies between the last place and this one would count as changed.
            old = entry.tree.edited(to_bytes(entry.text))
        self._keep(key, entry := _entry_at(language, text, cursor, old))
        excerpt = entry.pruned.excerpt(text, cursor, entry.tree) if entry else None
        return excerpt or nearby(language, text, cursor)

    def refresh(self, key: str, text: str, cursor: int, unwanted: GiveUp) -> None:
        """Parses all that was typed since. It is for idle time, and stops when `unwanted`."""
        if not (entry := self._entries.get(key)):
            return
        old, too_slow = entry.tree, time_limit()
        tree = _parse(old.language, text, cursor, old, lambda: unwanted() or too_slow())
        if tree and self._entries.get(key) is entry:
            self._entries[key] = replace(entry, tree=tree, text=text)

    def forget(self, key: str) -> None:
        self._entries.pop(key, None)
        self._entries.pop(key + _EMBEDDED, None)

    def _keep(self, key: str, entry: _Entry | None) -> None:
        entries, size = {key: entry}, len(entry.tree.source) if entry else 0
        for other, older in list(self._entries.items()):
            if other != key:
                size += len(older.tree.source) if older else 0
                if len(entries) < KEPT_TREES and size <= KEPT_BYTES:
                    entries[other] = older
        self._entries = entries

"""Finds what can be left out of a file without changing whether the code at one place parses.

From the start of one child to the start of a later one of the same kind lies a whole round of a
repetition, such as statements, members or arguments. Leaving it out keeps the parent well formed.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator

from tree_sitter import Node

from fim_lsp.syntax.nesting import PAIRS
from fim_lsp.syntax.trees import Parsed

# A smaller node is not worth looking into.
SMALL_BYTES = 120
# In a long list, only so many children are looked at on either side of one that has to stay.
MARGIN = 8
MAX_NODES = 2000
_SEPARATORS = frozenset((",", ";", "\n", "\0"))

Span = tuple[int, int]


def find_cuts(parsed: Parsed, keep: Span) -> list[Span]:
    """Byte ranges, in order, that do not touch `keep`."""
    cuts: list[Span] = []
    pending = [parsed.tree.root_node]
    for _ in range(MAX_NODES):
        if not pending:
            break
        for child, cut_from in _kept_children(pending.pop(), keep, parsed):
            start, end = child.byte_range
            if cut_from < start:
                cuts.append((cut_from, start))
            if end - start > SMALL_BYTES and not keep[0] <= start <= end <= keep[1]:
                pending.append(child)
    return sorted(cuts)


def _kept_children(parent: Node, keep: Span, parsed: Parsed) -> list[tuple[Node, int]]:
    """Each child that stays, and where the cut before it begins."""
    kept: list[tuple[Node, int]] = []
    # For the children at the end of `kept` that a later one may stand in for: their kinds.
    kinds: list[object] = []
    children, ended = parent.children, 0
    source, broken = parsed.source, parsed.tree.root_node.has_error
    for index in _worth_a_look(parent, children, keep):
        child = children[index]
        start, end = child.byte_range
        if ended <= keep[1] and start >= keep[0]:
            kinds.clear()  # The place lies between two children.
        kind: object = None
        cut_from, ended = start, end
        if child.is_named and not child.is_error and not child.has_changes:
            if child.is_extra:
                # A comment may stand anywhere, so it stands in only for one just before it.
                kind = "comment" if kinds[-1:] == ["comment"] else None
            else:
                kind = child.kind_id, _field(parent, index), _indentation(source, start)
        if kind and kind in kinds:
            count = 1 if child.is_extra else len(kinds) - kinds.index(kind)
            first, first_from = kept[-count]
            if not broken or _is_whole(source, first.start_byte, start, kept[-count:]):
                cut_from = first_from
                del kept[-count:], kinds[-count:]
        kept.append((child, cut_from))
        kinds.append("comment" if child.is_extra and not child.is_error else kind)
        # The first child may be an opener that looks like its closer, as a fence does.
        if not index or _must_stay(child) or (start <= keep[1] and end >= keep[0]):
            kinds.clear()
    return kept


def _must_stay(child: Node) -> bool:
    return child.has_changes or child.is_error or not (child.is_named or child.type in _SEPARATORS)


def _worth_a_look(parent: Node, children: list[Node], keep: Span) -> Iterator[int]:
    if len(children) <= 8 * MARGIN or parent.is_error:
        yield from range(len(children))
        return
    first, last = (bisect_left(children, at, key=lambda child: child.end_byte) for at in keep)
    marks = {0, len(children) - 1, *range(first, last + 1)}
    if parent.has_error or parent.has_changes:
        marks.update(i for i, child in enumerate(children) if child.has_error or child.has_changes)
    near = {index for mark in marks for index in range(mark - MARGIN, mark + MARGIN + 1)}
    yield from sorted(index for index in near if 0 <= index < len(children))


def _field(parent: Node, index: int) -> str | None:
    """Asking takes time in proportion to the index, and a long list has one field at most."""
    return parent.field_name_for_child(index) if parent.child_count <= 8 * MARGIN else None


def _indentation(source: bytes, start: int) -> bytes | None:
    """None for a node that does not begin its line."""
    lead = source[max(0, start - 200) : start].rpartition(b"\n")[2]
    return None if lead.strip() else lead


def _is_whole(source: bytes, start: int, end: int, children: list[tuple[Node, int]]) -> bool:
    """A tree with errors may be wrong about its nodes, so the text must agree with it."""
    indent = _indentation(source, start)
    outside = b"\n" if indent is None else rb"\n(?!%s|[ \t]*\n|#)" % indent
    if indent != b"" and re.compile(outside).search(source, start, end):
        return False
    if not any(child.has_error for child, _ in children):
        return True
    return all(
        source.count(opener.encode(), start, end) == source.count(closer.encode(), start, end)
        for opener, closer in PAIRS.items()
    )

"""Finds what can be left out of a file without changing whether the code at one place parses.

From the start of one child to the start of a later one of the same kind lies a whole round of a
repetition, such as statements, members or arguments. Leaving it out keeps the parent well formed.
"""

import re
from bisect import bisect_left, bisect_right
from typing import NamedTuple

from tree_sitter import Node

from fim_lsp.syntax.nesting import PAIRS
from fim_lsp.syntax.trees import Parsed, Span

# A smaller node is not worth looking into.
SMALL_BYTES = 120
MAX_NODES = 2000
# More children than this are a plain list, through which the search may leap.
LONG_LIST = 40
# After a leap, so many children are tried for one of a known kind.
TRIES = 6
_SEPARATORS = frozenset((",", ";", "\n", "\0"))
_COMMENT = "comment"


class _Kept(NamedTuple):
    node: Node
    # Where the cut before it begins.
    cut_from: int
    kind: object


def find_cuts(parsed: Parsed, keep: Span) -> list[Span]:
    """Byte ranges, in order, that do not touch `keep`."""
    cuts: list[Span] = []
    pending = [parsed.tree.root_node]
    for _ in range(MAX_NODES):
        if not pending:
            break
        for child, cut_from, _ in _Children(pending.pop(), keep, parsed).kept():
            start, end = child.byte_range
            if cut_from < start:
                cuts.append((cut_from, start))
            if end - start > SMALL_BYTES and not keep[0] <= start <= end <= keep[1]:
                pending.append(child)
    return sorted(cuts)


class _Children:
    def __init__(self, parent: Node, keep: Span, parsed: Parsed) -> None:
        self._parent, self._children, self._keep = parent, parent.children, keep
        self._source, self._broken = parsed.source, parsed.tree.root_node.has_error
        # The children since the last one that has to stay. A later one may stand in for them.
        self._run: list[_Kept] = []

    def kept(self) -> list[_Kept]:
        kept: list[_Kept] = []
        stops, (first, last) = self._stops(), self._keep
        index, ended = 0, self._parent.start_byte
        while index < len(self._children):
            child = self._children[index]
            if ended <= last and child.start_byte >= first:  # The place lies just before it.
                kept, self._run = kept + self._run, []
            kind, cut_from, ended = self._kind(index), child.start_byte, child.end_byte
            if (replaced := self._stands_in_for(child, kind)) is not None:
                cut_from = self._run[replaced].cut_from
                del self._run[replaced:]
            self._run.append(_Kept(child, cut_from, kind))
            # The first child may be an opener that looks like its closer, as a fence does.
            if not index or _must_stay(child) or (child.start_byte <= last and ended >= first):
                kept, self._run = kept + self._run, []
            index = self._next(index, stops)
        return kept + self._run

    def _stops(self) -> list[int]:
        """In a long list, the children that no leap may pass."""
        parent, children = self._parent, self._children
        if len(children) <= LONG_LIST or parent.is_error:
            return []
        near = (bisect_left(children, at, key=lambda child: child.end_byte) for at in self._keep)
        stops = {len(children), *near}
        if parent.has_error or parent.has_changes:
            stops.update(i for i, one in enumerate(children) if one.has_error or one.has_changes)
        return sorted(stops)

    def _next(self, index: int, stops: list[int]) -> int:
        leap = stops[bisect_right(stops, index)] - index - TRIES if stops and self._run else 0
        while leap > TRIES:
            for far in range(index + leap, index + leap + TRIES):
                child, kind = self._children[far], self._kind(far)
                if kind != _COMMENT and self._stands_in_for(child, kind) is not None:
                    return far
            leap //= 2
        return index + 1

    def _kind(self, index: int) -> object:
        child = self._children[index]
        if not child.is_named or child.is_error or child.has_changes:
            return None
        if child.is_extra:
            return _COMMENT
        # Asking for the field takes time in proportion to the index, and a list has only one.
        field = len(self._children) <= LONG_LIST and self._parent.field_name_for_child(index)
        return child.kind_id, field, self._indentation(child.start_byte)

    def _stands_in_for(self, child: Node, kind: object) -> int | None:
        """The place in the run of the child from whose start to this one's all can be cut."""
        run = self._run
        if kind == _COMMENT:  # It may stand anywhere, so it replaces only the one just before it.
            place = len(run) - 1 if run and run[-1].kind == kind else None
        else:
            place = next((i for i, one in enumerate(run) if kind and one.kind == kind), None)
        if place is None or (self._broken and not self._is_whole(run[place:], child.start_byte)):
            return None
        return place

    def _indentation(self, start: int) -> bytes | None:
        """None for a node that does not begin its line."""
        lead = self._source[max(0, start - 200) : start].rpartition(b"\n")[2]
        return None if lead.strip() else lead

    def _is_whole(self, children: list[_Kept], end: int) -> bool:
        """A tree with errors may be wrong about its nodes, so the text must agree with it."""
        source, start = self._source, children[0].node.start_byte
        indent = self._indentation(start)
        outside = b"\n" if indent is None else rb"\n(?!%s|[ \t]*\n|#)" % indent
        if indent != b"" and re.compile(outside).search(source, start, end):
            return False
        return not any(one.node.has_error for one in children) or all(
            source.count(opener.encode(), start, end) == source.count(closer.encode(), start, end)
            for opener, closer in PAIRS.items()
        )


def _must_stay(child: Node) -> bool:
    return child.has_changes or child.is_error or not (child.is_named or child.type in _SEPARATORS)

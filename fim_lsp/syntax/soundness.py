"""How well a document parses, as it is and with an edit at the cursor."""

import ast
import warnings
from enum import IntEnum
from functools import cached_property

from tree_sitter import Node

from fim_lsp.syntax.languages import PYTHON
from fim_lsp.syntax.trees import Parsed, to_bytes

MAX_EXCERPT_BYTES = 100_000


class Soundness(IntEnum):
    BROKEN_HERE = 0
    BROKEN_ELSEWHERE = 1
    CLEAN = 2
    # tree-sitter lets much pass that Python does not: empty blocks, stray indents, `f(a=1, 2)`.
    VALID_PYTHON = 3


class Judge:
    def __init__(self, parsed: Parsed, cursor: int) -> None:
        """`cursor` counts bytes."""
        self._parsed, self._cursor = parsed, cursor
        self._python = parsed.language is PYTHON
        self.good = Soundness.VALID_PYTHON if self._python else Soundness.BROKEN_ELSEWHERE

    @cached_property
    def now(self) -> Soundness:
        if self._python and self._valid_python(b"", 0):
            return Soundness.VALID_PYTHON
        return self._rate(self._parsed, 0)

    def after(self, text: str, replaced: int) -> Soundness:
        """With `text` in place of so many bytes after the cursor."""
        new = to_bytes(text)
        if self._python and self._valid_python(new, replaced):
            return Soundness.VALID_PYTHON
        if self.now is Soundness.VALID_PYTHON:
            return Soundness.BROKEN_HERE  # No parse could change the verdict.
        return self._rate(self._parsed.edited(self._cursor, self._cursor + replaced, new), len(new))

    def _rate(self, parsed: Parsed | None, added: int) -> Soundness:
        if parsed is None:
            return Soundness.BROKEN_HERE
        if not parsed.tree.root_node.has_error:
            return Soundness.CLEAN
        # A parser often notices a mistake in the line after it, or blames the line before.
        source = parsed.source
        start = source.rfind(b"\n", 0, max(source.rfind(b"\n", 0, self._cursor), 0)) + 1
        end = source.find(b"\n", source.find(b"\n", self._cursor + added) + 1 or len(source))
        near = _has_error(parsed.tree.root_node, start, end if end >= 0 else len(source))
        return Soundness.BROKEN_HERE if near else Soundness.BROKEN_ELSEWHERE

    def _valid_python(self, new: bytes, replaced: int) -> bool:
        head, tail = self._excerpt
        if len(head) + len(tail) > MAX_EXCERPT_BYTES:
            return False
        try:
            with warnings.catch_warnings(action="ignore"):
                ast.parse((head + new + tail[replaced:]).decode(errors="replace"))
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return False
        return True

    @cached_property
    def _excerpt(self) -> tuple[bytes, bytes]:
        """The statement or method before the cursor's line, up to the next, as a module."""
        source, cursor = self._parsed.source, self._cursor

        def line_start(at: int) -> int:
            return source.rfind(b"\n", 0, at) + 1

        def indent(node: Node) -> bytes:
            line = source[line_start(node.start_byte) : node.start_byte]
            return line[: len(line) - len(line.lstrip())]

        line_end = source.find(b"\n", cursor) % (len(source) + 1)
        headers, start, tail = b"", 0, source[cursor:]
        body: Node | None = self._parsed.tree.root_node
        owner: Node | None = None
        while body:
            previous, following = _neighbours(body, line_start(cursor), line_end)
            if following:
                stand_in = indent(following) + b"def _(): pass"
                tail = source[cursor : line_start(following.start_byte)] + stand_in
            if not previous:
                break
            if owner:
                headers += indent(owner) + b"class _:\n"
            owner, start = previous, line_start(previous.start_byte)
            inner = previous.child_by_field_name("definition") or previous
            body = inner.child_by_field_name("body") if inner.type == "class_definition" else None
        return headers + source[start:cursor], tail


def _neighbours(body: Node, start: int, end: int) -> tuple[Node | None, Node | None]:
    """The last statement that begins before `start`, and the first that begins after `end`."""
    near = body.first_named_child_for_byte(start)
    previous = near or (
        body.named_child(body.named_child_count - 1) if body.named_child_count else None
    )
    while previous and (previous.start_byte >= start or previous.type == "comment"):
        previous = previous.prev_named_sibling
    following = near
    while following and (following.start_byte <= end or following.type == "comment"):
        following = following.next_named_sibling
    return previous, following


def _has_error(root: Node, start: int, end: int) -> bool:
    pending = [root]
    while pending:
        node = pending.pop()
        if node.is_error or node.is_missing:
            return True
        broken = [child for child in node.children if child.has_error]
        if not broken:
            return True  # What is missing has no node of its own.
        pending += [
            child for child in broken if child.start_byte <= end and child.end_byte >= start
        ]
    return False

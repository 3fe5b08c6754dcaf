"""Parses with tree-sitter, each time from the last tree of the same document."""

import time
from dataclasses import dataclass
from functools import cache
from importlib import import_module

import tree_sitter
from tree_sitter import Node, Parser, Tree

from fim_lsp.common import common_end, common_start
from fim_lsp.syntax.languages import Language

# Past either limit, brackets and indentation stand in for the tree.
MAX_BYTES = 2_000_000
MAX_SECONDS = 1.0
CHUNK_BYTES = 4096
# A tree takes some forty times the memory of its text.
KEPT_TREES = 8
KEPT_BYTES = 1_000_000


@cache
def _grammar(name: str) -> tree_sitter.Language:
    module, function = name.split(".")
    return tree_sitter.Language(getattr(import_module(f"tree_sitter_{module}"), function)())


def to_bytes(text: str) -> bytes:
    return text.encode(errors="replace")


@dataclass(frozen=True)
class Parsed:
    language: Language
    source: bytes
    tree: Tree

    def text(self, node: Node) -> str:
        return self.source[node.start_byte : node.end_byte].decode(errors="replace")

    def edited(self, start: int, end: int, new: bytes) -> "Parsed | None":
        source = b"".join((self.source[:start], new, self.source[end:]))
        row = self.source.count(b"\n", 0, start)

        def point(within: bytes, at: int) -> tuple[int, int]:
            return row + within.count(b"\n", start, at), at - within.rfind(b"\n", 0, at) - 1

        tree, new_end = self.tree.copy(), start + len(new)
        points = point(source, start), point(self.source, end), point(source, new_end)
        tree.edit(start, end, new_end, *points)
        return parse(self.language, source, tree)

    def updated(self, source: bytes) -> "Parsed | None":
        old = self.source
        if source == old:
            return self
        start = common_start(old, source)
        end = min(common_end(old, source), min(len(old), len(source)) - start)
        return self.edited(start, len(old) - end, source[start : len(source) - end])

    def outside_text(self, at: int) -> int:
        """`at`, or the start of the string or comment that holds it."""
        node = self.tree.root_node.descendant_for_byte_range(at, at)
        while node:
            if any(kind in node.type for kind in ("string", "comment", "text_block")):
                at = min(at, node.start_byte)
            node = node.parent
        return at


def parse(language: Language, source: bytes, old: Tree | None = None) -> Parsed | None:
    if not language.grammar or len(source) > MAX_BYTES:
        return None
    deadline = time.thread_time() + MAX_SECONDS

    def read(at: int, _: object) -> bytes:
        return source[at : at + CHUNK_BYTES] if time.thread_time() < deadline else b""

    parser = Parser(_grammar(language.grammar))
    tree = parser.parse(read, old) if old else parser.parse(read)
    return Parsed(language, source, tree) if time.thread_time() < deadline else None


class Forest:
    """The last tree of each document that was typed in lately."""

    def __init__(self) -> None:
        self._trees: dict[str, Parsed] = {}
        self._too_slow: set[str] = set()

    def parse(self, key: str, language: Language, text: str) -> Parsed | None:
        if not language.grammar or len(text) > MAX_BYTES or key in self._too_slow:
            return None
        old, source = self._trees.pop(key, None), to_bytes(text)
        new = old.updated(source) if old and old.language is language else parse(language, source)
        if new is None:
            self._too_slow.add(key)
            return None
        while self._trees and (
            len(self._trees) >= KEPT_TREES
            or sum(len(other.source) for other in self._trees.values()) + len(source) > KEPT_BYTES
        ):
            del self._trees[next(iter(self._trees))]
        self._trees[key] = new
        return new

    def forget(self, key: str) -> None:
        self._trees.pop(key, None)
        self._too_slow.discard(key)

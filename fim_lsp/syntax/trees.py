"""Parses with tree-sitter, from an earlier tree of the same text where there is one."""

import logging
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module

import tree_sitter
from tree_sitter import Node, Parser, Tree

from fim_lsp.common import common_ends
from fim_lsp.syntax.languages import Language

# Past either limit, brackets and indentation stand in for the tree.
MAX_BYTES = 2_000_000
MAX_SECONDS = 1.0
# The parser holds the interpreter, and other threads run only when it asks for more text.
CHUNK_BYTES = 1024
# These grammars overflow a buffer at about 250 levels, each of which takes a column or half of one.
_TOO_DEEP = {
    "yaml": re.compile(rb"\n[ ?:-]{120}"),
    "markdown": re.compile(rb"\n[\d \t>*+.)-]{200}"),
}

# A range of bytes.
Span = tuple[int, int]
GiveUp = Callable[[], bool]

log = logging.getLogger("fim_lsp")


@cache
def load_grammar(language: Language) -> tree_sitter.Language | None:
    if not language.grammar:
        return None
    module, function = language.grammar.split(".")
    try:
        grammar = tree_sitter.Language(getattr(import_module(f"tree_sitter_{module}"), function)())
        Parser(grammar)  # This is where a grammar of another version is refused.
    except Exception as error:  # A broken package may raise anything.
        log.warning("The grammar for %s does not load, so it goes unused: %r", language.name, error)
        return None
    return grammar


def to_bytes(text: str) -> bytes:
    return text.encode(errors="replace")


def time_limit(seconds: float | None = None) -> GiveUp:
    """Tells when the calling thread has computed for so long."""
    deadline = time.thread_time() + (MAX_SECONDS if seconds is None else seconds)
    return lambda: time.thread_time() > deadline


@dataclass(frozen=True, eq=False)
class Parsed:
    language: Language
    source: bytes
    tree: Tree
    # The source was edited since. Nodes are in their new places, and changed ones are marked.
    stale: bool = False

    def text(self, node: Node) -> str:
        return self.source[node.start_byte : node.end_byte].decode(errors="replace")

    def edited(self, source: bytes) -> "Parsed":
        """Moves the nodes to their places in the new source, which is far cheaper than parsing."""
        old = self.source
        if source == old:
            return self
        start, kept = common_ends(old, source)
        old_end, new_end, row = len(old) - kept, len(source) - kept, old.count(b"\n", 0, start)

        def point(within: bytes, at: int) -> tuple[int, int]:
            return row + within.count(b"\n", start, at), at - within.rfind(b"\n", 0, at) - 1

        tree = self.tree.copy()
        points = point(old, start), point(old, old_end), point(source, new_end)
        tree.edit(start, old_end, new_end, *points)
        return replace(self, source=source, tree=tree, stale=True)

    def reparsed(self, give_up: GiveUp | None = None) -> "Parsed | None":
        return parse(self.language, self.source, self.tree, give_up) if self.stale else self


def parse(
    language: Language, source: bytes, old: Tree | None = None, give_up: GiveUp | None = None
) -> Parsed | None:
    """None without a grammar, past the limits, or once `give_up` says so."""
    grammar = load_grammar(language)
    if not grammar or len(source) > MAX_BYTES:
        return None
    if language.name in _TOO_DEEP and _TOO_DEEP[language.name].search(b"\n" + source):
        return None
    stop = give_up or time_limit()

    def read(at: int, _: object) -> bytes:
        return b"" if stop() else source[at : at + CHUNK_BYTES]

    parser = Parser(grammar)
    tree = parser.parse(read, old) if old else parser.parse(read)
    return None if stop() else Parsed(language, source, tree)

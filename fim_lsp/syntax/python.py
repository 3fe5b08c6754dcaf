"""Puts Python to its own compiler. tree-sitter lets empty blocks and stray indents pass."""

import ast
import re
import warnings
from typing import NamedTuple

from tree_sitter import Node

from fim_lsp.syntax.faults import find_nodes
from fim_lsp.syntax.trees import Parsed, Span

# What Python has gained since 3.11, the oldest that the server runs on.
_NEWER = """[
    (type_alias_statement) @node
    (function_definition type_parameters: (_) @node)
    (class_definition type_parameters: (_) @node)
    (string (interpolation)) @node
    ((string (string_start) @start) @node (#match? @start "[tT]"))
    (except_clause "," @node)
]"""
_STAND_INS = {"type_alias_statement": b"pass", "type_parameter": b"", "string": b'""', ",": b" or "}


class Rejection(NamedTuple):
    # The code is grammatical but out of place, like a `return` outside a function.
    misplaced: bool
    # Counted from 0.
    row: int


def compile_source(source: bytes, top_level_await: bool) -> Rejection | None:
    # An excerpt may lack the variable that a `nonlocal` names.
    text = re.sub(r"\bnonlocal\b", "global", source.decode(errors="replace"))
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT * top_level_await
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(text, "", "exec", flags, dont_inherit=True)
    except SyntaxError as error:
        # The parser quotes the line that it stopped in, and the later stages do not.
        return Rejection(error.text is None, (error.lineno or 0) - 1)
    except (ValueError, RecursionError, MemoryError):
        return Rejection(False, 0)
    return None


def without_newer_syntax(parsed: Parsed, edit: Span) -> bytes:
    """The source as any Python that the server runs on can read it, with its lines in place."""
    pieces, at = [], 0
    for node in sorted(find_nodes(parsed, _NEWER), key=lambda node: node.start_byte):
        if node.start_byte >= at and not _splits_string(node, edit):
            breaks = b"\\\n" * parsed.source.count(b"\n", *node.byte_range)
            pieces += [parsed.source[at : node.start_byte], breaks, _STAND_INS[node.type]]
            at = node.end_byte
    return b"".join([*pieces, parsed.source[at:]])


def _splits_string(node: Node, edit: Span) -> bool:
    """An edit may bring a string that needs a newer Python, but not turn an old one into that."""
    parts = (part for part in node.children if part.type in ("string_start", "interpolation"))
    return any(part.start_byte < at < part.end_byte for part in parts for at in edit)

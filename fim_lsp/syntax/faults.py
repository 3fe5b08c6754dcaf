"""Where a tree shows its text to be ill formed."""

import re
from collections.abc import Callable, Iterator
from functools import cache

from tree_sitter import Node, Query, QueryCursor

from fim_lsp.syntax.quotes import VOID_ELEMENTS
from fim_lsp.syntax.trees import Parsed, Span, load_grammar

# The HTML elements that have no end tag, or need none.
_NO_END_TAG = re.compile(
    f"{VOID_ELEMENTS}|html|head|body|p|li|d[dt]|r[pt]|optgroup|option|caption|colgroup|t[rdh]"
    "|thead|tbody|tfoot",
    re.IGNORECASE,
)


def find_faults(parsed: Parsed) -> list[Span]:
    root = parsed.tree.root_node
    faults = list(_errors(root))
    # Kotlin's grammar may skip all that follows a mistake, and report nothing.
    if (count := root.child_count) and (last := root.child(count - 1)):
        faults += [(last.end_byte, root.end_byte)] * bool(parsed.source[last.end_byte :].strip())
    if parsed.language.name in _UNCLOSED:
        pattern, is_unclosed = _UNCLOSED[parsed.language.name]
        nodes = find_nodes(parsed, pattern)
        faults += [node.children[0].byte_range for node in nodes if is_unclosed(node, parsed)]
    return faults


def find_nodes(parsed: Parsed, pattern: str) -> list[Node]:
    """Those that a query captures as `@node`."""
    query = _query(load_grammar(parsed.language), pattern)
    return QueryCursor(query).captures(parsed.tree.root_node).get("node", [])


_query = cache(Query)


def _errors(root: Node) -> Iterator[Span]:
    pending = [root] if root.has_error else []
    while pending:
        node = pending.pop()
        broken = [] if node.is_error else [child for child in node.children if child.has_error]
        pending += broken
        if not broken:  # What is missing may have no node of its own.
            yield node.byte_range


def _lacks_tag(element: Node, parsed: Parsed) -> bool:
    start, end = element.children[0], element.children[-1]
    if start.type != "start_tag":
        return element.type == "erroneous_end_tag"
    return end.type != "end_tag" and not _NO_END_TAG.fullmatch(parsed.text(start.children[1]))


def _lacks_fence(block: Node, parsed: Parsed) -> bool:
    """One without its own end takes in the next block's start, and ends with that block."""
    fences = [child for child in block.children if child.type == "fenced_code_block_delimiter"]
    opener = re.escape(parsed.text(fences[0]).strip()) if fences else ""
    return len(fences) < 2 or bool(re.search(rf"\n *{opener}\w", parsed.text(block)))


# These grammars accept a pair with one half missing, as browsers and renderers do.
_UNCLOSED: dict[str, tuple[str, Callable[[Node, Parsed], bool]]] = {
    "html": ("[(element) (erroneous_end_tag)] @node", _lacks_tag),
    "markdown": ("(fenced_code_block) @node", _lacks_fence),
}

"""Chooses the middle, in each of the ways that a model can be taught."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from random import Random
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from tree_sitter import Node

from fim_lsp.prompt.vocabulary import Vocabulary
from fim_lsp.syntax.languages import find_language
from fim_lsp.syntax.trees import parse, to_bytes

SpanKind = Literal["character", "token", "line", "syntax", "editor"]
Span = tuple[int, int]

# These weights say how often an editor asks for a line's rest, whole lines, or a gap.
EDITOR_ASKS = {"rest": 9, "lines": 4, "gap": 7}
MEAN_GAP_CHARS = 40
_CODE_LINE = re.compile(r"\S.*")


def line_start(text: str, low: int, at: int) -> int:
    return max(text.rfind("\n", low, at) + 1, low)


class Spans:
    """Draws spans from one document. Offsets count characters."""

    def __init__(self, text: str, language: str, vocabulary: Vocabulary, random: Random) -> None:
        self._text, self._language = text, language
        self._vocabulary, self._random = vocabulary, random

    def choose(self, kind: SpanKind, low: int, high: int) -> Span:
        """Returns a span between `low` and `high`. Each kind has a method of its own name."""
        choose: Callable[[int, int], Span] = getattr(self, f"_{kind}")
        return choose(low, high)

    def _two_of(self, places: list[int] | range) -> Span:
        start, end = sorted(self._random.choices(places, k=2))
        return start, end

    def _character(self, low: int, high: int) -> Span:
        return self._two_of(range(low, high + 1))

    def _token(self, low: int, high: int) -> Span:
        places, at = [], low
        for token in self._vocabulary.encode(self._text[low:high]):
            begins = [byte & 0xC0 != 0x80 for byte in self._vocabulary.pieces[token]]
            if begins and begins[0] and at < high:  # A span may not start inside a character.
                places.append(at)
            at += sum(begins)
        return self._two_of([*places, high])

    def _line(self, low: int, high: int) -> Span:
        places = [low + end.end() for end in re.finditer("\n", self._text[low:high])]
        places += [low] * (low == 0 or self._text[low - 1] == "\n")
        places += [high] * (high == len(self._text) and high not in places)
        return self._two_of(places) if places else self._character(low, high)

    def _editor(self, low: int, high: int) -> Span:
        random = self._random
        lines = [line.span() for line in _CODE_LINE.finditer(self._text, low, high)]
        if not lines:
            return self._character(low, high)
        row = random.randrange(len(lines))
        start, end = lines[row]
        (ask,) = random.choices(list(EDITOR_ASKS), list(EDITOR_ASKS.values()))
        if ask == "lines":
            start = line_start(self._text, low, start)  # The span includes the indentation.
            return start, lines[min(row + int(random.expovariate(1)), len(lines) - 1)][1]
        cursor = random.randint(start, end)
        if ask == "gap":
            end = min(cursor + int(random.expovariate(1 / MEAN_GAP_CHARS)), high)
        return cursor, end

    def _syntax(self, low: int, high: int) -> Span:
        """AST-FIM: one node, drawn by size, or the siblings that best match a random span."""
        first, last = int(self._offsets[low]), int(self._offsets[high])
        runs = list(self._sibling_runs(first, last))
        if not runs:
            return self._line(low, high)
        if self._random.random() < 0.5:
            nodes = [node for run in runs for node in run]
            (span,) = self._random.choices(nodes, [end - start for start, end in nodes])
        else:
            a, b = self._two_of(range(first, last + 1))

            def nearest(run: list[Span]) -> Span:
                start = min((start for start, _ in run), key=lambda at: abs(at - a))
                ends = (end for _, end in run if end > start)
                return start, min(ends, key=lambda at: abs(at - b))

            def overlap(span: Span) -> float:
                return (min(span[1], b) - max(span[0], a)) / (max(span[1], b) - min(span[0], a))

            span = max(map(nearest, runs), key=overlap)
        start, end = np.searchsorted(self._offsets, span).tolist()
        return start, end

    def _sibling_runs(self, first: int, last: int) -> Iterator[list[Span]]:
        """Yields, for each node, its named children that lie wholly between these bytes."""
        parents = [self._root] if self._root else []
        while parents:
            cursor, run = parents.pop().walk(), []
            more = cursor.goto_first_child_for_byte(first) is not None
            while more and (node := cursor.node) and node.start_byte < last:
                if node.is_named and first <= node.start_byte < node.end_byte <= last:
                    run.append(node.byte_range)
                if node.child_count:
                    parents.append(node)
                more = cursor.goto_next_sibling()
            if run:
                yield run

    @cached_property
    def _root(self) -> Node | None:
        parsed = parse(find_language(self._language, ""), to_bytes(self._text))
        return parsed.tree.root_node if parsed else None

    @cached_property
    def _offsets(self) -> NDArray[np.intp]:
        """Holds the byte offset of each character, and of the text's end."""
        return np.flatnonzero(np.frombuffer(to_bytes(self._text) + b" ", np.uint8) & 0xC0 != 0x80)

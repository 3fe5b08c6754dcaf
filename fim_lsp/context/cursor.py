"""What surrounds the cursor, worked out once for each request that goes to the model."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

from fim_lsp.syntax.check import SyntaxCheck
from fim_lsp.syntax.closers import editor_closers, split_closers
from fim_lsp.syntax.excerpts import Excerpt, nearby
from fim_lsp.syntax.nesting import scan
from fim_lsp.syntax.outline import imports
from fim_lsp.syntax.stopping import Kind, StopCondition, depth, indentation, opens_block
from fim_lsp.workspace.documents import Snapshot

# How far the rules look, along the line and beyond it.
NEAR_CHARS = 2000
# How much of a line goes into the stop condition.
LINE_CHARS = 200
STATEMENT_LINES = 60


class CursorContext:
    def __init__(
        self,
        snapshot: Snapshot,
        excerpt: Excerpt | None,
        gate: Callable[[Snapshot], str] = lambda _: "",
    ) -> None:
        """Without an excerpt the grammar is not asked, and without a gate no prompt gets text."""
        document, cursor, text = snapshot.document, snapshot.cursor, snapshot.document.text
        self.snapshot, self.document, self.cursor, self._gate = snapshot, document, cursor, gate
        # The document as a prompt may hold it. Masks keep its length, so offsets hold for both.
        self.prompt_text = gate(snapshot)
        self.excerpt = excerpt or nearby(document.language, text, cursor)
        # In a script inside a page, this is the script's.
        self.language = self.excerpt.language
        self.check = SyntaxCheck(self.excerpt, bool(document.notebook))
        self.before = text[max(0, cursor - NEAR_CHARS) : cursor].rpartition("\n")[2]
        right = text[cursor : cursor + NEAR_CHARS].partition("\n")[0]
        line_start, line_end = cursor - len(self.before), cursor + len(right)
        self.above = text[max(0, line_start - NEAR_CHARS) : line_start]
        if line_start > NEAR_CHARS:
            self.above = self.above.partition("\n")[2]
        self.below = text[line_end : line_end + NEAR_CHARS]
        # Only what this line opened can have been closed by the editor.
        self.each_closer = []
        if split_closers(right):
            self.each_closer = editor_closers(self.before, right, self.check.owed_by_line)
        self.closers = "".join(self.each_closer)
        self.rest = right[len(self.closers) :]
        self.suffix_start = line_end - len(self.rest)

    def after_writing(self, left: str, right: str) -> "CursorContext":
        """With this text on either side of the cursor, in place of the closers."""
        document, cursor, old = self.document, self.cursor, self.excerpt
        text = "".join((document.text[:cursor], left, right, document.text[self.suffix_start :]))
        new = replace(old, before=old.before + left, after=right + old.after[len(self.closers) :])
        snapshot = Snapshot(replace(document, text=text), cursor + len(left))
        return CursorContext(snapshot, new, self._gate)

    @property
    def imports(self) -> list[str]:
        return imports(self.excerpt.tree) if self.excerpt.tree else []

    @cached_property
    def previous_line(self) -> str:
        return self.above.rstrip().rpartition("\n")[2]

    @cached_property
    def next_line(self) -> str:
        return next((line for line in self.below.split("\n") if line.strip()), "")

    @cached_property
    def indent_unit(self) -> str:
        """One level of indentation; empty where the lines around do not agree."""
        around = f"\n{self.above}{self.before}{self.below}"
        spaces = [len(run) for run in re.findall(r"\n(  +)[^ *\n]", around)]
        if "\n\t" in around or self.language.tabs:
            return "" if spaces else "\t"
        return " " * (4 if all(run % 4 == 0 for run in spaces) else min(spaces)) if spaces else ""

    def stop_condition(self, kind: Kind | None = None) -> StopCondition:
        indent = depth(self._first_line or self.before)
        if self.rest.strip():
            indent = 0  # The hole may span scopes; the suffix says where it ends.
        elif not self.before.strip() and opens_block(self.previous_line):
            indent = max(indent, depth(self.previous_line) + 1)
        elif self._opens_empty_block(self.before):
            indent += 1
        before, stack = self.before, self.check.line_start.stack
        if len(before) > LINE_CHARS:
            before, stack = indentation(before) + "x", self.check.nesting.stack
        return StopCondition(
            kind or self._kind(),
            before,
            indent,
            self.rest[:LINE_CHARS],
            self.next_line[:LINE_CHARS],
            self.language.name,
            stack,
            self._closed_after,
            self._first_line[:LINE_CHARS],
            bool(re.match(r"\n[ \t]*[^\s)\]}]", self.below)),
        )

    @cached_property
    def _closed_after(self) -> int:
        """The model is not shown the editor's closers, so they do not count."""
        return self.check.closed_after(self.suffix_start - self.cursor)

    @cached_property
    def _first_line(self) -> str:
        """The line above, if any, which opened what the document fails to close."""
        stack = self.check.line_start.stack
        if len(stack) <= self._closed_after:
            return ""
        lines = self.excerpt.before.split("\n")[:-1]
        nesting = scan("".join(f"{line}\n" for line in lines[:-STATEMENT_LINES]), self.language)
        first = ""
        for line in lines[-STATEMENT_LINES:]:
            if len(nesting.stack) <= self._closed_after:
                first = line
            nesting = scan(f"{line}\n", self.language, nesting)
        return first

    def _kind(self) -> Kind:
        invoked, check = self.snapshot.invoked, self.check
        if self.rest.strip():
            whole = invoked and self.before.strip() and check.is_sound()
            return "block" if invoked and not whole else "line"
        if (quote := check.nesting.quote) == "\n":
            return "line" if len(check.nesting.stack) - 1 <= self._closed_after else "statement"
        if quote and len(check.nesting.stack) <= self._closed_after:
            return "block" if invoked and len(quote) > 1 else "line"
        header = self.before if self.before.strip() else self.previous_line
        return "block" if self._opens_empty_block(header) else "statement"

    def _opens_empty_block(self, line: str) -> bool:
        if self.check.nesting.quote:
            return False
        finished = not self.closers and re.search(
            r"((?<!:):|\{|(?<![\w.])(do|then))\s*$", line[-200:]
        )
        blank_below = not self.before.strip() and opens_block(line)
        return bool(finished or blank_below) and depth(self.next_line) <= depth(line)

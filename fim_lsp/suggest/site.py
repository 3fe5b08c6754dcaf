"""What surrounds the cursor, worked out once for each request that goes to the model."""

import re
from functools import cached_property

from fim_lsp.suggest.snapshot import Snapshot
from fim_lsp.syntax.nesting import CLOSERS, Nesting, is_subsequence, scan
from fim_lsp.syntax.reach import Kind, Reach, depth, opens_block
from fim_lsp.syntax.soundness import Judge
from fim_lsp.syntax.trees import Parsed, to_bytes

# How far the rules look, along the line and beyond it.
NEAR_CHARS = 2000
MAX_STRING_BYTES = 20_000


class Site:
    def __init__(self, snapshot: Snapshot, parsed: Parsed | None) -> None:
        text, cursor = snapshot.document.text, snapshot.cursor
        self.snapshot, self.parsed = snapshot, parsed
        self.language = snapshot.document.language
        self.before = text[max(0, cursor - NEAR_CHARS) : cursor].rpartition("\n")[2]
        right = text[cursor : cursor + NEAR_CHARS].partition("\n")[0]
        line_start, line_end = cursor - len(self.before), cursor + len(right)
        self.above = text[max(0, line_start - NEAR_CHARS) : line_start]
        if line_start > NEAR_CHARS:
            self.above = self.above.partition("\n")[2]
        self.below = text[line_end : line_end + NEAR_CHARS]
        # Only what this line opened can have been closed by the editor.
        owed = scan(self.before, self.language, Nesting()).owed
        closers = right[: min(len(right) - len(right.lstrip(CLOSERS)), len(owed))]
        while not is_subsequence(closers, owed):
            closers = closers[:-1]
        self.closers, self.rest = closers, right[len(closers) :]
        self.suffix_start = cursor + len(closers)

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

    @cached_property
    def nesting(self) -> Nesting:
        """At the cursor."""
        above = self.above
        if self.parsed:  # It knows whether the text above begins inside a string or comment.
            start = self._cursor_byte - len(to_bytes(above + self.before))
            outside = self.parsed.outside_text(start)
            if start - outside < MAX_STRING_BYTES:
                above = self.parsed.source[outside:start].decode(errors="replace") + above
        state = scan(above, self.language, Nesting())._replace(inner="", mistakes=0, oddities=0)
        return scan(self.before, self.language, state)

    @cached_property
    def judge(self) -> Judge | None:
        return Judge(self.parsed, self._cursor_byte) if self.parsed else None

    @cached_property
    def _cursor_byte(self) -> int:
        text, cursor = self.snapshot.document.text, self.snapshot.cursor
        return cursor if text.isascii() else len(to_bytes(text[:cursor]))

    def reach(self, kind: Kind | None = None) -> Reach:
        kind = kind or self._kind()
        indent = depth(self.before)
        if self.rest.strip():
            indent = 0  # The hole may span scopes; the suffix says where it ends.
        elif not self.before.strip() and opens_block(self.previous_line):
            indent = max(indent, depth(self.previous_line) + 1)
        elif self._opens_empty_block(self.before):
            indent += 1
        return Reach(kind, self.before[-200:], indent, self.rest[:200], self.next_line[:200])

    def _kind(self) -> Kind:
        invoked = self.snapshot.invoked
        if self.rest.strip():
            whole = self.before.strip() and self.judge and self.judge.now >= self.judge.good
            return "block" if invoked and not whole else "line"
        if quote := self.nesting.quote:
            return "block" if invoked and len(quote) > 1 else "line"
        header = self.before if self.before.strip() else self.previous_line
        return "block" if self._opens_empty_block(header) else "statement"

    def _opens_empty_block(self, line: str) -> bool:
        finished = not self.closers and re.search(r"([:{]|\bdo|\bthen)\s*$", line[-200:])
        blank_below = not self.before.strip() and opens_block(line)
        return bool(finished or blank_below) and depth(self.next_line) <= depth(line)

"""How well formed a document is, as it stands and with an edit at the cursor."""

import re
import time
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

from fim_lsp.common import common_start
from fim_lsp.syntax.excerpts import Excerpt
from fim_lsp.syntax.faults import find_faults
from fim_lsp.syntax.languages import PYTHON
from fim_lsp.syntax.nesting import Nesting, is_closed, scan
from fim_lsp.syntax.python import compile_source, without_newer_syntax
from fim_lsp.syntax.trees import Parsed, parse, time_limit, to_bytes

# All parses for one request may take this long. After that, no edit counts as parsing.
MAX_SECONDS = 0.5
_TEXT_NODE = re.compile("text|string|comment|heredoc|scalar|attribute_value")


class Soundness(IntEnum):
    # Python's compiler finds the edited lines out of place, which no further typing mends.
    MISPLACED = -1
    BROKEN_HERE = 0
    BROKEN_ELSEWHERE = 1
    CLEAN = 2
    VALID_PYTHON = 3


class Verdict(NamedTuple):
    soundness: Soundness
    # How many places the grammar objects to.
    faults: int = 0
    # The parser itself failed. A stray tag or fence is a fault, but parses.
    has_error: bool = False


class SyntaxCheck:
    """The grammar has the last word. Where the text does not parse, delimiters are counted."""

    def __init__(self, excerpt: Excerpt, notebook: bool = False) -> None:
        self._language, self._excerpt, self._notebook = excerpt.language, excerpt, notebook
        self.has_grammar = excerpt.tree is not None
        # The best that the code at the cursor can be shown to be.
        self.best = Soundness.VALID_PYTHON if self._language is PYTHON else Soundness.CLEAN
        above, broken, self._left = excerpt.before.rpartition("\n")
        self._right, _, below = excerpt.after.partition("\n")
        self._above, self._below = above + broken, below + "\n"
        self._verdicts: dict[tuple[str, int], Verdict] = {}
        self._seconds_left = MAX_SECONDS

    @cached_property
    def line_start(self) -> Nesting:
        """What is open where the cursor's line begins."""
        return Nesting(scan(self._above, self._language).stack)

    @cached_property
    def nesting(self) -> Nesting:
        """What is open at the cursor."""
        return scan(self._left, self._language, self.line_start)

    @property
    def owed_by_line(self) -> str:
        """What would close all that the cursor's line has opened."""
        stack = self.nesting.stack
        return Nesting(stack[common_start(stack, self.line_start.stack) :]).owed

    def closed_after(self, skipped: int) -> int:
        """How many open delimiters the text after the cursor closes, less its first characters."""
        after, nesting = f"{self._right[skipped:]}\n{self._below}", self.nesting
        if not nesting.quote or not is_closed(self._language, nesting, after):
            return scan(after, self._language).strays
        strays = scan(after, self._language, Nesting(nesting.stack[-1:])).strays
        return strays + (nesting.quote != "\n")

    def imbalance(self, text: str = "", replaced: int = 0) -> int:
        """The delimiters without a partner, with `text` in place of so many characters."""
        lines = f"{self._left}{text}{self._right[replaced:]}\n"
        there = scan(lines, self._language, self.line_start)
        # Many edits leave the same things open, so they share one scan of the text below.
        below = scan(self._below, self._language, Nesting(there.stack))
        return there.strays + there.unclosed + below.imbalance

    def verdict(self, text: str = "", replaced: int = 0) -> Verdict:
        if (text, replaced) not in self._verdicts:
            self._verdicts[text, replaced] = self._rate(text, replaced)
        return self._verdicts[text, replaced]

    def is_sound(self, text: str = "", replaced: int = 0) -> bool:
        """Whether the code at the cursor is known to parse."""
        least = self.best if self._language is PYTHON else Soundness.BROKEN_ELSEWHERE
        return self.verdict(text, replaced).soundness >= least

    def is_harmless(self, text: str, replaced: int) -> bool:
        """Whether the edit leaves the document no worse than it is."""
        new = self.verdict(text, replaced)
        if new.soundness is self.best:
            return True
        old = self.verdict()
        if not all(Soundness.MISPLACED < one.soundness < Soundness.CLEAN for one in (old, new)):
            return new.soundness >= old.soundness
        if new.has_error and old.faults and not old.has_error:
            return False
        # Where a delimiter lacks its partner, the parser's errors may be anywhere.
        if gained := self.imbalance() - self.imbalance(text, replaced):
            return gained > 0
        # A file that SQL's grammar rejects anyway is likely in a dialect that it does not know.
        if old.soundness is Soundness.BROKEN_ELSEWHERE and self._language.name != "sql":
            return new.soundness is old.soundness and new.faults <= old.faults
        return True

    def is_text(self, text: str, offset: int) -> bool:
        """Whether that place of an insertion is in a string, a comment or an element's content."""
        if self._language.prose or scan(text[:offset], self._language, self.nesting).quote:
            return True
        if not self.has_grammar:
            return self._excerpt.before.rstrip().endswith(">")
        at = len(to_bytes(self._excerpt.before + text)) - len(to_bytes(text[offset:].lstrip()))
        for replaced in {0, len(self._right)}:
            parsed = self._parse(self._source(text, replaced))
            node = parsed and parsed.tree.root_node.descendant_for_byte_range(at, at + 1)
            if node and _TEXT_NODE.search(node.type):
                return True
        return False

    def _source(self, text: str, replaced: int) -> bytes:
        # Some grammars want a final line break, which users' files may lack.
        return to_bytes(f"{self._excerpt.before}{text}{self._excerpt.after[replaced:]}\n")

    def _parse(self, source: bytes) -> Parsed | None:
        """No tree is reused, because some grammars then read a text differently."""
        start = time.thread_time()
        parsed = parse(self._language, source, give_up=time_limit(self._seconds_left))
        self._seconds_left -= time.thread_time() - start
        return parsed

    def _rate(self, text: str, replaced: int) -> Verdict:
        if not self.has_grammar:
            return Verdict(Soundness.BROKEN_HERE)
        source, python = self._source(text, replaced), self._language is PYTHON
        rejection = compile_source(source, self._notebook) if python else None
        if python and not rejection:
            return Verdict(Soundness.VALID_PYTHON)
        if not (parsed := self._parse(source)):
            return Verdict(Soundness.BROKEN_HERE)
        faults = find_faults(parsed)
        cursor = len(to_bytes(self._excerpt.before))
        edit = cursor, cursor + len(to_bytes(text))
        if python and not faults and (older := without_newer_syntax(parsed, edit)) != source:
            rejection = compile_source(older, self._notebook)
            if not rejection:
                return Verdict(Soundness.VALID_PYTHON)
        row = self._above.count("\n")
        if rejection and rejection.misplaced and row <= rejection.row <= row + text.count("\n"):
            return Verdict(Soundness.MISPLACED)
        if not faults:
            return Verdict(Soundness.CLEAN)
        # A parser often notices a mistake in the line after it, or blames the line before.
        start = source.rfind(b"\n", 0, max(source.rfind(b"\n", 0, cursor), 0)) + 1
        end = source.find(b"\n", source.find(b"\n", edit[1]) + 1)
        here = any(first <= end % (len(source) + 1) and last >= start for first, last in faults)
        soundness = Soundness.BROKEN_HERE if here else Soundness.BROKEN_ELSEWHERE
        return Verdict(soundness, len(faults), parsed.tree.root_node.has_error)

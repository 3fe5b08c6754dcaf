"""How far an answer may go. The engine asks after every token."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

# Enough of a line to tell that the answer repeats it.
TELLING_CHARS = 40
_LINE_START = re.compile(r"\n(?:[ \t]*\n)*([ \t]*)(?=\S)")
_OPENS = re.compile(
    r"""([(\[{:\\=|]|=>|->|\bdo|\bthen|\belse|\bbegin)\s*$
    | ^\s*(def|class|module|if|elsif|unless|for|while|until|case|when|repeat)\b.*[^;}]$
    | \bfunction\b[^(]*\([^()]*\)\s*$""",
    re.VERBOSE,
)
_CLOSING_WORDS = ("end", "else", "elsif", "elseif", "when", "rescue", "fi", "done", "esac", "until")
_FIRST_WORD = re.compile(r"\w+|.")

Kind = Literal["line", "statement", "block"]
Boundary = Literal["line", "scope", "suffix"]


def indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def depth(line: str) -> int:
    return len(indentation(line).expandtabs(4))


def opens_block(line: str) -> bool:
    """Whether the statement seems to go on in the next line."""
    return bool(_OPENS.search(line[-200:]))


def _may_close(line: str) -> bool:
    """Whether a line, which may be only begun, belongs to the block above it."""
    word = _FIRST_WORD.findall(line)[0]
    begun = word == line and any(closer.startswith(word) for closer in _CLOSING_WORDS)
    return begun or word in (*")]}{", *_CLOSING_WORDS)


@dataclass(frozen=True)
class Reach:
    kind: Kind = "line"
    # The cursor's line, up to the cursor.
    before: str = ""
    # A line that is indented less leaves the block.
    indent: int = 0
    # The rest of the cursor's line and the next line with text; repeating them joins the suffix.
    rest: str = ""
    next_line: str = ""

    def end(self, answer: str) -> tuple[int, Boundary] | None:
        """Where the answer must end, once it has gone that far."""
        first, broken, _ = answer.partition("\n")
        if not broken:
            return None
        line = self.before + first.removesuffix("\r")
        if self.kind == "line" or (self.kind == "statement" and not self._goes_on(line)):
            return len(first), "line"
        ends: list[tuple[int, Boundary]] = []
        if self.next_line and (joined := self._suffix.search(answer)):
            ends.append((joined.start(), "suffix"))
        for start in _LINE_START.finditer(answer):
            level = depth(start[1])
            if self.kind == "statement":
                closes = _may_close(answer[start.end() :])
                outside = level < depth(line) or (level == depth(line) and not closes)
            else:
                outside = level < self.indent
            if outside:
                ends.append((start.start(), "scope"))
        return min(ends, key=lambda end: end[0], default=None)

    def _goes_on(self, line: str) -> bool:
        has_body = depth(self.next_line) > depth(line)
        return not has_body and (opens_block(line) or line.count("(") > line.count(")"))

    @cached_property
    def _suffix(self) -> re.Pattern[str]:
        next_line = (self.next_line + "\n")[:TELLING_CHARS]
        return re.compile(rf"{re.escape(self.rest)}\n(?:[ \t]*\n)*{re.escape(next_line)}")

"""How far an answer may go. The engine asks after every token."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from fim_lsp.syntax.languages import Language, language_named
from fim_lsp.syntax.nesting import Nesting, Open, scan

# An answer that has this much of the next line is repeating it.
REPEAT_CHARS = 40
_NEXT_LINE = re.compile(r"\n(?:[ \t\r]*\n)*")
_OPENS = re.compile(
    r"""([(\[{:\\=|]|=>|->|\bdo|\bthen|\belse|\bbegin)\s*(\#[^"']*)?$
    | ^\s*[^\s(]+\)$
    | ^\s*(def|class|module|if|elsif|unless|for|while|until|case|when|repeat)\b.*[^;}]$
    | \bfunction\b[^(]*\([^()]*\)\s*$""",
    re.VERBOSE,
)
_ENDS_IN_OPERATOR = re.compile(r"(?:[\w)\]]\.|\s(?:[-+*/%?]|&&|\|\|?|and|or)|\\)\s*$")
_COMMENT = re.compile(r"(?:^|\s)\s*(?:#|//+|--)\s.*")
_DECORATOR = re.compile(r"\s*(?:@|#\[|\[[A-Z]|template\b)")
# What a line may begin with and still belong to the statement above it, at the same indentation.
_GOES_ON = (
    *("end", "else", "elif", "elsif", "elseif", "when", "rescue", "ensure", "except", "catch"),
    *("finally", "fi", "done", "esac", "until", "then", "do", "where"),
    *("</", "/>", ">", "{", ".", "?", ":", "&&", "||", "|", "+", "==", "!="),
)

Kind = Literal["line", "statement", "block"]
Boundary = Literal["line", "scope", "suffix"]


def end_of_line(text: str, at: int) -> int:
    found = text.find("\n", at)
    return found if found >= 0 else len(text)


def indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def depth(line: str) -> int:
    return len(indentation(line).expandtabs(4))


def opens_block(line: str) -> bool:
    """Whether the statement seems to go on in the next line."""
    return bool(_OPENS.search(line[-200:]))


@dataclass(frozen=True)
class StopCondition:
    """Whatever its kind, an answer goes on while it owes a closer that the document lacks."""

    kind: Kind = "line"
    # The cursor's line, up to the cursor.
    before: str = ""
    # A line that is indented less leaves the block.
    indent: int = 0
    # The rest of the cursor's line and the next line with text; repeating them joins the suffix.
    rest: str = ""
    next_line: str = ""
    language: str = ""
    # What is open where `before` begins, and how much of that the text after the cursor closes.
    stack: tuple[Open, ...] = ()
    closed_after: int = 0
    # The statement's first line, if that is above the cursor's.
    first_line: str = ""
    # The very next line has code, which a decorator would apply to.
    code_below: bool = False

    def end(self, answer: str) -> tuple[int, Boundary] | None:
        """Where the answer must end, once it has gone that far."""
        if "\n" not in answer:
            return None
        language, nesting = language_named(self.language), Nesting(self.stack)
        text, start = self.before + answer, 0
        head = self.first_line or text
        level = depth(head)
        for gap in _NEXT_LINE.finditer(text, len(self.before)):
            line, end = text[start : gap.start()].rstrip(), gap.start() - len(self.before)
            following, broken, _ = text[gap.end() :].partition("\n")
            nesting, start = scan(line + "\n", language, nesting), gap.end()
            owes = len(nesting.stack) > self.closed_after
            line = line if language.prose else _COMMENT.sub("", line)
            needs_more = self._needs_more(head, line, language)
            if not owes and self._is_last(line, level, needs_more, language):
                return end, "line"
            # A line of closers may be the answer's own, though the next line looks the same.
            if self._repeats_suffix(answer, end) and (not owes or re.search(r"\w", following)):
                return end - len(self.rest), "suffix"
            if not following.strip() or (owes and nesting.quote):
                continue
            if owes:
                outside = depth(following) < min(level, self.indent) and following.strip().isalpha()
            elif self.kind == "block":
                opens = needs_more or following.lstrip().startswith("{")
                outside = depth(following) < self.indent and not opens
            elif outside := depth(following) <= level:
                # A line further left belongs only if the cursor's was the indented end of a header.
                near = depth(following) == level or following.lstrip().startswith(("{", ">"))
                outside = not (needs_more or (near and self._goes_on(following, bool(broken))))
                head, level = following, depth(following)
            if outside:
                return end, "scope"
        return None

    def _is_last(self, line: str, level: int, needs_more: bool, language: Language) -> bool:
        """Whether the answer ends with this line, whatever the model would write next."""
        if self.kind != "statement":
            return self.kind == "line"
        if depth(line) > level:
            return False
        if depth(self.next_line) > level or not line.strip():
            return True  # The body is already there, or there is no statement.
        ended = line.endswith(";") or (line.endswith(",") and bool(self.stack))
        ended |= language.line_based and (language.prose or not opens_block(line))
        return ended and not needs_more

    def _needs_more(self, head: str, line: str, language: Language) -> bool:
        """Whether the statement goes on in a line that need not be indented further."""
        if language.prose or line.endswith((";", "}")):
            return False
        if language.is_source and _DECORATOR.match(head):
            return not self.code_below
        return language.terminated or bool(_ENDS_IN_OPERATOR.search(line[-20:]))

    def _goes_on(self, following: str, whole: bool) -> bool:
        """Whether the next line, which may be only begun, belongs to the statement."""
        text = following.lstrip()
        if self.language == "yaml":  # A list needs no indentation under its key.
            return text.startswith("-") and not self.before.lstrip().startswith("-")
        if not whole and any(start.startswith(text) for start in _GOES_ON):
            return True
        word = re.match(r"\w+", text)
        return word[0] in _GOES_ON if word else text.startswith(_GOES_ON)

    def _repeats_suffix(self, answer: str, end: int) -> bool:
        return bool(self.next_line) and bool(self._suffix.match(answer, end - len(self.rest)))

    @cached_property
    def _suffix(self) -> re.Pattern[str]:
        next_line = (self.next_line + "\n")[:REPEAT_CHARS]
        return re.compile(rf"{re.escape(self.rest)}\n(?:[ \t]*\n)*{re.escape(next_line)}")

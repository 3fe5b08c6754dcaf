"""Follows brackets, tags, strings and comments in code that is too unfinished for its grammar."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from fim_lsp.syntax.languages import Language
from fim_lsp.syntax.quotes import VOID_ELEMENTS, Quote

PAIRS = {"(": ")", "[": "]", "{": "}"}
# Deeper brackets count as mistakes.
MAX_DEPTH = 200
BRACKET = -1
_AFTER_A_STRING = re.compile(r"[\s)\]},;.:+]")
_TAGS = (
    rf"<(?P<start>(?!(?:{VOID_ELEMENTS})\b)[a-zA-Z][\w-]*+)(?![^<>]{{0,500}}/>)",
    r"</(?P<end>[\w-]+)",
)

# Something that is open: its closer, and its index in the language's quotes or else BRACKET.
Open = tuple[str, int]


class Nesting(NamedTuple):
    # The innermost comes last.
    stack: tuple[Open, ...] = ()
    # Closers that had no opener.
    strays: int = 0
    # Brackets that an outer closer ended, and strings that their line ended.
    unclosed: int = 0

    @property
    def quote(self) -> str:
        """What ends the string or comment that we are in; a line break, for a line comment."""
        return self.stack[-1][0] if self.stack and self.stack[-1][1] != BRACKET else ""

    @property
    def owed(self) -> str:
        """What would close everything, in the order of typing."""
        return "".join(closer.strip() for closer, _ in reversed(self.stack))

    @property
    def imbalance(self) -> int:
        """How many delimiters lack a partner, if the text ends here."""
        return self.strays + self.unclosed + len(self.stack)


@cache
def _code_marks(language: Language) -> re.Pattern[str]:
    openers = [f"(?P<q{index}>{quote.opener})" for index, quote in enumerate(language.quotes)]
    brackets = () if language.prose else (r"[()\[\]{}]",)
    return re.compile("|".join([*openers, *_TAGS * language.tags, r"\\.", *brackets]))


@lru_cache(maxsize=64)
def _quote_marks(quote: Quote, closer: str) -> re.Pattern[str]:
    marks = {
        "escape": r"\\[\s\S]" * quote.escapes,
        "closer": quote.closes.replace("%", re.escape(closer)),
        "code": quote.interpolation,
        "cut": r"\n" * (not quote.multiline),
        "reopened": quote.reopens.replace("%", re.escape(closer)),
    }
    return re.compile("|".join(f"(?P<{name}>{mark})" for name, mark in marks.items() if mark))


@lru_cache(maxsize=128)
def scan(text: str, language: Language, start: Nesting = Nesting()) -> Nesting:  # noqa: B008
    """The state after the text. Give it whole lines where possible: a mark may be long."""
    stack, strays, unclosed = list(start.stack), start.strays, start.unclosed
    code, at = _code_marks(language), 0
    while True:
        closer, index = stack[-1] if stack else ("", BRACKET)
        marks = code if index == BRACKET else _quote_marks(language.quotes[index], closer)
        if not (found := marks.search(text, at)):
            return Nesting(tuple(stack), strays, unclosed)
        mark, kind, at = found[0], found.lastgroup, found.end()
        if kind in ("closer", "cut") or (not kind and mark == closer):
            stack.pop()
            unclosed += kind == "cut"
        elif kind == "reopened":
            unclosed += 1
        elif kind == "end" or mark in PAIRS.values():
            bracket = f"{mark}>" if kind else mark, BRACKET
            if bracket not in stack:
                # In a shell, this is how a `case` pattern ends.
                strays += not (language.name == "bash" and text[at - 2 : at - 1].strip())
                continue
            while stack.pop() != bracket:
                unclosed += 1
        elif kind != "escape" and (kind or mark in PAIRS):
            if len(stack) < MAX_DEPTH:
                stack.append(_opened(language, found))
            else:
                unclosed += 1


def is_closed(language: Language, nesting: Nesting, after: str) -> bool:
    """Whether the text after a place ends the string or comment which is open there."""
    closer, index = nesting.stack[-1]
    marks = _quote_marks(language.quotes[index], closer).finditer(after)
    found = next((one for one in marks if one.lastgroup not in ("escape", "code")), None)
    if not found or found.lastgroup != "closer":
        return False
    # The next string's opener looks like a closer, but for what follows it.
    if closer[0] in "\"'`" and not _AFTER_A_STRING.match(after, found.end()):
        return False
    inside = scan(after, language, Nesting(nesting.stack))
    return inside.imbalance <= scan(after, language, Nesting(nesting.stack[:-1])).imbalance


def _opened(language: Language, found: re.Match[str]) -> Open:
    if found.lastgroup == "start":
        return f"</{found['start']}>", BRACKET
    if not found.lastgroup or found.lastgroup == "code":
        return PAIRS[found[0][-1]], BRACKET
    index = int(found.lastgroup[1:])
    closer = language.quotes[index].closer
    if "%" in closer:
        closer = closer.replace("%", found[found.re.groupindex[f"q{index}"] + 1])
    return closer, index

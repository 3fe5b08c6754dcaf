"""Follows brackets, strings and comments without a grammar, so in broken code too."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from fim_lsp.syntax.languages import Language

PAIRS = {"(": ")", "[": "]", "{": "}"}
CLOSERS = ")]}\"'`"
# Deeper brackets count as mistakes.
MAX_DEPTH = 200


class Nesting(NamedTuple):
    # Closers that the code owes, innermost last.
    brackets: str = ""
    # What ends the string or comment that we are in; a line break, for a line comment.
    quote: str = ""
    # Closers owed inside that string or comment.
    inner: str = ""
    # Closers without an opener, and strings that their line ended.
    mistakes: int = 0
    # Unmatched brackets inside strings and comments, which do no harm.
    oddities: int = 0

    @property
    def owed(self) -> str:
        """What would close everything, in the order of typing."""
        return self.inner[::-1] + self.quote.strip() + self.brackets[::-1]


@cache
def _marks(language: Language, quote: str) -> re.Pattern[str]:
    """What matters in code, or inside a string or comment."""
    if quote:
        escape = "" if quote in ("\n", "*/", "]]") else r"\\.|"
        return re.compile(rf"{escape}{re.escape(quote)}|[\n()\[\]{{}}]", re.DOTALL)
    openers = [*(opener for opener, _ in language.long), *language.comments, '"']
    # After a letter, `'` is English, unless the letter marks a kind of string.
    apostrophe = r"(?:(?<!\w)|(?<=\b[rbfuRBFU])|(?<=\b[rbf]{2}))'"
    single = apostrophe if language.apostrophes else r"'(?:\\.|[^'\\])'"
    return re.compile("|".join([*map(re.escape, openers), single, r"[()\[\]{}]"]))


@lru_cache(maxsize=64)
def scan(text: str, language: Language, state: Nesting) -> Nesting:
    brackets, quote, inner, mistakes, oddities = state
    ends = dict(language.long)
    at = 0
    while found := _marks(language, quote).search(text, at):
        mark, at = found[0], found.end()
        if not quote:
            if mark in PAIRS and len(brackets) < MAX_DEPTH:
                brackets += PAIRS[mark]
            elif mark in ends or mark in ("'", '"'):
                quote = ends.get(mark, mark)
            elif mark in language.comments:
                quote = "\n"
            elif brackets.endswith(mark):
                brackets = brackets[:-1]
            elif len(mark) == 1:
                mistakes += 1
        elif mark == quote or (mark == "\n" and quote not in ends.values()):
            mistakes += mark != quote
            quote, inner, oddities = "", "", oddities + len(inner)
        elif mark in PAIRS:
            inner = inner[-MAX_DEPTH:] + PAIRS[mark]
        elif inner.endswith(mark):
            inner = inner[:-1]
        elif mark in PAIRS.values():
            oddities += 1
    return Nesting(brackets, quote, inner, mistakes, oddities)


def is_subsequence(part: str, whole: str) -> bool:
    rest = iter(whole)
    return all(char in rest for char in part)

"""The closers that an editor puts right of the cursor: brackets, quotes, `>` and end tags.

Editors pair them inside strings, comments and prose too, so these rules go by the characters. They
only propose; the document that results decides.
"""

import re
from collections import Counter
from collections.abc import Sequence

from fim_lsp.syntax.nesting import PAIRS

# The characters that one key may bring with it.
CLOSERS = ")]}>\"'`"
MAX_CLOSERS = 12
_QUOTES = "\"'`"
# Some editors pad a pair, as in `{ ▮ }` and `/* ▮ */`.
_CLOSER = re.compile(r""" ?(?:[)\]}]|\*/|-->)|</[\w.:-]*>|["'`>]|(?<=")#+""")
_OPENERS = {closer: re.escape(opener) for opener, closer in PAIRS.items()} | {
    ">": r"<(?![ =<])",
    "*/": r"/\*",
    "-->": "<!--",
}
# Not the `>` of an arrow or a comparison, an escaped quote, or the apostrophe in a word.
_SPELLINGS = {
    ">": r"(?<![=-])(?<! (?=> ))>",
    "'": r"(?<!\\)(?:(?<!\w)'|'(?![a-z])|(?<=\b[rbfu])')",
    '"': r'(?<!\\)"',
}


def split_closers(text: str) -> list[str]:
    """The closers that the text begins with."""
    closers, at = list[str](), 0
    while len(closers) < MAX_CLOSERS and (found := _CLOSER.match(text, at)):
        closers.append(found[0])
        at = found.end()
    return closers


def editor_closers(before: str, right: str, owed: str) -> list[str]:
    """Those at the start of `right` that close something which `before`, their line, has opened.

    `owed` is what the line leaves open by its language's own rules.
    """
    closers, used = list[str](), Counter[str]()
    for padded in split_closers(right):
        closer = padded.strip()
        used[closer] += 1
        # The cursor may be in the name of an end tag's own start tag.
        follows_its_tag = closer.startswith("</") and closers[-1:] == [">"]
        if used[closer] > max(owed.count(closer), _open_count(closer, before), follows_its_tag):
            break
        closers.append(padded)
    return closers


def count_brought(closers: Sequence[str], text: str) -> int:
    """How many of the closers the text seems to write itself, beside any pairs of its own."""
    at = 0
    for count, closer in enumerate(closers):
        depth = 0
        for found in _pair(closer.strip()).finditer(text, at):
            depth += 1 if found.lastgroup == "opener" else -1
            if depth < 0:
                at = found.end()
                break
        else:
            return count
    return len(closers)


def is_subsequence(part: str, whole: str) -> bool:
    rest = iter(whole)
    return all(char in rest for char in part)


def _open_count(closer: str, line: str) -> int:
    depth = 0
    for found in _pair(closer).finditer(line):
        if closer in _QUOTES:
            depth = 1 - depth
        elif found.lastgroup == "opener":
            depth += 1
        elif closer != ">":  # Inside a tag, `>` may well be a part of an attribute.
            depth = max(depth - 1, 0)
    return depth


def _pair(closer: str) -> re.Pattern[str]:
    """Finds the closer, and as the group `opener` what it closes, unless the two look alike."""
    spelling = _SPELLINGS.get(closer, re.escape(closer))
    opener = _OPENERS.get(closer)
    if closer.startswith("</"):
        # The start tag may be unfinished, but must not close itself.
        opener = rf"<{re.escape(closer[2:-1])}(?![^\s>])(?![^<>]{{0,500}}/>)"
    return re.compile(f"(?P<opener>{opener})|{spelling}" if opener else spelling)

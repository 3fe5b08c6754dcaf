"""Finds the lines of another file that are most like those at the cursor."""

import re

LINES = 10
# More of a file than this is not searched.
MAX_CHARS = 100_000
MIN_LIKENESS = 0.1
_WORD = re.compile(r"[^\W\d]\w{2,}")


def words(text: str) -> frozenset[str]:
    return frozenset(_WORD.findall(text))


def most_alike(text: str, wanted: frozenset[str]) -> tuple[float, str]:
    """The share of words in common, and the passage; empty if none is close."""
    lines = text[:MAX_CHARS].split("\n")
    best = (MIN_LIKENESS, "")
    for row in range(0, len(lines), LINES // 2):
        passage = "\n".join(lines[row : row + LINES])
        found = words(passage)
        best = max(best, (len(found & wanted) / (len(found | wanted) or 1), passage))
    return best


def lines_around(text: str, at: int, count: int) -> str:
    above = text[max(0, at - 200 * count) : at].split("\n")[-count - 1 :]
    below = text[at : at + 200 * count].split("\n")[: count + 1]
    return "\n".join(above) + "\n".join(below)

"""Finds the lines elsewhere that are most like those at the cursor."""

import math
import re
from collections import Counter
from typing import NamedTuple

LINES = 7
# More of a text than this is not searched.
MAX_CHARS = 60_000
# Each line further from the cursor counts this much less.
FADE = 0.8
_WORD = re.compile(r"[^\W\d]\w+")

# How much each word near the cursor counts.
Query = dict[str, float]


class Match(NamedTuple):
    score: float
    text: str


def words(text: str) -> set[str]:
    return set(_WORD.findall(text))


def query_at(text: str, cursor: int) -> Query:
    above = text[max(0, cursor - 1000) : cursor].split("\n")[::-1]
    below = text[cursor : cursor + 600].split("\n")
    query: Query = {}
    for lines, count in ((above, 6), (below, 4)):
        for distance, found in enumerate([found for found in map(words, lines) if found][:count]):
            query |= {word: max(query.get(word, 0), FADE**distance) for word in found}
    return query


def most_similar(texts: list[str], query: Query, room: int) -> list[Match]:
    """Passages that do not overlap and take at most `room` characters, best first."""
    lines = "\n".join(text[:MAX_CHARS] + "\n" * LINES for text in texts).split("\n")
    sets = [words(line) for line in lines]
    lines_with = Counter(word for found in sets for word in found if word in query)
    # As in TF-IDF, a rare word counts for more.
    weights = {word: query[word] * math.log(len(lines) / n) for word, n in lines_with.items()}
    scored = []
    for row in range(len(lines) - LINES):
        found = set().union(*sets[row : row + LINES]) if sets[row] else set()
        if shared := found.intersection(weights):
            total = math.fsum(map(weights.__getitem__, shared))
            scored.append((total / math.sqrt(len(found) + 10), row))
    chosen: dict[int, Match] = {}
    for score, row in sorted(scored, reverse=True)[:200]:
        text = "\n".join(lines[row : row + LINES]).rstrip()
        # Half of a long string or comment would turn the code after it into text.
        whole = text.count('"""') % 2 == 0 and text.count("/*") == text.count("*/")
        if whole and len(text) <= room and all(abs(row - other) >= LINES for other in chosen):
            chosen[row], room = Match(score, text), room - len(text)
    return list(chosen.values())


def lines_around(text: str, at: int, count: int) -> str:
    above = text[max(0, at - 200 * count) : at].split("\n")[-count - 1 :]
    below = text[at : at + 200 * count].split("\n")[: count + 1]
    return "\n".join(above) + "\n".join(below)

"""Finishes a word from the names in the file, most of which the model's window cannot hold."""

import math
import re
from collections import defaultdict
from dataclasses import replace

from fim_lsp.context.cursor import CursorContext
from fim_lsp.engine.interface import FINISHED, Candidate

SEARCH_CHARS = 30_000
# A use counts more after the same sign, such as `.`, and more again after the same word.
SAME_SIGN = 6.0
SAME_WORD = 3.0
# Its weight halves this far from the cursor.
NEAR_CHARS = 5000
# The weight of a name that is not in the file yet, after one letter; each further letter cuts it.
NEW_NAME = 4.0
NEW_NAME_FADE = 0.4
_NAME = re.compile(r"\b\w+")
_TYPED = re.compile(r"(\w*)(\W{0,3}?)(?<!\w)([^\W\d]\w*)$")


def finish_name(answer: Candidate, context: CursorContext, confidence: float) -> Candidate:
    """Keeps the model's answer, unless a name in the file is the likelier end of the word."""
    typed = _TYPED.search(context.before[-100:])
    if not typed:
        return answer
    shares = _endings(context, *typed.groups())
    ending = re.split(r"\W", answer.text + answer.beyond)[0]
    if answer.end in FINISHED or (answer.text and len(ending) <= len(answer.text)):
        if ending in shares:
            return answer
        confidence = max(confidence, math.exp(answer.log_probability))  # It writes a new name.
    best = max(shares, key=shares.__getitem__, default="")
    if not best or shares[best] < confidence:
        return answer
    return replace(answer, text=best, end="unsure", beyond="")


def _endings(context: CursorContext, word: str, sign: str, start: str) -> dict[str, float]:
    """How the names that begin with `start` end, and how likely each is."""
    text, here = context.document.text, context.cursor - len(start)
    weights: defaultdict[str, float] = defaultdict(float)
    at = max(0, here - SEARCH_CHARS) - 1
    while (at := text.find(start, at + 1, here + SEARCH_CHARS)) >= 0:
        if at != here and (name := _NAME.match(text, at)):
            weight = NEAR_CHARS / (NEAR_CHARS + abs(at - here))
            if sign and text.endswith(sign, 0, at):
                same_word = word and text.endswith(word + sign, 0, at)
                weight *= SAME_SIGN * (SAME_WORD if same_word else 1)
            weights[name[0][len(start) :]] += weight
    total = sum(weights.values()) + NEW_NAME * NEW_NAME_FADE ** (len(start) - 1)
    return {ending: weight / total for ending, weight in weights.items()}

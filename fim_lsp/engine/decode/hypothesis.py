"""A hypothesis is a partly decoded answer. The rules that end one are here too."""

import math
import re
from dataclasses import dataclass

from fim_lsp.engine.decode.model import Tokens
from fim_lsp.engine.interface import Candidate, Complete, End
from fim_lsp.prompt.vocabulary import Vocabulary

# A loop is a run of tokens that repeats this often, and covers at least this many tokens.
LOOP_ROUNDS = 3
LOOP_TOKENS = 24
_HALF_A_CHARACTER = re.compile("\ufffd+$")


@dataclass(frozen=True)
class Hypothesis:
    tokens: Tokens = ()
    # It leaves out the bytes that healing took off the prompt.
    text: bytes = b""
    probability: float = 1.0

    def then(self, token: int, piece: bytes, probability: float) -> "Hypothesis":
        return Hypothesis((*self.tokens, token), self.text + piece, self.probability * probability)

    def ended(self, end: End, length: int | None = None, beyond: bytes = b"") -> Candidate:
        text = _HALF_A_CHARACTER.sub("", self.text.decode(errors="replace")[:length])
        logprob = math.log(max(self.probability, 1e-300))
        return Candidate(text, end, logprob, len(self.tokens), beyond.decode(errors="ignore"))


def conclude(h: Hypothesis, request: Complete, vocabulary: Vocabulary) -> Candidate | None:
    """The candidate, if the hypothesis has ended."""
    if h.tokens[-1] in vocabulary.control_ids:
        return h.ended("eot")
    if reached := request.stop.end(h.text.decode(errors="replace")):
        return h.ended(reached[1], reached[0])
    if looped := _looped(h.tokens):
        kept = h.text[: -len(vocabulary.decode(h.tokens[-looped:]))]
        return h.ended("repeat", len(kept.decode(errors="ignore")))
    if len(h.tokens) >= request.max_tokens:
        return h.ended("budget")
    return None


def _looped(tokens: Tokens) -> int:
    """How many of the last tokens only repeat those before them."""
    for period in range(1, len(tokens) // LOOP_ROUNDS + 1):
        span = max(LOOP_ROUNDS * period, LOOP_TOKENS)
        if span <= len(tokens) and tokens[-span:-period] == tokens[period - span :]:
            return span - period
    return 0

"""A hypothesis is an answer in the making: how it begins, grows and ends."""

import math
import re
from dataclasses import dataclass

from fim_lsp.engine.decode.model import Tokens
from fim_lsp.engine.interface import Candidate, Complete, End
from fim_lsp.prompt.vocabulary import Vocabulary

# A loop is a run of tokens that has come round this often, over at least so many tokens.
LOOP_ROUNDS = 3
LOOP_TOKENS = 24
_HALF_A_CHARACTER = re.compile("\ufffd+$")


@dataclass(frozen=True)
class Hypothesis:
    tokens: Tokens = ()
    # Without the bytes that healing took off the prompt.
    text: bytes = b""
    probability: float = 1.0

    def then(self, token: int, piece: bytes, probability: float) -> "Hypothesis":
        return Hypothesis((*self.tokens, token), self.text + piece, self.probability * probability)

    def ended(self, end: End, length: int | None = None, beyond: bytes = b"") -> Candidate:
        text = self.text.decode(errors="replace")[:length]
        log_probability = math.log(max(self.probability, 1e-300))
        return Candidate(
            _HALF_A_CHARACTER.sub("", text),
            end,
            log_probability,
            len(self.tokens),
            beyond.decode(errors="ignore"),
        )


def conclude(hypothesis: Hypothesis, request: Complete, vocabulary: Vocabulary) -> Candidate | None:
    """The candidate, if the hypothesis may go no further."""
    if hypothesis.tokens[-1] in vocabulary.control_ids:
        return hypothesis.ended("eot")
    if reached := request.stop.end(hypothesis.text.decode(errors="replace")):
        return hypothesis.ended(reached[1], reached[0])
    if looped := _looped(hypothesis.tokens):
        kept = hypothesis.text[: -len(vocabulary.decode(hypothesis.tokens[-looped:]))]
        return hypothesis.ended("repeat", len(kept.decode(errors="ignore")))
    if len(hypothesis.tokens) >= request.max_tokens:
        return hypothesis.ended("budget")
    return None


def _looped(tokens: Tokens) -> int:
    """How many of the last tokens only repeat those before them."""
    for period in range(1, len(tokens) // LOOP_ROUNDS + 1):
        span = max(LOOP_ROUNDS * period, LOOP_TOKENS)
        if span <= len(tokens) and tokens[-span:-period] == tokens[period - span :]:
            return span - period
    return 0

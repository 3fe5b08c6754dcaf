"""Guesses the next tokens by finding the last few characters elsewhere."""

from fim_lsp.prompt.vocabulary import Vocabulary

MAX_DRAFT_TOKENS = 7
# The bytes that must match, and how often the model then agrees with each guessed token.
AGREEMENT = ((24, 0.85), (12, 0.75), (6, 0.6), (3, 0.4))


class Drafter:
    def __init__(self, vocabulary: Vocabulary, sources: str, typed: str, cost: float) -> None:
        """`cost` is that of one more token in a batch, as a share of a token on its own."""
        self._vocabulary = vocabulary
        self._sources = sources.encode(errors="replace")
        self._typed = typed.encode(errors="replace")
        self._cost = cost

    def draft(self, answer: bytes, pending: bytes, multiline: bool) -> list[int]:
        """Tokens for `pending`, which is certain, and for as much more as should pay."""
        written = self._typed + answer
        haystack = self._sources + written[:-1]
        for length, agreement in AGREEMENT:
            at = haystack.rfind(written[-length:])
            if at < 0:
                continue
            guess = haystack[at + length : at + length + 8 * MAX_DRAFT_TOKENS]
            if not multiline:
                guess = guess.partition(b"\n")[0]
            worth = sum(agreement**n > self._cost for n in range(1, MAX_DRAFT_TOKENS + 1))
            return self._vocabulary.encode((pending + guess).decode(errors="ignore"))[:worth]
        return []

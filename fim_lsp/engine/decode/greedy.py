"""The one likeliest answer, for as long as it is likely."""

import re
import time
from dataclasses import replace
from functools import partial

from fim_lsp.engine.decode.drafts import Drafter
from fim_lsp.engine.decode.healing import heal
from fim_lsp.engine.decode.hypothesis import Hypothesis, conclude
from fim_lsp.engine.decode.model import Distribution, NextTokenModel, Tokens
from fim_lsp.engine.interface import Candidate, Complete
from fim_lsp.prompt.vocabulary import Vocabulary

# What follows was not looked at, so for all we know the word goes on.
_UNKNOWN = b"_"
_WORD_END = re.compile(rb"[^\w\x80-\xff]")


def decode_greedily(
    request: Complete,
    pending: bytes,
    model: NextTokenModel,
    vocabulary: Vocabulary,
    drafter: Drafter | None = None,
) -> Candidate:
    hypothesis = Hypothesis()

    def ask(tokens: Tokens, rest: bytes = b"") -> Distribution:
        multiline = request.stop.kind == "block"
        draft = partial(drafter.draft, hypothesis.text, rest, multiline) if drafter else list
        return model.after(tokens, draft)

    def step() -> Hypothesis:
        probabilities = ask(hypothesis.tokens).probabilities
        token = int(probabilities.argmax())
        return hypothesis.then(token, vocabulary.text_of(token), float(probabilities[token]))

    longer = heal(pending, ask, vocabulary, 1)[0] if pending else step()
    start = time.perf_counter()
    bar, in_first_word = request.confidence, True
    while longer.probability >= bar:
        hypothesis = longer
        if candidate := conclude(hypothesis, request, vocabulary):
            return candidate
        if request.deadline_ms and 1000 * (time.perf_counter() - start) > request.deadline_ms:
            return hypothesis.ended("deadline", beyond=_UNKNOWN)
        longer = step()
        if (
            in_first_word
            and len(hypothesis.text) > 1
            and _WORD_END.match(longer.text, len(hypothesis.text))
        ):
            bar, in_first_word = (
                max(bar, hypothesis.probability * request.further_confidence),
                False,
            )
    return _sure_part(
        hypothesis, longer, ask(longer.tokens[:-1]), replace(request, confidence=bar), vocabulary
    )


def _sure_part(
    hypothesis: Hypothesis,
    longer: Hypothesis,
    last: Distribution,
    request: Complete,
    vocabulary: Vocabulary,
) -> Candidate:
    """The last token is in doubt, but its rivals may begin alike, as `)`, `):` and `),` do."""
    token, added = longer.tokens[-1], longer.text[len(hypothesis.text) :]
    piece, per_share = vocabulary.pieces[token], longer.probability / last.probabilities[token]
    for length in range(len(added), 0, -1):
        alike = vocabulary.starting_with(piece[: len(piece) - len(added) + length])
        probability = float(per_share * last.probabilities[alike].sum())
        if probability >= request.confidence:
            part = Hypothesis(longer.tokens, hypothesis.text + added[:length], probability)
            if reached := request.stop.end(part.text.decode(errors="replace")):
                return part.ended(reached[1], reached[0])
            return part.ended("unsure", beyond=added[length:] or _UNKNOWN)
    return hypothesis.ended("unsure", beyond=added)

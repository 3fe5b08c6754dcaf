"""Greedy decoding, which stops where the answer's probability falls below a threshold."""

import re
import time
from functools import partial

from fim_lsp.engine.decode.drafts import Drafter
from fim_lsp.engine.decode.healing import heal
from fim_lsp.engine.decode.hypothesis import Hypothesis, conclude
from fim_lsp.engine.decode.model import Distribution, NextTokenModel, Tokens
from fim_lsp.engine.interface import Candidate, Complete
from fim_lsp.prompt.vocabulary import Vocabulary

# Decoding stopped here, so assume that the last word is unfinished.
_WORD_GOES_ON = b"_"
_WORD_END = re.compile(rb"[^\w\x80-\xff]")


def decode_greedily(
    request: Complete,
    pending: bytes,
    model: NextTokenModel,
    vocabulary: Vocabulary,
    drafter: Drafter | None = None,
) -> Candidate:
    # `sure` has passed the threshold, and `longer` is `sure` with the next token.
    sure = Hypothesis()

    def ask(tokens: Tokens, rest: bytes = b"") -> Distribution:
        multiline = request.stop.kind == "block"
        draft = partial(drafter.draft, sure.text, rest, multiline) if drafter else list
        return model.after(tokens, draft)

    def step() -> Hypothesis:
        probabilities = ask(sure.tokens)
        token = int(probabilities.argmax())
        return sure.then(token, vocabulary.text_of(token), float(probabilities[token]))

    longer = heal(pending, ask, vocabulary, 1)[0] if pending else step()
    start = time.perf_counter()
    threshold, in_first_word = request.confidence, True
    while longer.probability >= threshold:
        sure = longer
        if candidate := conclude(sure, request, vocabulary):
            return candidate
        if request.deadline_ms and 1000 * (time.perf_counter() - start) > request.deadline_ms:
            return sure.ended("deadline", beyond=_WORD_GOES_ON)
        longer = step()
        if in_first_word and len(sure.text) > 1 and _WORD_END.match(longer.text, len(sure.text)):
            in_first_word = False
            threshold = max(threshold, sure.probability * request.further_confidence)
    added = longer.text[len(sure.text) :]
    part = _sure_part(longer, len(added), ask(longer.tokens[:-1]), threshold, vocabulary)
    if not part:
        return sure.ended("unsure", beyond=added)
    if reached := request.stop.end(part.text.decode(errors="replace")):
        return part.ended(reached[1], reached[0])
    return part.ended("unsure", beyond=longer.text[len(part.text) :] or _WORD_GOES_ON)


def _sure_part(
    unsure: Hypothesis, added: int, last: Distribution, threshold: float, vocabulary: Vocabulary
) -> Hypothesis | None:
    """Keeps what the last token shares with enough of its rivals, as `)` in `):` and `),`."""
    token = unsure.tokens[-1]
    piece, before = vocabulary.pieces[token], unsure.probability / last[token]
    for cut in range(added):
        probability = float(before * last[vocabulary.starting_with(piece[: -cut or None])].sum())
        if probability >= threshold:
            return Hypothesis(unsure.tokens, unsure.text[: -cut or None], probability)
    return None

"""Several answers side by side, one batch a step, from the prompt that they share."""

import math
from dataclasses import replace

import numpy as np

from fim_lsp.engine.decode.healing import heal
from fim_lsp.engine.decode.hypothesis import Hypothesis, conclude
from fim_lsp.engine.decode.model import Distribution, NextTokenModel
from fim_lsp.engine.interface import FINISHED, Candidate, Complete
from fim_lsp.prompt.vocabulary import Vocabulary

# A hypothesis this many times less likely than a finished answer is no alternative to it.
HOPELESS = 100


def decode_beams(
    request: Complete, pending: bytes, model: NextTokenModel, vocabulary: Vocabulary
) -> list[Candidate]:
    """The greedy answer is always among them, since a long answer is never a likely one."""
    width = request.candidates

    def branch(hypothesis: Hypothesis, distribution: Distribution) -> list[Hypothesis]:
        shares = distribution.probabilities
        best = sorted(np.argpartition(shares, -width)[-width:].tolist(), key=lambda t: -shares[t])
        return [
            hypothesis.then(t, vocabulary.text_of(t), float(shares[t])) for t in best if shares[t]
        ]

    if pending:
        hypotheses = heal(pending, lambda tokens, _: model.after(tokens), vocabulary, width)
    else:
        hypotheses = branch(Hypothesis(), model.after(()))
    greedy: Hypothesis | None = hypotheses[0]
    ended: dict[str, Candidate] = {}
    while True:
        live = []
        for hypothesis in sorted(
            hypotheses, key=lambda hypothesis: (hypothesis is not greedy, -hypothesis.probability)
        ):
            if candidate := conclude(hypothesis, request, vocabulary):
                ended[candidate.text] = _merge(candidate, ended.get(candidate.text))
            else:
                live.append(hypothesis)
        finished = (c for c in ended.values() if c.end in FINISHED and c.text.strip())
        floor = max((math.exp(c.log_probability) for c in finished), default=0) / HOPELESS
        live = [
            hypothesis
            for hypothesis in live
            if hypothesis is greedy or hypothesis.probability > floor
        ][:width]
        if not live:
            return list(ended.values())
        distributions = model.after_each([hypothesis.tokens for hypothesis in live])
        hypotheses = [
            new for pair in zip(live, distributions, strict=True) for new in branch(*pair)
        ]
        greedy = hypotheses[0] if live[0] is greedy else None


def _merge(new: Candidate, old: Candidate | None) -> Candidate:
    """The same text may be spelt, or ended, in several ways."""
    if old is None:
        return new
    likelier = max(new, old, key=lambda candidate: candidate.log_probability)
    total = float(np.logaddexp(new.log_probability, old.log_probability))
    return replace(likelier, log_probability=total)

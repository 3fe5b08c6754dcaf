"""Beam search: decodes several answers to one prompt, one batch a step. Width 1 is greedy."""

import math
from dataclasses import replace

import numpy as np

from fim_lsp.engine.decode.drafts import Drafter
from fim_lsp.engine.decode.greedy import decode_greedily
from fim_lsp.engine.decode.healing import heal
from fim_lsp.engine.decode.hypothesis import Hypothesis, conclude
from fim_lsp.engine.decode.model import Distribution, NextTokenModel
from fim_lsp.engine.interface import FINISHED, Candidate, Complete
from fim_lsp.prompt.vocabulary import Vocabulary

# A beam is pruned when it is this many times less likely than a finished answer.
PRUNING_RATIO = 100


def decode_beams(
    request: Complete,
    pending: bytes,
    model: NextTokenModel,
    vocabulary: Vocabulary,
    drafter: Drafter | None = None,
) -> list[Candidate]:
    """The greedy answer is never pruned, or short answers would crowd out every long one."""
    if (width := request.candidates) == 1:
        return [decode_greedily(request, pending, model, vocabulary, drafter)]

    def branch(beam: Hypothesis, probs: Distribution) -> list[Hypothesis]:
        best = sorted(np.argpartition(probs, -width)[-width:].tolist(), key=lambda t: -probs[t])
        return [beam.then(t, vocabulary.text_of(t), float(probs[t])) for t in best if probs[t]]

    if pending:
        beams = heal(pending, lambda tokens, _: model.after(tokens), vocabulary, width)
    else:
        beams = branch(Hypothesis(), model.after(()))
    greedy: Hypothesis | None = beams[0]
    ended: dict[str, Candidate] = {}
    while True:
        live = []
        for beam in sorted(beams, key=lambda beam: (beam is not greedy, -beam.probability)):
            if candidate := conclude(beam, request, vocabulary):
                ended[candidate.text] = _merge(candidate, ended.get(candidate.text))
            else:
                live.append(beam)
        finished = (c for c in ended.values() if c.end in FINISHED and c.text.strip())
        floor = max((math.exp(c.log_probability) for c in finished), default=0) / PRUNING_RATIO
        live = [beam for beam in live if beam is greedy or beam.probability > floor][:width]
        if not live:
            return list(ended.values())
        distributions = model.after_each([beam.tokens for beam in live])
        beams = [new for pair in zip(live, distributions, strict=True) for new in branch(*pair)]
        greedy = beams[0] if live[0] is greedy else None


def _merge(new: Candidate, old: Candidate | None) -> Candidate:
    """Adds up the probabilities, since one text can be tokenized or ended in several ways."""
    if old is None:
        return new
    likelier = max(new, old, key=lambda candidate: candidate.log_probability)
    total = float(np.logaddexp(new.log_probability, old.log_probability))
    return replace(likelier, log_probability=total)

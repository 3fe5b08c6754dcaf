"""Several answers side by side, one batch a step, from the prompt that they share."""

import math
from dataclasses import replace

import numpy as np

from fim_lsp.engine.healing import heal
from fim_lsp.engine.interface import FINISHED, Candidate, Task
from fim_lsp.engine.odds import Odds, Oracle
from fim_lsp.engine.paths import Path, conclude
from fim_lsp.prompt.vocabulary import Vocabulary

# A path this many times less likely than a finished answer is no alternative to it.
HOPELESS = 100


def decode_beams(
    task: Task, pending: bytes, scorer: Oracle, vocabulary: Vocabulary
) -> list[Candidate]:
    """The greedy answer is always among them, since a long answer is never a likely one."""
    width = task.candidates

    def branch(path: Path, distribution: Odds) -> list[Path]:
        shares = distribution.probabilities
        best = sorted(np.argpartition(shares, -width)[-width:].tolist(), key=lambda t: -shares[t])
        return [path.then(t, vocabulary.text_of(t), float(shares[t])) for t in best if shares[t]]

    if pending:
        paths = heal(pending, lambda tokens, _: scorer.after(tokens), vocabulary, width)
    else:
        paths = branch(Path(), scorer.after(()))
    greedy: Path | None = paths[0]
    ended: dict[str, Candidate] = {}
    while True:
        live = []
        for path in sorted(paths, key=lambda path: (path is not greedy, -path.probability)):
            if candidate := conclude(path, task, vocabulary):
                ended[candidate.text] = _merge(candidate, ended.get(candidate.text))
            else:
                live.append(path)
        finished = (c for c in ended.values() if c.end in FINISHED and c.text.strip())
        floor = max((math.exp(c.log_probability) for c in finished), default=0) / HOPELESS
        live = [path for path in live if path is greedy or path.probability > floor][:width]
        if not live:
            return list(ended.values())
        distributions = scorer.after_each([path.tokens for path in live])
        paths = [new for pair in zip(live, distributions, strict=True) for new in branch(*pair)]
        greedy = paths[0] if live[0] is greedy else None


def _merge(new: Candidate, old: Candidate | None) -> Candidate:
    """The same text may be spelt, or ended, in several ways."""
    if old is None:
        return new
    likelier = max(new, old, key=lambda candidate: candidate.log_probability)
    total = float(np.logaddexp(new.log_probability, old.log_probability))
    return replace(likelier, log_probability=total)

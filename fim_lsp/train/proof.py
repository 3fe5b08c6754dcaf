"""Whether tuning helped: two models, on the same held-out code."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np

from fim_lsp.engine.interface import EngineOptions
from fim_lsp.engine.llama.sampling import Sampling
from fim_lsp.evaluate.model import RawModel, Score
from fim_lsp.evaluate.prompts import Style
from fim_lsp.evaluate.stats import Ratio
from fim_lsp.train.split import Gap

# The server's first window on a CPU, and its layout.
CONTEXT = 256
STYLE = Style("anchored", heal=True, anchor_lines=2)
SAMPLING = Sampling(samples=4, temperature=0.4, max_tokens=32)
# Left to right, the text after every so many gaps is read.
PLAIN_EVERY = 4


class Marks(NamedTuple):
    infill: Score
    exact: float
    plain: Score | None


@dataclass(frozen=True)
class Change:
    before: float
    after: float
    # Of after less before, at 95%. None where the held-out code is too little to tell.
    interval: tuple[float, float] | None


@dataclass(frozen=True)
class Proof:
    holes: int
    perplexity: Change
    exact_match: Change
    left_to_right: Change

    @property
    def objection(self) -> str | None:
        """Why the tuned model is not recommended. A lower loss alone can mislead."""
        if not self.perplexity.interval:
            return "there is too little held-out code to tell"
        if self.perplexity.interval[1] >= 0:
            return "its perplexity is not clearly lower"
        if self.exact_match.after < self.exact_match.before:
            return "its samples are right less often"
        if self.left_to_right.interval and self.left_to_right.interval[0] > 0:
            return "it is clearly worse left to right"
        return None


def measure(
    options: EngineOptions, gaps: Sequence[Gap], progress: Callable[[float], None]
) -> list[Marks]:
    model, marks = RawModel(options, CONTEXT, lambda *_: None, SAMPLING), []
    for number, gap in enumerate(gaps):
        progress(number / len(gaps))
        infill = model.score(gap.prefix, gap.middle, gap.suffix, STYLE)
        # The same prompt, which is in the cache. A longer sample than this cannot be right.
        prompt, _ = model.prompt(gap.prefix, gap.suffix, STYLE, infill.tokens)
        most = min(infill.tokens + 3, SAMPLING.max_tokens)
        how = Sampling(SAMPLING.samples, SAMPLING.temperature, max_tokens=most)
        samples = model.write(prompt, how, np.random.default_rng(number))
        exact = fmean(one.text.partition("\n")[0] == gap.middle for one in samples)
        plain = None if number % PLAIN_EVERY else model.score_left_to_right(gap.prefix + gap.middle)
        marks.append(Marks(infill, exact, plain))
    return marks


def compare(gaps: Sequence[Gap], before: Sequence[Marks], after: Sequence[Marks]) -> Proof:
    def change(fraction: Callable[[Marks], tuple[float, float] | None]) -> Change:
        old, new, difference = Ratio(), Ratio(), Ratio()
        for gap, a, b in zip(gaps, map(fraction, before), map(fraction, after), strict=True):
            if a and b:
                old.add(gap.group, *a)
                new.add(gap.group, *b)
                difference.add(gap.group, b[0] - a[0], a[1])
        return Change(old.mean().value, new.mean().value, difference.mean().interval)

    loss = change(lambda marks: (marks.infill.loss, marks.infill.chars))
    ends = [math.exp(loss.before) * math.expm1(end) for end in loss.interval or ()]
    return Proof(
        len(gaps),
        Change(math.exp(loss.before), math.exp(loss.after), (ends[0], ends[1]) if ends else None),
        change(lambda marks: (100 * marks.exact, 1)),
        change(lambda m: m.plain and (m.plain.loss, max(m.plain.tokens, 1))),
    )

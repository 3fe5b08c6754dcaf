"""Tells whether tuning helped, by comparing two models on the same held-out code."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from fim_lsp.engine.interface import EngineOptions
from fim_lsp.engine.llama.sampling import Sampling
from fim_lsp.estimates import Ratio
from fim_lsp.evaluate.model import RawModel, Score
from fim_lsp.evaluate.prompts import Style
from fim_lsp.train.split import HeldOutHole

# These match the server's layout, and its first prompt window on a CPU.
CONTEXT = 256
STYLE = Style("anchored", heal=True, anchor_lines=2)
SAMPLING = Sampling(samples=4, temperature=0.4, max_tokens=32)
# The left-to-right loss is measured on one hole in this many, to save time.
PLAIN_EVERY = 4
Holes = Sequence[HeldOutHole]


class Scores(NamedTuple):
    infill: Score
    exact: float
    plain: Score | None


@dataclass(frozen=True)
class Change:
    before: float
    after: float
    # This is the 95% interval of the difference, or None if too little code was held out.
    interval: tuple[float, float] | None


@dataclass(frozen=True)
class Comparison:
    holes: int
    perplexity: Change
    exact_match: Change
    left_to_right: Change

    @property
    def objection(self) -> str | None:
        """Says why the tuned model is not recommended, since a lower loss alone can mislead."""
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
    options: EngineOptions, path: Path, holes: Holes, progress: Callable[[float], None]
) -> list[Scores]:
    options = replace(options, model=str(path), endpoint=None)
    model, scores = RawModel(options, CONTEXT, lambda *_: None, SAMPLING), []
    for number, hole in enumerate(holes):
        progress(number / len(holes))
        infill = model.score(hole.prefix, hole.middle, hole.suffix, STYLE)
        # This prompt is already cached. A sample much longer than the middle cannot match it.
        prompt, _ = model.prompt(hole.prefix, hole.suffix, STYLE, infill.tokens)
        how = replace(SAMPLING, max_tokens=min(infill.tokens + 3, SAMPLING.max_tokens))
        samples = model.write(prompt, how, np.random.default_rng(number))
        exact = fmean(one.text.partition("\n")[0] == hole.middle for one in samples)
        text = hole.prefix + hole.middle
        plain = None if number % PLAIN_EVERY else model.score_left_to_right(text)
        scores.append(Scores(infill, exact, plain))
    return scores


def compare(holes: Holes, before: Sequence[Scores], after: Sequence[Scores]) -> Comparison:
    def change(fraction: Callable[[Scores], tuple[float, float] | None]) -> Change:
        old, new, difference = Ratio(), Ratio(), Ratio()
        for hole, a, b in zip(holes, map(fraction, before), map(fraction, after), strict=True):
            if a and b:
                old.add(hole.group, *a)
                new.add(hole.group, *b)
                difference.add(hole.group, b[0] - a[0], a[1])
        return Change(old.mean().value, new.mean().value, difference.mean().interval)

    loss = change(lambda scores: (scores.infill.loss, scores.infill.chars))
    ends = [math.exp(loss.before) * math.expm1(end) for end in loss.interval or ()]
    return Comparison(
        len(holes),
        Change(math.exp(loss.before), math.exp(loss.after), (ends[0], ends[1]) if ends else None),
        change(lambda scores: (100 * scores.exact, 1)),
        change(lambda m: m.plain and (m.plain.loss, max(m.plain.tokens, 1))),
    )

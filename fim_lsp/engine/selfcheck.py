"""Decides from a few known holes whether a model can fill in, and in which arrangement."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from fim_lsp.engine.interface import SelfCheck
from fim_lsp.engine.measurements import MeasurementFile
from fim_lsp.estimates import Estimate, Ratio
from fim_lsp.prompt.layouts import (
    ARRANGEMENTS,
    DEFAULT,
    PSM,
    Arrangement,
    choose,
    is_clearly_better,
)

# It counts changes to the holes and the rule too, since those outdate a result.
VERSION = 1
# A hole is filled if its middle and the end together get one chance in a thousand. Weak models
# manage that, but none guesses the hole's name without the suffix.
MAX_LOSS = math.log(1000)
FILLED_SHARE = 0.25
# PSM slows every key, so it counts as better only if its perplexity is this much lower.
GAIN = 0.1


class Loss(NamedTuple):
    # In nats: of the middle's characters, and of stopping after them.
    middle: float
    end: float
    chars: int


# Takes an arrangement and a hole's number. It is asked for the same one many times.
Measure = Callable[[Arrangement, int], Loss]


class SelfCheckFile(MeasurementFile[SelfCheck]):
    def __init__(self, model: Path) -> None:
        super().__init__(SelfCheck, VERSION, model)

    def read(self) -> SelfCheck | None:
        found = super().read()
        return found if found and found.arrangement in ARRANGEMENTS else None


def judge(measure: Measure, holes: int) -> SelfCheck:
    """Measures no more than it needs: for most models, half of the holes in two arrangements."""
    few, trial = _Trial(measure, holes // 2), _Trial(measure, holes)
    early = few.ratio(PSM, DEFAULT).interval
    if few.fills_in(DEFAULT) and early and early[0] > 1 - GAIN:
        return few.result(DEFAULT)
    if trial.is_sound(DEFAULT):
        return trial.result(DEFAULT)
    sound = [one for one in ARRANGEMENTS if trial.is_sound(one)]
    best = choose({one: trial.ratio(one, DEFAULT) for one in sound})
    return trial.result(best or DEFAULT, fills_in=any(map(trial.fills_in, ARRANGEMENTS)))


@dataclass(frozen=True)
class _Trial:
    """The first so many holes."""

    measure: Measure
    holes: int

    def losses(self, arrangement: Arrangement) -> list[Loss]:
        return [self.measure(arrangement, hole) for hole in range(self.holes)]

    def filled(self, arrangement: Arrangement) -> int:
        return sum(one.middle + one.end <= MAX_LOSS for one in self.losses(arrangement))

    def fills_in(self, arrangement: Arrangement) -> bool:
        return self.filled(arrangement) >= FILLED_SHARE * self.holes

    def is_sound(self, one: Arrangement) -> bool:
        return self.fills_in(one) and not is_clearly_better(self.ratio(PSM, one), GAIN)

    def ratio(self, one: Arrangement, other: Arrangement) -> Estimate:
        """Of their perplexities, paired by hole."""
        difference = Ratio()
        for hole, (a, b) in enumerate(zip(self.losses(one), self.losses(other), strict=True)):
            difference.add(str(hole), a.middle + a.end - b.middle - b.end, a.chars)
        return difference.mean().exp()

    def result(self, chosen: Arrangement, fills_in: bool = True) -> SelfCheck:
        begun = sum(one.middle <= MAX_LOSS for one in self.losses(chosen))
        counts = self.filled(chosen), begun, self.filled(DEFAULT)
        return SelfCheck(chosen, fills_in, self.holes, *counts)

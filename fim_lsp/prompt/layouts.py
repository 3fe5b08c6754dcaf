"""The layouts and anchors that are worth comparing, and the rule that chooses among them."""

from collections.abc import Mapping
from dataclasses import dataclass

from fim_lsp.estimates import Estimate
from fim_lsp.prompt.hole import Layout

# What a key has to read besides its own text: nothing, one sentinel, or the whole suffix.
_KEY_COST: dict[Layout, int] = {"anchored": 0, "spm-2": 0, "spm-1": 1, "psm": 2}


@dataclass(frozen=True)
class Arrangement:
    """The two settings that order a prompt."""

    layout: Layout = "anchored"
    anchor_lines: int = 2

    def __str__(self) -> str:
        """As the config file would have it."""
        anchor = f" and anchor_lines = {self.anchor_lines}" if self.layout == "anchored" else ""
        return f'layout = "{self.layout}"{anchor}'

    @property
    def keeps_cache_warm(self) -> bool:
        return self.layout != "psm"


DEFAULT, PSM = Arrangement(), Arrangement("psm")
# In this order each prompt shares most with the one before.
ARRANGEMENTS = (
    PSM,
    *(Arrangement("anchored", lines) for lines in (0, 1, 2, 4)),
    Arrangement("spm-2"),
    Arrangement("spm-1"),
)


def is_clearly_better(ratio: Estimate, gain: float = 0.0) -> bool:
    """Whether a paired ratio of perplexities is below one by this share, with 95% confidence."""
    return ratio.interval is not None and ratio.interval[1] < 1 - gain


def choose(ratios: Mapping[Arrangement, Estimate]) -> Arrangement | None:
    """Of those that clearly beat the one in use, the best of the cheapest to type in."""
    better = (one for one, ratio in ratios.items() if is_clearly_better(ratio))
    return min(better, key=lambda one: (_KEY_COST[one.layout], ratios[one].value), default=None)

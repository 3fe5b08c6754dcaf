"""Orders the alternatives of a request made by hand: EOT-aware best-of-n."""

import re
from collections.abc import Iterable

from fim_lsp.engine.interface import Candidate
from fim_lsp.suggest.fit import Fit, fit
from fim_lsp.suggest.reasons import Dropped
from fim_lsp.suggest.site import Site
from fim_lsp.syntax.reach import depth

# Likelihood is divided by the length to this power; at 0 the shortest answer always wins.
LENGTH_POWER = 0.25
# After one of these, the next line of the same block could never run.
_LEAVES = re.compile(r"\s*(return|raise|throw|break|continue)\b")


def score(candidate: Candidate) -> float:
    return float(candidate.log_probability / max(candidate.tokens, 1) ** LENGTH_POWER)


def rank(candidates: Iterable[Candidate], site: Site) -> list[tuple[Fit, Candidate]]:
    """First those that the model ended and that parse, then by likelihood. Raises if none fits."""
    fits, reasons = [], []
    for candidate in sorted(candidates, key=score, reverse=True):
        try:
            fits.append((fit(candidate, site), candidate))
        except Dropped as dropped:
            reasons.append(dropped.reason)
    if not fits:
        raise Dropped(reasons[0])
    return sorted(fits, key=lambda pair: _faults(pair[0], site))


def _faults(found: Fit, site: Site) -> tuple[bool, ...]:
    """The gravest first."""
    last_line = (site.before + found.text).rpartition("\n")[2] + site.rest
    leaves = bool(_LEAVES.match(last_line)) and depth(site.next_line) == depth(last_line)
    return not (found.whole and found.sound), not found.whole, leaves and bool(site.next_line)

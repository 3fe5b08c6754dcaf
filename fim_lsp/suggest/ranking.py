"""Orders the alternatives of a request made by hand: EOT-aware best-of-n."""

from collections.abc import Iterable

from fim_lsp.engine.interface import Candidate
from fim_lsp.suggest.fit import Fit, fit
from fim_lsp.suggest.reasons import Dropped
from fim_lsp.suggest.site import Site

# Likelihood is divided by the length to this power; at 0 the shortest answer always wins.
LENGTH_POWER = 0.25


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
    return sorted(fits, key=lambda pair: (not (pair[0].whole and pair[0].sound), not pair[0].whole))

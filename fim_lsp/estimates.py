"""Estimates with 95% intervals, in memory that does not grow with the rows."""

import hashlib
import math
from collections import defaultdict
from dataclasses import dataclass
from statistics import NormalDist

Z = NormalDist().inv_cdf(0.975)
# Groups are merged at random into this many, which leaves them independent.
BUCKETS = 1024
MIN_GROUPS = 5


@dataclass(frozen=True)
class Estimate:
    value: float
    # There is no interval with fewer than MIN_GROUPS groups.
    interval: tuple[float, float] | None
    rows: int

    def exp(self) -> "Estimate":
        # A few wild rows can widen an interval beyond what a float holds.
        low, high = (math.exp(min(end, 700)) for end in self.interval or (0, 0))
        return Estimate(math.exp(self.value), self.interval and (low, high), self.rows)


def pass_at_k(samples: int, passed: int, k: int) -> float:
    """The unbiased estimator of Chen et al. 2021: the chance that k of the samples hold a pass."""
    return 1 - math.comb(samples - passed, k) / math.comb(samples, k)


class Ratio:
    """A ratio of two sums. Its standard error is clustered, since a group's rows are alike."""

    def __init__(self) -> None:
        self._sums: defaultdict[int, list[float]] = defaultdict(lambda: [0.0, 0.0])
        self.rows = 0

    def add(self, group: str, top: float, bottom: float = 1.0) -> None:
        digest = hashlib.blake2s(group.encode(), digest_size=4).digest()
        sums = self._sums[int.from_bytes(digest) % BUCKETS]
        sums[0] += top
        sums[1] += bottom
        self.rows += 1

    def mean(self) -> Estimate:
        value, variance = self._moments()
        if len(self._sums) < MIN_GROUPS:
            return Estimate(value, None, self.rows)
        # This series is within 1% of Student's quantile from four degrees of freedom on.
        free = len(self._sums) - 1
        t = Z + (Z**3 + Z) / (4 * free) + (5 * Z**5 + 16 * Z**3 + 3 * Z) / (96 * free**2)
        margin = t * math.sqrt(variance)
        return Estimate(value, (value - margin, value + margin), self.rows)

    def share(self) -> Estimate:
        """Wilson's interval, for as many independent rows as would give the same variance."""
        p, variance = self._moments()
        n = min(p * (1 - p) / variance, self.rows) if variance > 1e-12 else len(self._sums)
        centre, scale = p + Z**2 / (2 * n), 1 + Z**2 / n
        margin = Z * math.sqrt(p * (1 - p) / n + Z**2 / (4 * n**2))
        low, high = (centre - margin) / scale, (centre + margin) / scale
        return Estimate(p, (min(max(low, 0), p), max(min(high, 1), p)), self.rows)

    def _moments(self) -> tuple[float, float]:
        groups = self._sums.values()
        total = math.fsum(bottom for _, bottom in groups)
        value = math.fsum(top for top, _ in groups) / total
        squares = math.fsum((top - value * bottom) ** 2 for top, bottom in groups)
        return value, squares / total**2 * len(groups) / max(len(groups) - 1, 1)

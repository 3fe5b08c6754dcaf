"""Tells a stalled engine from a slow one.

Time is counted in the watcher's own ticks and never read from a clock, so a machine that slept
does not look like a stall.
"""

from typing import NamedTuple

import psutil

TICK_SECONDS = 1.0
# Less processor time than this in a tick is an error of measurement.
MIN_CPU_SECONDS = 0.0002
# A busy tick counts for at least this much, so that an endless wait for a disk is a stall too.
MIN_BUSY_SHARE = 0.1
# Only Linux tells a process that waits for a core or a disk from one that is blocked. macOS and
# Windows call both "running", so there a tick without processor time counts for less.
SHOWS_WAITS = psutil.LINUX
UNSURE_BLOCKED_SHARE = 0.25


class StallLimits(NamedTuple):
    """How many ticks may pass without progress."""

    # While nothing is computed at all.
    blocked: float
    # While it computes. A tick counts for the share of a core that was used in it.
    busy: float


def is_known_to_be(process: psutil.Process, *states: str) -> bool:
    return SHOWS_WAITS and process.status() in states


class StallTimer:
    def __init__(self) -> None:
        self._progress: object = None
        self._cpu_seconds = self._blocked = self._busy = 0.0

    def tick(self, progress: object, cpu_seconds: float, active: bool, limits: StallLimits) -> bool:
        """Whether it has stalled. `active` means that it waits for a core or a disk."""
        used, self._cpu_seconds = cpu_seconds - self._cpu_seconds, cpu_seconds
        if progress != self._progress:
            self._progress, self._blocked, self._busy = progress, 0, 0
        elif active or used > MIN_CPU_SECONDS:
            self._blocked = 0
            self._busy += min(1, max(used / TICK_SECONDS, MIN_BUSY_SHARE))
        else:
            self._blocked += 1 if SHOWS_WAITS else UNSURE_BLOCKED_SHARE
        return self._blocked >= limits.blocked or self._busy >= limits.busy

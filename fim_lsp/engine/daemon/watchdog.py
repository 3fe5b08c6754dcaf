"""Watches the model's thread from inside the engine, since heartbeats go on if it is stuck."""

import time

import psutil

from fim_lsp.engine.daemon.crash import die
from fim_lsp.engine.interface import ModelInfo
from fim_lsp.engine.ipc.stall import TICK_SECONDS, StallLimits, StallTimer, is_known_to_be

# An endpoint may take two minutes to load its model, and building the starter reports no progress.
LOADING = StallLimits(blocked=180, busy=1800)
WORKING = StallLimits(blocked=5, busy=30)
# The model's thread reports between batches, and may be silent for the time of this many tokens.
STALL_TOKENS = 5000


class Watchdog:
    def __init__(self) -> None:
        self._timer, self._progress = StallTimer(), 0
        self._process = psutil.Process()

    def note_progress(self) -> None:
        self._progress += 1

    def tick(self, info: ModelInfo | None, has_work: bool) -> None:
        """Call it on the socket's thread. It ends the process if the model's thread is stuck."""
        if info and not has_work:
            self.note_progress()
        others = time.process_time() - time.thread_time()
        reading = is_known_to_be(self._process, psutil.STATUS_DISK_SLEEP)
        if self._timer.tick(self._progress, others, reading, stall_limits(info)):
            die(f"got stuck {'in a request' if info else 'while loading'}")


def stall_limits(info: ModelInfo | None) -> StallLimits:
    if not info:
        return LOADING
    busy = max(WORKING.busy, STALL_TOKENS * info.prompt_token_ms / 1000 / TICK_SECONDS)
    # A thread that waits for a GPU may use no processor time.
    return StallLimits(busy if info.gpu else WORKING.blocked, busy)

"""Watches the model's thread from inside the engine, whose socket would answer without it."""

import time

import psutil

from fim_lsp.engine.daemon.crash import die
from fim_lsp.engine.interface import ModelInfo
from fim_lsp.engine.ipc.stall import TICK_SECONDS, Patience, StallTimer

# An endpoint may take two minutes to load its model, and building one reports no progress.
LOADING = Patience(blocked=180, busy=1800)
WORKING = Patience(blocked=5, busy=30)
# The model's thread reports between batches, and may take as long as for this many tokens.
PATIENCE_TOKENS = 5000


class Watchdog:
    def __init__(self) -> None:
        self._timer, self._progress = StallTimer(), 0
        self._process = psutil.Process()

    def note_progress(self) -> None:
        self._progress += 1

    def tick(self, info: ModelInfo | None, has_work: bool) -> None:
        """Call it on the socket's thread. It ends the process if the model's thread is stuck."""
        if info and not has_work:
            return self.note_progress()
        others = time.process_time() - time.thread_time()
        reading = self._process.status() == psutil.STATUS_DISK_SLEEP
        if self._timer.tick(self._progress, others, reading, patience(info)):
            die(f"got stuck {'in a request' if info else 'while loading'}")
        return None


def patience(info: ModelInfo | None) -> Patience:
    if not info:
        return LOADING
    busy = max(WORKING.busy, PATIENCE_TOKENS * info.prompt_token_ms / 1000 / TICK_SECONDS)
    # A thread that waits for a GPU may use no processor time.
    return Patience(busy if info.gpu else WORKING.blocked, busy)

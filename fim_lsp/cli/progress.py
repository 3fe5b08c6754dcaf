"""A progress bar on standard error, which vanishes when done."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from fim_lsp.engine.interface import ModelInfo

LOG_SECONDS = 30


class Bar:
    """Also serves as an engine's Watcher. It shows no failure, since the command raises those."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._task = progress.add_task("", total=1, visible=False)
        self._logged_at = time.monotonic()

    def loading(self, step: str, done: float) -> None:
        self._progress.update(self._task, description=step, completed=done, visible=True)

    def downloading(self, step: str, done: float, cancel: Callable[[], None]) -> None:
        self.logging(step, done)  # Ctrl-C is the way to cancel here.

    def logging(self, step: str, done: float) -> None:
        """Also prints a line now and then without a terminal, so that a log shows long work."""
        self.loading(step, done)
        if self._progress.disable and time.monotonic() > self._logged_at + LOG_SECONDS:
            self._logged_at = time.monotonic()
            print(f"{step} ({done:.0%})", file=sys.stderr)

    def loaded(self, info: ModelInfo) -> None:
        self._progress.update(self._task, visible=False)

    def failed(self, message: str, final: bool, code: str | None = None) -> None:
        self._progress.update(self._task, visible=False)


@contextmanager
def progress_bar() -> Iterator[Bar]:
    console = Console(stderr=True)
    text = TextColumn("{task.description}", markup=False)
    columns = (text, BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    with Progress(
        *columns,
        console=console,
        transient=True,
        refresh_per_second=2,
        disable=not console.is_terminal,
    ) as progress:
        yield Bar(progress)

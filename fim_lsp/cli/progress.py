"""A progress bar on standard error, which vanishes when done."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from fim_lsp.engine.interface import ModelInfo


class Bar:
    """Also watches an engine; its failures reach the command as errors."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._task = progress.add_task("", total=1, visible=False)

    def loading(self, step: str, done: float) -> None:
        self._progress.update(self._task, description=step, completed=done, visible=True)

    def loaded(self, info: ModelInfo) -> None:
        self._progress.update(self._task, visible=False)

    def failed(self, message: str, final: bool) -> None:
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

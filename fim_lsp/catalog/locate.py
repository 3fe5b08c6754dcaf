"""From the `model` setting to a file."""

from collections.abc import Callable
from pathlib import Path

from fim_lsp.catalog.entries import DEFAULT, entries
from fim_lsp.errors import UserError

# What is being done, and the finished share of it.
Progress = Callable[[str, float], None]


def locate(model: str | None, progress: Progress) -> Path:
    """A model that was asked for by name is fetched if need be; the default never is."""
    entry = entries().get(model or DEFAULT)
    if entry is None:
        path = Path(model or "").expanduser()
        if not path.is_file():
            raise UserError(
                f"There is no model file {path}. "
                f"Give the path of a GGUF file, or one of: {', '.join(entries())}."
            )
        return path
    if not entry.path.exists():
        if not model:
            raise UserError(
                f"The default model, {DEFAULT}, is not installed. Run `fim-lsp models pull` "
                f"({entry.gigabytes} GB), then restart fim-lsp."
            )
        from fim_lsp.catalog.fetch import fetch  # Heavy, and needed once.

        fetch(entry, progress)
    return entry.path

"""From the `model` setting to a file."""

from collections.abc import Callable
from pathlib import Path

from fim_lsp.catalog.entries import CATALOG, DEFAULT, expected_path

# What is being done, and the finished share of it.
Progress = Callable[[str, float], None]


def locate(model: str | None, progress: Progress) -> Path:
    """A catalogue model that was asked for by name is fetched if need be."""
    if not (path := expected_path(model)).exists():
        from fim_lsp.catalog.fetch import fetch  # Heavy, and needed once.

        fetch(CATALOG[model or DEFAULT], progress)
    return path

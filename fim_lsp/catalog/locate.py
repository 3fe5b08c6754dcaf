"""From the `model` setting to a file."""

import logging
from collections.abc import Callable
from pathlib import Path

from fim_lsp.catalog.entries import CATALOG, DEFAULT, expected_path
from fim_lsp.errors import UserError

log = logging.getLogger("fim_lsp")

# What is being done, and the finished share of it.
Progress = Callable[[str, float], None]


def locate(model: str | None, progress: Progress, latest: bool = False) -> Path:
    """A catalogue model that was asked for by name is fetched if need be."""
    if not (path := expected_path(model)).exists():
        from fim_lsp.catalog.fetch import fetch  # Heavy, and needed once.

        entry = CATALOG[model or DEFAULT]
        try:
            fetch(entry, progress)
        except UserError as error:
            # An upgrade must not stop a model that worked offline, or on a full disk.
            kept = [file for name in entry.earlier if (file := path.with_name(name)).exists()]
            if latest or not kept:
                raise
            log.warning("%s Until then, %s is used.", error, kept[0].stem)
            return kept[0]
    return path

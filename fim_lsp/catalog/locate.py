"""Finds the file for the `model` setting, and downloads or builds it if it is missing."""

import logging
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from fim_lsp.catalog.entries import CATALOG, DEFAULT, SHIPPED, Entry, expected_path
from fim_lsp.catalog.hub import download_model
from fim_lsp.errors import UserError

log = logging.getLogger("fim_lsp")

# Is called with the name of the current step, and the share of it that is done.
Progress = Callable[[str, float], None]


def locate(model: str | None, progress: Progress, latest: bool = False) -> Path:
    """If fetching fails, an earlier build of the model is used, unless `latest` is set."""
    if not (path := expected_path(model)).exists():
        entry = CATALOG[model or DEFAULT]
        try:
            _fetch(entry, progress)
        except UserError as error:
            # An upgrade must not stop a model that worked offline, or on a full disk.
            kept = [file for name in entry.earlier if (file := path.with_name(name)).exists()]
            if latest or not kept:
                raise
            log.warning("%s Until then, %s is used.", error, kept[0].stem)
            return kept[0]
    return path


def _fetch(entry: Entry, progress: Progress) -> None:
    """Creates `entry.path` atomically, so that no half-written model is ever loaded."""
    try:
        entry.path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(entry.path.with_suffix(".lock")):  # Two editors may start at once.
            if entry.path.exists():
                return
            if entry.adapters:
                _build(entry, progress)
            else:
                download_model(entry.repository, entry.file, progress, entry.path.parent)
    except OSError as error:
        raise UserError(
            f"Cannot store {entry.name} in {entry.path.parent}: {error.strerror}. "
            "Make room there, or set FIM_LSP_MODELS to another folder."
        ) from error


def _build(entry: Entry, progress: Progress) -> None:
    # These import numpy and gguf, which are slow to load and needed only once.
    from fim_lsp.catalog.checkpoint import Checkpoint
    from fim_lsp.catalog.starter import build_starter

    base = Checkpoint(lambda file: download_model(entry.repository, file, progress))
    progress(f"Building {entry.name}", 0.0)
    partial = entry.path.with_suffix(".partial")
    build_starter(base, [SHIPPED.joinpath(name).read_bytes() for name in entry.adapters], partial)
    partial.replace(entry.path)
    progress(f"Building {entry.name}", 1.0)

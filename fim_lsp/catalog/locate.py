"""Finds the file for the `model` setting, and downloads or builds it if it is missing."""

import logging
from pathlib import Path

from fim_lsp.catalog.entries import CATALOG, DEFAULT, SHIPPED, Entry, expected_path
from fim_lsp.catalog.hub import download_model, download_to
from fim_lsp.catalog.leftovers import clear_leftovers
from fim_lsp.catalog.storage import locked, require_room, storing
from fim_lsp.catalog.transfer import Progress as Progress
from fim_lsp.errors import UserError

log = logging.getLogger("fim_lsp")


def locate(model: str | None, progress: Progress, latest: bool = False) -> Path:
    """If fetching fails, an earlier build of the model is used, unless `latest` is set."""
    clear_leftovers()
    if not (path := expected_path(model)).exists():
        entry = CATALOG[model or DEFAULT]
        try:
            if entry.adapters:
                _build(entry, progress)
            else:
                download_to(entry.path, entry.repository, progress)
        except UserError as error:
            # An upgrade must not stop a model that worked offline, or on a full disk.
            kept = [file for name in entry.earlier if (file := path.with_name(name)).exists()]
            if latest or not kept:
                raise
            log.warning("%s Until then, %s is used.", error, kept[0].stem)
            return kept[0]
    return path


def _build(entry: Entry, progress: Progress) -> None:
    """Creates `entry.path` atomically, so that no half-written model is ever loaded."""
    # These import numpy and gguf, which are slow to load and needed only once.
    from fim_lsp.catalog.checkpoint import FILES, WEIGHTS, Checkpoint
    from fim_lsp.catalog.starter import build_starter

    def download(file: str) -> Path:
        """The small files come first and count for nothing, so that the share never falls."""
        return download_model(
            entry.repository, file, lambda step, done: progress(step, done * (file == WEIGHTS))
        )

    folder, size, step = entry.path.parent, int(entry.gigabytes * 1e9), f"Building {entry.name}"
    with storing(entry.name, folder, "FIM_LSP_MODELS", lambda: size):
        # A full or read-only folder is found out before the download.
        with locked(entry.lock, waiting=lambda: progress(step, 0.0)):
            if entry.path.exists():
                return
            require_room(folder, size)
        base = {file: download(file) for file in FILES}
        with locked(entry.lock, waiting=lambda: progress(step, 1.0)):
            if entry.path.exists():
                return
            progress(step, 1.0)
            require_room(folder, size)
            adapters = [SHIPPED.joinpath(name).read_bytes() for name in entry.adapters]
            try:
                build_starter(Checkpoint(base.__getitem__), adapters, entry.half_built)
                entry.half_built.replace(entry.path)
            finally:
                entry.half_built.unlink(missing_ok=True)

"""Removes models, and what their downloads and builds left when they were killed."""

import shutil
import time
from contextlib import suppress
from pathlib import Path

from filelock import Timeout

from fim_lsp.catalog.entries import CATALOG, Entry, models_folder
from fim_lsp.catalog.hub import cache_folder, cache_root, clear_incomplete
from fim_lsp.catalog.storage import locked
from fim_lsp.catalog.transfer import PARTIAL, lock_for
from fim_lsp.errors import UserError

# A download that has not grown for this long is given up.
ABANDONED_SECONDS = 14 * 24 * 3600


def clear_leftovers() -> None:
    """Leaves what another process is writing, and what cannot be deleted."""
    for root in (models_folder(), cache_root()):
        with suppress(OSError):
            for partial in root.glob(f"*/*{PARTIAL}"):
                with suppress(OSError):
                    if time.time() - partial.stat().st_mtime > ABANDONED_SECONDS:
                        _remove_partial(partial)
    for entry in CATALOG.values():
        with suppress(OSError):  # This includes filelock's Timeout.
            _clear_unusable(entry)


def remove_model(entry: Entry) -> None:
    if not (folder := entry.path.parent).exists():
        raise UserError(f"{entry.name} is not installed. See `fim-lsp models list`.")
    try:
        if entry.adapters:
            clear_incomplete(base := cache_folder(entry.repository))
            for partial in base.glob(f"*{PARTIAL}"):
                _remove_partial(partial)
        with locked(entry.lock):
            pass  # Windows cannot delete a folder with an open file in it.
        shutil.rmtree(folder)
    except Timeout as error:
        raise UserError(f"{entry.name} is being downloaded. Cancel that first.") from error
    except OSError as error:
        raise UserError(
            f"Cannot remove {error.filename or folder}: {error.strerror}. "
            "If an editor is using the model, close it first."
        ) from error


def _remove_partial(partial: Path) -> None:
    with locked(lock_for(partial)):
        partial.unlink(missing_ok=True)


def _clear_unusable(entry: Entry) -> None:
    """Earlier releases let the hub's client download, which left a file each time it was killed."""
    folder = entry.path.parent
    unusable = [
        *folder.glob(".cache/huggingface/download/*.incomplete"),
        *folder.glob(entry.half_built.name),
        *(folder.glob(f"*{PARTIAL}") if entry.path.exists() else ()),
    ]
    if unusable:
        with locked(entry.lock):
            for file in unusable:
                file.unlink(missing_ok=True)
    if entry.adapters and folder.exists():  # The folder shows that fim-lsp asked for the base.
        clear_incomplete(cache_folder(entry.repository))

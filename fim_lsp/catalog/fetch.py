"""Downloads a model from the Hugging Face hub."""

import io
from pathlib import Path
from typing import Any

from filelock import FileLock
from huggingface_hub import hf_hub_download
from huggingface_hub.utils import tqdm  # type: ignore[attr-defined]

from fim_lsp.catalog.checkpoint import Checkpoint
from fim_lsp.catalog.entries import SHIPPED, Entry
from fim_lsp.catalog.locate import Progress
from fim_lsp.catalog.starter import build_starter
from fim_lsp.errors import UserError


def fetch(entry: Entry, progress: Progress) -> None:
    """`entry.path` appears whole or not at all."""
    try:
        entry.path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(entry.path.with_suffix(".lock")):  # Two editors may start at once.
            if entry.path.exists():
                return
            if entry.adapters:
                _build(entry, progress)
            else:
                download(entry.repository, entry.file, progress, entry.path.parent)
    except OSError as error:
        raise UserError(
            f"Cannot store {entry.name} in {entry.path.parent}: {error.strerror}. "
            "Make room there, or set FIM_LSP_MODELS to another folder."
        ) from error


def _build(entry: Entry, progress: Progress) -> None:
    checkpoint = Checkpoint(lambda file: download(entry.repository, file, progress))
    progress(f"Building {entry.name}", 0.0)
    partial = entry.path.with_suffix(".partial")
    adapters = [SHIPPED.joinpath(name).read_bytes() for name in entry.adapters]
    build_starter(checkpoint, adapters, partial)
    partial.replace(entry.path)
    progress(f"Building {entry.name}", 1.0)


def download(repository: str, file: str, progress: Progress, folder: Path | None = None) -> Path:
    class Reporter(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            options |= {"file": io.StringIO(), "disable": False}
            super().__init__(*args, **options)  # type: ignore[no-untyped-call]

        def display(self, *_: Any, **__: Any) -> None:
            progress(f"Downloading {file}", self.n / self.total if self.total else 0.0)

    try:
        return Path(hf_hub_download(repository, file, local_dir=folder, tqdm_class=Reporter))
    except Exception as error:  # The hub's client raises its own, httpx's and the system's.
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise UserError(
            f"Cannot download {file} from {repository}: {cause.rstrip('.')}. "
            "Check the connection and try again, or give the path of a GGUF file as the model."
        ) from error

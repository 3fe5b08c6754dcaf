"""Downloads from the Hugging Face hub. Its client is slow to import, so that waits until needed."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

from fim_lsp.errors import UserError


def download_model(
    repository: str, file: str, progress: Callable[[str, float], None], folder: Path | None = None
) -> Path:
    from huggingface_hub.utils import tqdm  # type: ignore[attr-defined]

    class Reporter(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            options |= {"file": io.StringIO(), "disable": False}
            super().__init__(*args, **options)  # type: ignore[no-untyped-call]

        def display(self, *_: Any, **__: Any) -> None:
            progress(f"Downloading {file}", self.n / self.total if self.total else 0.0)

    cure = "Check the connection and try again, or give the path of a GGUF file as the model."
    return _download(repository, file, cure, local_dir=folder, tqdm_class=Reporter)


def download_dataset(repository: str, file: str) -> Path:
    cure = "Check the connection, or give a copy with --data."
    return _download(repository, file, cure, repo_type="dataset")


def _download(repository: str, file: str, cure: str, **options: Any) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(repository, file, **options))
    except Exception as error:  # The client raises its own errors, httpx's and the system's.
        cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
        source = f"the data set {repository}" if "repo_type" in options else repository
        raise UserError(f"Cannot download {file} from {source}: {cause}. {cure}") from error

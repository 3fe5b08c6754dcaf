"""Downloads from the Hugging Face hub, into a model's folder or into the hub's own cache."""

from contextlib import suppress
from pathlib import Path

from filelock import Timeout

from fim_lsp.catalog.remote import Source
from fim_lsp.catalog.storage import locked, storing
from fim_lsp.catalog.transfer import Progress, Transfer
from fim_lsp.errors import UserError


def download_to(path: Path, repository: str, progress: Progress) -> None:
    """Fetches the file of that name. A copy in the hub's cache saves the download."""
    remote = Source(repository, path.name).look_up()
    copy = _cached(remote.source, remote.commit)
    Transfer(remote, path.parent, path.stem, progress).run(path, "FIM_LSP_MODELS", copy)


def download_model(repository: str, file: str, progress: Progress) -> Path:
    return _download_to_cache(Source(repository, file), progress)


def download_dataset(repository: str, file: str) -> Path:
    return _download_to_cache(Source(repository, file, "dataset"), lambda *_: None)


def cache_root() -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE)


def cache_folder(repository: str, kind: str = "model") -> Path:
    """The client has a function for this name, but its module is too slow to load at each start."""
    return cache_root() / f"{kind}s--{repository.replace('/', '--')}"


def clear_incomplete(folder: Path, etag: str = "*") -> None:
    """Removes what the hub's client was writing in this cache folder when it was killed.

    It never reads a file with such a random name again, and holds a lock while it writes one.
    """
    for file in folder.glob(f"blobs/{etag}.{'[0-9a-f]' * 8}.incomplete"):
        lock = cache_root() / ".locks" / folder.name / f"{file.name.partition('.')[0]}.lock"
        with suppress(OSError, Timeout), locked(lock):
            file.unlink()


def _cached(source: Source, commit: str | None = None) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(source.repository, source.file, None, commit, source.kind)
    return Path(found) if isinstance(found, str) else None


def _download_to_cache(source: Source, progress: Progress) -> Path:
    """Puts the checked bytes where the hub's client looks for them, and lets it file them."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.file_download import are_symlinks_supported

    earlier = _cached(source)
    try:
        remote = source.look_up(retry=not earlier)
    except UserError:
        if not earlier:
            raise
        return earlier
    folder = cache_folder(source.repository, source.kind)
    blob, path = folder / "blobs" / remote.etag, folder / "snapshots" / remote.commit / source.file
    clear_incomplete(folder, remote.etag)
    with storing(source.file, folder, "HF_HOME", lambda: remote.size or 0):
        if (stored := path if path.exists() else blob).exists() and not remote.matches(stored):
            for bad in (stored.resolve(), stored, blob):
                bad.unlink(missing_ok=True)
        if not path.exists():
            # Where links cannot be made, as on Windows, the cache has no blobs.
            to = blob if are_symlinks_supported(cache_root()) else path
            Transfer(remote, folder, source.file.replace("/", "--"), progress).run(to, "HF_HOME")
            with source.explaining(writes=True):
                hf_hub_download(
                    source.repository, source.file, repo_type=source.kind, revision=remote.commit
                )
    if path != earlier:  # Offline use needs this, which the client notes only for a branch.
        with suppress(OSError):
            (folder / "refs").mkdir(exist_ok=True)
            (folder / "refs" / "main").write_text(remote.commit, encoding="ascii")
    return path

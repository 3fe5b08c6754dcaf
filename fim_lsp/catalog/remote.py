"""One file on the Hugging Face hub. Its client is slow to import, so that waits until needed.

`hf_hub_download` neither resumes in a new process nor checks a hash, so this uses the calls below
it. They still see to the endpoint, token, proxies, offline mode and retries. Xet cannot resume, so
every file comes over HTTP.
"""

import hashlib
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from fim_lsp.errors import UserError

# The client keeps this much in memory before it writes, and loses it when the connection drops.
# Its own choice is 10 MB.
CHUNK_BYTES = 1 << 16


@dataclass(frozen=True)
class Source:
    repository: str
    file: str
    kind: str = "model"

    def look_up(self, retry: bool = True) -> "RemoteFile":
        from huggingface_hub import get_hf_file_metadata

        with self.explaining():
            found = get_hf_file_metadata(self.url(), retry_on_errors=retry)
        commit, etag = found.commit_hash or "", found.etag or ""
        # Both become parts of paths.
        if not all(re.fullmatch(r"\w[\w.-]*", part) for part in (commit, etag)):
            raise self.error("the answer is not a hub's", "Check HF_ENDPOINT and any proxy")
        return RemoteFile(self, commit, etag, found.size)

    def url(self, commit: str | None = None) -> str:
        from huggingface_hub import hf_hub_url

        return hf_hub_url(self.repository, self.file, repo_type=self.kind, revision=commit)

    def error(self, cause: str, cure: str) -> UserError:
        source, instead = self.repository, "the path of a GGUF file as the model"
        if self.kind == "dataset":
            source, instead = f"the data set {source}", "a copy with --data"
        return UserError(
            f"Cannot download {self.file} from {source}: {cause}. {cure}, or give {instead}."
        )

    @contextmanager
    def explaining(self, writes: bool = False) -> Iterator[None]:
        """If the block `writes`, the system's errors are the disk's, and are let through."""
        from huggingface_hub.errors import HfHubHTTPError, OfflineModeIsEnabled

        try:
            yield
        except OfflineModeIsEnabled as error:
            raise self.error("offline mode is on", "Unset HF_HUB_OFFLINE") from error
        except HfHubHTTPError as error:
            status = error.response.status_code
            cause, cure = "failed", "Try again later"
            if status in (401, 403):
                # The hub also answers so for a repository that does not exist.
                cause, cure = "refused access", "Check the name, and HF_TOKEN or `hf auth login`"
            elif status == 404:
                cause, cure = "has no such file", "Check the name and HF_ENDPOINT"
            raise self.error(f"the hub {cause} (HTTP {status})", cure) from error
        except Exception as error:  # The client raises httpx's errors, and plain ones of its own.
            if writes and isinstance(error, OSError) and error.errno:
                raise
            cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
            raise self.error(cause, "Check the connection and try again") from error


@dataclass(frozen=True)
class RemoteFile:
    source: Source
    commit: str
    etag: str
    size: int | None

    def append_to(self, file: BinaryIO) -> None:
        """Fetches what the file lacks. If the server ignores the range, the client empties it."""
        from huggingface_hub import constants
        from huggingface_hub.file_download import http_get
        from huggingface_hub.utils import build_hf_headers, tqdm  # type: ignore[attr-defined]

        class Silent(tqdm):
            def __init__(self, **_: object) -> None:
                super().__init__(file=io.StringIO(), disable=True)  # type: ignore[no-untyped-call]

        constants.DOWNLOAD_CHUNK_SIZE = CHUNK_BYTES
        with self.source.explaining(writes=True):
            # Asking the hub, not the storage that it names, gets each retry a fresh signed address.
            # httpx leaves the token out when a redirect leads to another host.
            http_get(
                self.source.url(self.commit),
                file,
                resume_size=file.tell(),
                headers=build_hf_headers() | {"Accept-Encoding": "identity"},
                expected_size=self.size,
                displayed_filename=self.source.file,
                tqdm_class=Silent,
            )

    def matches(self, path: Path) -> bool:
        """The hub's ETag is the SHA-256 of a file in LFS, and git's hash of any other."""
        size = path.stat().st_size
        if re.fullmatch(r"[0-9a-f]{64}", self.etag):
            digest = hashlib.sha256()
        elif re.fullmatch(r"[0-9a-f]{40}", self.etag):
            digest = hashlib.sha1(b"blob %d\0" % size, usedforsecurity=False)
        else:  # A mirror may give no hash.
            return self.size in (None, size)
        with path.open("rb") as file:
            return hashlib.file_digest(file, lambda: digest).hexdigest() == self.etag

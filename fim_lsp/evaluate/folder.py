"""Reads the code in a folder, with LF line ends and no BOM."""

import os
import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fim_lsp.errors import UserError
from fim_lsp.evaluate.datasets.sources import (
    LANGUAGES,
    MAX_FILE_BYTES,
    LeftOut,
    Sources,
    source_text,
)
from fim_lsp.workspace.listing import list_files


class Source(NamedTuple):
    path: str
    language: str
    text: str


def normalize(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))


class Folder:
    def __init__(self, root: Path, languages: Container[str] = LANGUAGES) -> None:
        if not root.is_dir():
            raise UserError(f"{root} is not a folder. Give one that holds source files.")
        self.root, attributes = root.resolve(), ""
        with suppress(OSError):
            attributes = (root / ".gitattributes").read_text("utf-8-sig", "replace")
        self._sources = Sources(self.root, attributes, languages)
        # Counts the files that were left out, by reason.
        self.left_out: Counter[str] = Counter()

    def is_own_code(self, relative: Path) -> bool:
        """Judges by the path alone, and does not ask the privacy gate."""
        with suppress(LeftOut):
            return bool(self._sources.language(relative.as_posix()))
        return False

    def read(self, file: Path) -> Source | None:
        """Returns None for a file that is not hand-written code, or that may not be used."""
        path = os.fsencode(file.relative_to(self.root).as_posix()).decode(errors="replace")
        try:
            language = self._sources.admit(path)
            with file.open("rb") as opened:
                data = opened.read(MAX_FILE_BYTES + 1)
            return Source(path, language, normalize(source_text(data, path)))
        except LeftOut as reason:
            self.left_out[str(reason)] += 1
            return None
        except OSError as error:
            raise UserError(
                f"Cannot read {file}: {error.strerror}. List it in a .fimignore."
            ) from error

    def read_all(self, files: Iterable[Path] | None = None) -> Iterator[Source]:
        """Reads every file by default. Skips those that were deleted after being listed."""
        files = list_files(self.root) if files is None else filter(Path.is_file, files)
        return filter(None, map(self.read, files))

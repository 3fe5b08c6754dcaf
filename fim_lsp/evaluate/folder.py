"""The code in a folder, as plain LF text."""

import os
import re
from collections import Counter
from collections.abc import Container, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fim_lsp.errors import UserError
from fim_lsp.evaluate.datasets.sources import (
    LANGUAGES,
    MAX_FILE_BYTES,
    VENDORED,
    LeftOut,
    Sources,
    source_text,
)
from fim_lsp.syntax.languages import find_language


class Source(NamedTuple):
    path: str
    language: str
    text: str


def plain(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))


class Folder:
    def __init__(self, root: Path, languages: Container[str] = LANGUAGES) -> None:
        attributes = ""
        with suppress(OSError):
            attributes = (root / ".gitattributes").read_text("utf-8-sig", "replace")
        self._root = root
        self._sources = Sources(root, attributes, languages)
        # Files, by reason.
        self.left_out: Counter[str] = Counter()

    def files(self) -> Iterator[Path]:
        for parent, folders, names in os.walk(self._root):
            folders[:] = sorted(name for name in folders if not VENDORED.match_file(f"x/{name}/"))
            yield from filter(Path.is_file, (Path(parent, name) for name in sorted(names)))

    def is_own_code(self, file: Path) -> bool:
        """By its path alone."""
        with suppress(LeftOut):
            return bool(self._sources.language(self._name(file)))
        return False

    def read(self, file: Path) -> Source | None:
        """None if it is no code that somebody wrote, or may not be used."""
        path = self._name(file)
        try:
            language = self._sources.language(path)
            with file.open("rb") as opened:
                data = opened.read(MAX_FILE_BYTES + 1)
            return Source(path, language, plain(source_text(data, find_language(language, path))))
        except LeftOut as reason:
            self.left_out[str(reason)] += 1
            return None
        except OSError as error:
            raise UserError(
                f"Cannot read {file}: {error.strerror}. List it in a .fimignore."
            ) from error

    def read_all(self) -> Iterator[Source]:
        return filter(None, map(self.read, self.files()))

    def _name(self, file: Path) -> str:
        return os.fsencode(file.relative_to(self._root).as_posix()).decode(errors="replace")

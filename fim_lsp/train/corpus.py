"""The documents to learn from: a folder's code, each text once."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from fim_lsp.errors import UserError
from fim_lsp.evaluate.datasets.sources import explain_left_out
from fim_lsp.evaluate.folder import Folder, Source
from fim_lsp.syntax.languages import SOURCE_LANGUAGES


class Corpus:
    def __init__(self, root: Path) -> None:
        if not root.is_dir():
            raise UserError(f"{root} is not a folder. Give one that holds source files.")
        self.root = root.resolve()
        self._folder = Folder(self.root, SOURCE_LANGUAGES)
        self.left_out = self._folder.left_out

    def scan(self) -> Iterator[tuple[Path, Source]]:
        """Keeps a short hash of each file, and no text. Layout does not make a copy differ."""
        seen: set[bytes] = set()
        for file in self._folder.files():
            if source := self._folder.read(file):
                words = "".join(source.text.split()).encode()
                digest = hashlib.blake2b(words, digest_size=12).digest()
                if not words or digest in seen:
                    self.left_out["duplicate" if words else "empty"] += 1
                else:
                    seen.add(digest)
                    yield file, source
        if not seen:
            why = explain_left_out(self.left_out)
            raise UserError(f"{self.root} has no code to learn from{why}. Choose another folder.")

    def read(self, files: Iterable[Path]) -> Iterator[Source]:
        """Passes over those that have gone since the scan."""
        return filter(None, map(self._folder.read, filter(Path.is_file, files)))

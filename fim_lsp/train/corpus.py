"""The documents to learn from: a folder's code, each text once."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from fim_lsp.errors import UserError
from fim_lsp.evaluate.datasets.sources import explain_left_out
from fim_lsp.evaluate.folder import Folder, Source, resolve_folder
from fim_lsp.syntax.languages import SOURCE_LANGUAGES
from fim_lsp.workspace.listing import list_files


class Corpus(Folder):
    def __init__(self, root: Path) -> None:
        super().__init__(resolve_folder(root), SOURCE_LANGUAGES)

    def scan(self) -> Iterator[tuple[Path, Source]]:
        """Skips files that repeat an earlier one except for whitespace. Only hashes are kept."""
        seen: set[bytes] = set()
        for file in list_files(self.root):
            if source := self.read(file):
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

"""The documents to learn from: a folder's code, each text once."""

import hashlib
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from random import Random

from fim_lsp.errors import UserError
from fim_lsp.evaluate.datasets.sources import explain_left_out
from fim_lsp.evaluate.folder import Folder, Source
from fim_lsp.syntax.languages import SOURCE_LANGUAGES
from fim_lsp.train.forks import Forker
from fim_lsp.train.transform import Row, Transform
from fim_lsp.workspace.listing import list_files

# Rows are shuffled in a buffer of this many tokens.
SHUFFLE_TOKENS = 1 << 19


class Corpus(Folder):
    def __init__(self, root: Path) -> None:
        super().__init__(root, SOURCE_LANGUAGES)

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

    def rows(self, transform: Transform | Forker, files: list[Path], seed: int) -> Iterator[Row]:
        """Never ends. Each epoch has new holes, and a seed repeats them, so a run can resume."""
        random = Random(seed)
        for epoch in count():
            pool: list[Row] = []
            documents = self.read_all(random.sample(files, len(files)))
            for row in transform.rows(documents, f"{seed} {epoch}"):
                pool.insert(random.randint(0, len(pool)), row)
                if len(pool) > SHUFFLE_TOKENS // len(row.tokens):
                    yield pool.pop(random.randrange(len(pool)))
            if not pool:
                gone = f"The code in {self.root} is gone."
                raise UserError(f"{gone} Put it back, and run this again.")
            yield from pool

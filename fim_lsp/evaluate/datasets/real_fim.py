"""Reads the examples of Real-FIM-Eval, whether published or built from a repository."""

import random
import re
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from fim_lsp.catalog.hub import download_dataset
from fim_lsp.errors import UserError
from fim_lsp.evaluate.datasets.rows import Data, read_rows

HUB = "gonglinyuan/real_fim_eval"
FILES = {"add": "add/test.jsonl.gz", "edit": "edit/test.jsonl.gz"}
ORIGINAL, DIVIDER, UPDATED = "<<<<<<< ORIGINAL\n", "=======\n", ">>>>>>> UPDATED\n"


class Example(BaseModel):
    """`prompt + canonical_solution + suffix` is the file as it was committed."""

    repo: str | None = None
    ref: str | None = None
    path: str | None = None
    prompt: str
    suffix: str
    canonical_solution: str
    lang: str | None = None
    to_remove: str | None = None

    @property
    def split(self) -> str:
        return "edit" if self.to_remove else "add"

    def parts(self) -> tuple[str, str, str]:
        """Returns prefix, middle and suffix. The paper shows an edit as a merge conflict."""
        if not self.to_remove:
            return self.prompt, self.canonical_solution, self.suffix
        conflict = ORIGINAL + self.to_remove.removesuffix("\n") + "\n" + DIVIDER
        return self.prompt + conflict, self.canonical_solution, UPDATED + self.suffix

    def while_typing(self, seed: int) -> tuple[str, str, str]:
        """Puts the cursor at random in the first line, and makes that line's rest the middle.

        Line ends are LF, the last one belongs to the suffix, and an edit's old lines are gone.
        """
        prefix, middle, suffix = (
            part.replace("\r\n", "\n").removeprefix("\ufeff")
            for part in (self.prompt, self.canonical_solution, self.suffix)
        )
        line = re.search(r"\S.*", middle)
        if not line:
            return prefix, "", suffix
        cursor = random.Random(f"{seed} {middle}").randrange(*line.span())
        return prefix + middle[:cursor], middle[cursor : line.end()], "\n" + suffix


def load(sources: Sequence[Path], split: str | None, name: str | None = None) -> Data[Example]:
    """Reads files, or folders laid out like the published set. The default is the hub's set."""
    files = [file for key, file in FILES.items() if split in (None, key)]
    paths = [] if sources else [download_dataset(HUB, file) for file in files]
    for source in sources:
        inside = [source / file for file in files if (source / file).exists()]
        if source.is_dir() and not inside:
            raise UserError(
                f"{source} holds no {' or '.join(files)}. Make them with `fim-lsp eval build`."
            )
        paths += inside or [source]
    name = name or " + ".join(source.resolve().name for source in sources) or HUB
    return Data(
        f"{name} ({split})" if split else name,
        lambda: (row for row in read_rows(paths, Example) if split in (None, row.split)),
    )

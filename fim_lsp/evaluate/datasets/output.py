"""Creates a folder of results atomically, and never replaces existing files."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fim_lsp.errors import UserError


@contextmanager
def new_folder(out: Path) -> Iterator[Path]:
    """Yields an empty folder, which becomes `out` if all goes well."""
    try:
        if out.exists() and (not out.is_dir() or any(out.iterdir())):
            raise UserError(f"{out} exists already. Choose another --out, or remove it.")
        out.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=out.parent, prefix=".partial-") as scratch:
            (folder := Path(scratch) / "new").mkdir()
            yield folder
            if out.exists():
                out.rmdir()  # Windows does not replace even an empty folder.
            folder.replace(out)
    except OSError as error:
        raise UserError(f"Cannot write {out}: {error.strerror}. Choose another --out.") from error

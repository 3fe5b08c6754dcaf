"""An open document. pygls's own splits lines at form feeds, and misplaces the end of a file."""

import re
from pathlib import Path
from urllib.parse import urlsplit

from lsprotocol import types
from pygls.uris import to_fs_path

from fim_lsp.suggest.snapshot import Document
from fim_lsp.syntax.languages import find_language

BOM = "\ufeff"
# Each position encoding's codec, and the bytes in one of its units.
CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
CELL_SCHEME = "vscode-notebook-cell"
_LINE_END = re.compile(r"\r\n|\r|\n")


def path_of(uri: str) -> Path | None:
    parts = urlsplit(uri)
    if parts.scheme not in ("file", CELL_SCHEME) or not parts.path.strip("/"):
        return None
    path = to_fs_path(parts._replace(scheme="file", fragment="").geturl())
    return Path(path) if path and "\0" not in path else None


class Buffer:
    """Holds the text with LF line ends and without its BOM; positions are the same."""

    def __init__(self, item: types.TextDocumentItem, encoding: str) -> None:
        self._uri, self._language_id = item.uri, str(item.language_id)
        self._path = path_of(item.uri)
        self._language = find_language(self._language_id, item.uri.partition("#")[0])
        self._codec, self._unit = CODECS[encoding]
        self.notebook = item.uri.partition("#")[0] if item.uri.startswith(CELL_SCHEME) else None
        self.line_end = "\n"
        self.edited_at: int | None = None
        # Where the last change only removed text.
        self.deleted_at: int | None = None
        self.text, self._bom = "", 0
        self._replace_all(item.text)

    @property
    def document(self) -> Document:
        return Document(
            self._uri,
            self._language,
            self.text,
            self._language_id,
            self._path,
            self.notebook,
            self.edited_at,
        )

    def change(self, change: types.TextDocumentContentChangeEvent) -> None:
        if not isinstance(change, types.TextDocumentContentChangePartial):
            self.deleted_at = None
            self._replace_all(change.text)
            return
        end, start = self.offset(change.range.end), self.offset(change.range.start)
        if end < start:
            start, end = self.offset(change.range.end), start
        new = self._unify(change.text)
        origin = types.Position(0, 0)
        if change.range.start == origin and (change.range.end != origin or not self._bom):
            self._bom = self._units(BOM) * new.startswith(BOM)
            new = new.removeprefix(BOM)
        self.text = "".join((self.text[:start], new, self.text[end:]))
        self.edited_at = start + len(new)
        self.deleted_at = start if end > start and not new else None

    def offset(self, position: types.Position) -> int:
        """A position past the end of its line, or of the text, means that end."""
        start = self._line_start(position.line)
        if start is None:
            return len(self.text)
        units = max(0, position.character - (0 if position.line else self._bom))
        line = self.text[start : start + units].partition("\n")[0]
        if line.isascii():
            return start + len(line)
        low, high = 0, len(line)
        while low < high:
            middle = (low + high + 1) // 2
            low, high = (middle, high) if self._units(line[:middle]) <= units else (low, middle - 1)
        return start + low

    def position(self, offset: int) -> types.Position:
        row, at = self._known
        row += self.text.count("\n", at, offset) - self.text.count("\n", offset, at)
        line = self.text[self.text.rfind("\n", 0, offset) + 1 : offset]
        return types.Position(row, self._units(line) + (0 if row else self._bom))

    def _replace_all(self, text: str) -> None:
        self._bom = self._units(BOM) * text.startswith(BOM)
        self.text = ""
        self.text = self._unify(text.removeprefix(BOM))
        # A row and where it starts. Edits stay near one place, so looking from there is quick.
        self._known = (0, 0)

    def _unify(self, text: str) -> str:
        """The document's first line end tells what the editor uses."""
        if "\n" not in self.text and (found := _LINE_END.search(text)):
            self.line_end = found[0]
        return text.replace("\r\n", "\n").replace("\r", "\n")

    def _units(self, text: str) -> int:
        return len(text.encode(self._codec, "surrogatepass")) // self._unit

    def _line_start(self, wanted: int) -> int | None:
        row, at = self._known
        while row > wanted:
            row, at = row - 1, self.text.rfind("\n", 0, at - 1) + 1
        while row < wanted and (following := self.text.find("\n", at) + 1):
            row, at = row + 1, following
        self._known = (row, at)
        return at if row == wanted else None

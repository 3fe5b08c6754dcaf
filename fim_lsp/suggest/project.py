"""Gathers context from beyond the file: imported definitions, edits, like passages, cells."""

import asyncio
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path

from fim_lsp.prompt.hole import Passage
from fim_lsp.suggest import imported
from fim_lsp.suggest.files import CONTEXT_CHARS, read_start
from fim_lsp.suggest.secrets import holds_secret, is_excluded, is_secret, may_be_context
from fim_lsp.suggest.similar import lines_around, most_alike, query_at, words
from fim_lsp.suggest.site import Site
from fim_lsp.suggest.snapshot import Document
from fim_lsp.syntax.languages import find_language
from fim_lsp.syntax.outline import definitions, imports
from fim_lsp.syntax.trees import parse, to_bytes

MAX_OPEN_FILES = 8
MAX_IMPORTED_FILES = 12
DRAFT_MATCH_CHARS = 10
# What was alike for one place is no longer so this far from it.
STALE_CHARS = 1000


@dataclass(frozen=True)
class Surroundings:
    repository: str
    path: str
    passages: tuple[Passage, ...]
    # What they were gathered from.
    basis: int
    cursor: int


class Project:
    def __init__(
        self, roots: Sequence[Path] = (), documents: Callable[[], Sequence[Document]] = tuple
    ) -> None:
        """`documents` gives the open ones: cells in their order, files by their last change."""
        self.roots = list(roots)
        self._documents = documents

    def excludes(self, document: Document) -> bool:
        if document.path is None:
            return False
        return is_excluded(document.path) if self._root(document) else is_secret(document.path)

    def is_current(self, surroundings: Surroundings | None, site: Site) -> bool:
        if surroundings is None or abs(surroundings.cursor - site.snapshot.cursor) > STALE_CHARS:
            return False
        return surroundings.basis == self._basis(site)

    async def surroundings(self, site: Site, room: int) -> Surroundings:
        """`room` counts characters. The disk is read off the event loop."""
        document, basis = site.snapshot.document, self._basis(site)
        root, documents = self._root(document), list(self._documents())
        statements = imports(site.parsed) if site.parsed else []
        found = list(_earlier_cells(document, documents, room))
        path = document.path.name if document.path else ""
        if root and document.path:
            path = document.path.relative_to(root).as_posix()
            if room:
                gatherer = _Gatherer(site, root, documents, room // 2)
                found += await asyncio.to_thread(gatherer.gather, statements)
        passages = []
        for passage in found:
            if (
                passage.text.strip()
                and len(passage.text) <= room
                and not holds_secret(passage.text)
            ):
                passages.append(passage)
                room -= len(passage.text)
        return Surroundings(
            root.name if root else "", path, tuple(passages), basis, site.snapshot.cursor
        )

    def continuations(self, site: Site) -> str:
        """Lines that hold what was just typed, as drafts. They never enter a prompt."""
        own, typed = site.snapshot.document, site.before.lstrip()[-DRAFT_MATCH_CHARS:]
        if len(typed) < DRAFT_MATCH_CHARS:
            return ""
        others = (
            d.text for d in self._documents() if d.language is own.language and d.uri != own.uri
        )
        before = own.text.rfind(typed, 0, site.snapshot.cursor - 1)
        places = [(own.text, before), (own.text, own.text.find(typed, site.snapshot.cursor))]
        places += [
            (text, text.find(typed, 0, CONTEXT_CHARS)) for text in islice(others, MAX_OPEN_FILES)
        ]
        return "".join(text[max(0, at - 40) : at + 100] + "\n" for text, at in places if at >= 0)

    def _root(self, document: Document) -> Path | None:
        holders = (r for r in self.roots if document.path and document.path.is_relative_to(r))
        return max(holders, key=lambda root: len(root.parts), default=None)

    def _basis(self, site: Site) -> int:
        # Those of the lines being typed do not count, or every key in an import would be a change.
        statements = imports(site.parsed) if site.parsed else []
        line = (site.before + site.closers + site.rest).strip()
        settled = tuple(statement for statement in statements if not line or line not in statement)
        others = (d for d in self._documents() if d.uri != site.snapshot.document.uri)
        return hash((settled, frozenset((other.uri, other.text) for other in others)))


def _earlier_cells(cell: Document, documents: Sequence[Document], room: int) -> Iterator[Passage]:
    cells = [other for other in documents if cell.notebook and other.notebook == cell.notebook]
    place = next((i for i, other in enumerate(cells) if other.uri == cell.uri), 0)
    for number, other in reversed(list(enumerate(cells[:place], 1))):
        if other.language is cell.language:
            yield Passage(f"cell {number}", other.text[-(room // 2) :])


@dataclass(frozen=True)
class _Gatherer:
    site: Site
    root: Path
    documents: Sequence[Document]
    # The most that one passage may take.
    room: int

    def gather(self, statements: list[str]) -> list[Passage]:
        """The best of each kind, then the second best, and so on."""
        own = self.site.snapshot.document
        query = query_at(own.text, self.site.snapshot.cursor)
        files = list(islice(self._open_files(), MAX_OPEN_FILES))
        edits = [
            self._passage(path, lines_around(file.text, file.edited_at, 3))
            for path, file in files
            if file.edited_at is not None
        ]
        scored = [
            (match, path)
            for path, file in files
            for match in most_alike([file.text], query, self.room)[:1]
        ]
        alike = [self._passage(path, text) for (_, text), path in sorted(scored, reverse=True)]
        kinds = zip_longest(self._definitions(statements, set(query)), edits, alike)
        return list(dict.fromkeys(passage for rank in kinds for passage in rank if passage))

    def _open_files(self) -> Iterator[tuple[Path, Document]]:
        """Source in the same language only: data and configuration are where secrets live."""
        own = self.site.snapshot.document
        for other in reversed(self.documents):
            related = other.language.is_source and other.language.comments == own.language.comments
            if related and other.path and other.path != own.path and self._allowed(other.path):
                yield other.path, other

    def _definitions(self, statements: list[str], near: set[str]) -> list[Passage]:
        own = self.site.snapshot.document
        assert own.path
        named: dict[Path, set[str]] = {}
        for statement in statements:
            for path in imported.candidates(own.language.name, statement, own.path, self.root):
                room = path in named or len(named) < MAX_IMPORTED_FILES
                if room and path != own.path and os.path.isfile(path) and self._allowed(path):
                    named[path] = named.get(path, set()) | words(statement)
        scored = []
        for path, names in named.items():
            parsed = parse(find_language("", path.name), to_bytes(self._read(path)))
            found = definitions(parsed) if parsed else []
            chosen = [one for one in found if one.name in names | near] or found
            chosen.sort(key=lambda one: one.name not in near)
            text = "\n".join(one.signature for one in chosen)
            scored.append((len((names | {one.name for one in chosen}) & near), path, text))
        scored.sort(key=lambda entry: -entry[0])
        return [self._passage(path, text) for _, path, text in scored]

    def _read(self, path: Path) -> str:
        for document in self.documents:
            if document.path == path and not document.notebook:
                return document.text[:CONTEXT_CHARS]
        return read_start(path)

    def _allowed(self, path: Path) -> bool:
        return path.is_relative_to(self.root) and may_be_context(path, self.root)

    def _passage(self, path: Path, text: str) -> Passage:
        if len(text) > self.room:
            text = text[: self.room].rpartition("\n")[0]
        return Passage(path.relative_to(self.root).as_posix(), text)

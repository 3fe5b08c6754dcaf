"""Gathers context from beyond the file: imported definitions, edits, like passages, cells."""

import asyncio
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, zip_longest
from pathlib import Path
from typing import NewType

from fim_lsp.context import imported
from fim_lsp.context.cursor import CursorContext
from fim_lsp.context.similar import lines_around, most_alike, query_at, words
from fim_lsp.prompt.hole import Passage
from fim_lsp.syntax.outline import definitions, imports
from fim_lsp.syntax.trees import parse, to_bytes
from fim_lsp.text.masks import HIDDEN
from fim_lsp.workspace.documents import Document
from fim_lsp.workspace.files import CONTEXT_CHARS, read_start
from fim_lsp.workspace.gate import Gate, Origin, holds_secret
from fim_lsp.workspace.rules import Rules

MAX_OPEN_FILES = 8
MAX_IMPORTED_FILES = 12
DRAFT_MATCH_CHARS = 10
# What was alike for one place is no longer so this far from it.
STALE_CHARS = 1000

# A context whose text may go into a prompt. Only `Project.gated` makes one.
GatedContext = NewType("GatedContext", CursorContext)
# A passage, and where it comes from.
_Found = tuple[Passage, Origin]


@dataclass(frozen=True)
class Surroundings:
    repository: str
    path: str
    passages: tuple[Passage, ...]
    # What they were gathered from.
    basis: int
    cursor: int
    sources: frozenset[Origin]
    # Files that the gate kept out.
    refused: frozenset[Origin]


class Project:
    def __init__(
        self, roots: Sequence[Path] = (), documents: Callable[[], Sequence[Document]] = tuple
    ) -> None:
        """`documents` gives the open ones: cells in their order, files by their last change."""
        self.roots = list(roots)
        self.gate = Gate()
        self._documents = documents

    def refusal(self, document: Document) -> str | None:
        return self.gate.refusal(document.origin, Rules())

    def gated(self, context: CursorContext) -> GatedContext:
        """For an endpoint, the same place with its secrets hidden."""
        shot, document = context.snapshot, context.snapshot.document
        if self.gate.settings.endpoint:
            text = self.gate.hide_secrets(document.origin, document.text, shot.cursor)
            if text != document.text:
                context = CursorContext(
                    replace(shot, document=replace(document, text=text)), context.excerpt
                )
        return GatedContext(context)

    def allows(self, document: Document, surroundings: Surroundings | None) -> bool:
        """Whether a prompt that was made from these may be used now."""
        check = self._check(document)
        sources = surroundings.sources if surroundings else ()
        return not self.gate.refusal(document.origin, check.rules) and all(map(check, sources))

    def is_current(self, surroundings: Surroundings | None, context: CursorContext) -> bool:
        if surroundings is None or abs(surroundings.cursor - context.snapshot.cursor) > STALE_CHARS:
            return False
        let_in = map(self._check(context.snapshot.document), surroundings.refused)
        return surroundings.basis == self._basis(context) and not any(let_in)

    async def surroundings(self, context: CursorContext, room: int) -> Surroundings:
        """`room` counts characters. The disk is read off the event loop."""
        document, basis = context.snapshot.document, self._basis(context)
        root, check = self._root(document), self._check(document)
        statements = imports(context.parsed) if context.parsed else []
        found = list(_earlier_cells(document, check, room))
        path = document.path.name if document.path else ""
        if root and document.path:
            path = document.path.relative_to(root).as_posix()
            if room:
                gatherer = _Gatherer(context, root, check, room // 2)
                found += await asyncio.to_thread(gatherer.gather, statements)
        passages, sources = [], set()
        for passage, source in found:
            text = passage.text
            fits = text.strip() and len(text) <= room
            if fits and HIDDEN not in text and not holds_secret(text, source.language):
                passages.append(passage)
                sources.add(source)
                room -= len(text)
        return Surroundings(
            root.name if root else "",
            path,
            tuple(passages),
            basis,
            context.snapshot.cursor,
            frozenset(sources),
            frozenset(check.refused),
        )

    def continuations(self, context: CursorContext) -> str:
        """Lines that hold what was just typed, as drafts. They never enter a prompt."""
        own, typed = context.snapshot.document, context.before.lstrip()[-DRAFT_MATCH_CHARS:]
        if len(typed) < DRAFT_MATCH_CHARS:
            return ""
        check = self._check(own)
        others = (d for d in check.documents if d.language is own.language and d.uri != own.uri)
        before = own.text.rfind(typed, 0, context.snapshot.cursor - 1)
        places = [(own.text, before), (own.text, own.text.find(typed, context.snapshot.cursor))]
        for other in islice(others, MAX_OPEN_FILES):
            if (at := other.text.find(typed, 0, CONTEXT_CHARS)) >= 0 and check(other.origin):
                places.append((other.text, at))
        return "".join(text[max(0, at - 40) : at + 100] + "\n" for text, at in places if at >= 0)

    def _check(self, document: Document) -> "_Check":
        return _Check(self.gate, document, self._root(document), self._documents())

    def _root(self, document: Document) -> Path | None:
        holders = (r for r in self.roots if document.path and document.path.is_relative_to(r))
        return max(holders, key=lambda root: len(root.parts), default=None)

    def _basis(self, context: CursorContext) -> int:
        # Those of the lines being typed do not count, or every key in an import would be a change.
        statements = imports(context.parsed) if context.parsed else []
        line = (context.before + context.closers + context.rest).strip()
        settled = tuple(statement for statement in statements if not line or line not in statement)
        others = (d for d in self._documents() if d.uri != context.snapshot.document.uri)
        return hash((settled, frozenset((other.uri, other.text) for other in others)))


class _Check:
    """Asks the gate, at one moment, what may be context for one document."""

    def __init__(
        self, gate: Gate, own: Document, root: Path | None, documents: Sequence[Document]
    ) -> None:
        self.gate, self.rules, self.documents = gate, Rules(), list(documents)
        self.refused: set[Origin] = set()
        self._own, self._root = own, root

    def __call__(self, source: Origin) -> bool:
        if not source.is_open:
            allowed = self._allows(self.origin_of(source.path) if source.path else source)
        else:  # Closing a buffer is one way in which editors switch it off.
            still = (one.origin == source for one in self.documents if one.uri == source.uri)
            allowed = any(still) and self._allows(source)
        if not allowed:
            self.refused.add(source)
        return allowed

    def opened(self, path: Path) -> Document | None:
        return next((d for d in self.documents if d.path == path and not d.notebook), None)

    def origin_of(self, path: Path) -> Origin:
        return document.origin if (document := self.opened(path)) else Origin.on_disk(path)

    def text_of(self, document: Document) -> str:
        """A passage that touches a secret can then be told, though it lacks the secret's name."""
        return self.gate.hide_secrets(document.origin, document.text)

    def _allows(self, source: Origin) -> bool:
        if source.notebook and source.notebook == self._own.notebook:
            return self.gate.settings.project_context and not self.gate.refusal(source, self.rules)
        return self.gate.may_be_context(source, self._root, self.rules)


def _earlier_cells(cell: Document, check: _Check, room: int) -> Iterator[_Found]:
    cells = [one for one in check.documents if cell.notebook and one.notebook == cell.notebook]
    place = next((i for i, other in enumerate(cells) if other.uri == cell.uri), 0)
    for number, other in reversed(list(enumerate(cells[:place], 1))):
        if other.language is cell.language and check(other.origin):
            yield Passage(f"cell {number}", check.text_of(other)[-(room // 2) :]), other.origin


@dataclass(frozen=True)
class _Gatherer:
    context: CursorContext
    root: Path
    check: _Check
    # The most that one passage may take.
    room: int

    def gather(self, statements: list[str]) -> list[_Found]:
        """The best of each kind, then the second best, and so on."""
        own = self.context.snapshot.document
        query = query_at(own.text, self.context.snapshot.cursor)
        files = [(f, self.check.text_of(f)) for f in islice(self._open_files(), MAX_OPEN_FILES)]
        edits = [
            self._passage(file.origin, lines_around(text, file.edited_at, 3))
            for file, text in files
            if file.edited_at is not None
        ]
        scored = [
            (match, file)
            for file, text in files
            for match in most_alike([text], query, self.room)[:1]
        ]
        scored.sort(key=lambda entry: (entry[0], entry[1].path), reverse=True)
        alike = [self._passage(file.origin, match.text) for match, file in scored]
        kinds = zip_longest(self._definitions(statements, set(query)), edits, alike)
        return list(dict.fromkeys(found for rank in kinds for found in rank if found))

    def _open_files(self) -> Iterator[Document]:
        own = self.context.snapshot.document
        for other in reversed(self.check.documents):
            related = other.language.comments == own.language.comments
            if related and other.path and other.path != own.path and self.check(other.origin):
                yield other

    def _definitions(self, statements: list[str], near: set[str]) -> list[_Found]:
        own, check = self.context.snapshot.document, self.check
        assert own.path
        named: dict[Path, set[str]] = {}
        for statement in statements:
            for path in imported.candidates(own.language.name, statement, own.path, self.root):
                wanted = path != own.path and (path in named or len(named) < MAX_IMPORTED_FILES)
                if wanted and os.path.isfile(path) and check(check.origin_of(path)):
                    named[path] = named.get(path, set()) | words(statement)
        scored = []
        for path, names in named.items():
            origin = check.origin_of(path)
            parsed = parse(origin.language, to_bytes(self._read(path)))
            found = definitions(parsed) if parsed else []
            chosen = [one for one in found if one.name in names | near] or found
            chosen.sort(key=lambda one: one.name not in near)
            text = "\n".join(one.signature for one in chosen)
            scored.append((len((names | {one.name for one in chosen}) & near), origin, text))
        scored.sort(key=lambda entry: -entry[0])
        return [self._passage(origin, text) for _, origin, text in scored]

    def _read(self, path: Path) -> str:
        document = self.check.opened(path)
        return document.text[:CONTEXT_CHARS] if document else read_start(path)

    def _passage(self, origin: Origin, text: str) -> _Found:
        assert origin.path
        if len(text) > self.room:
            text = text[: self.room].rpartition("\n")[0]
        return Passage(origin.path.relative_to(self.root).as_posix(), text), origin

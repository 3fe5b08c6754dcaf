"""Asks the privacy gate, at one moment, which other texts may be context for one document."""

import os
from collections.abc import Sequence
from pathlib import Path

from fim_lsp.workspace.commit import find_commit
from fim_lsp.workspace.dependencies import Dependency, may_be_dependency, name_in_prompt
from fim_lsp.workspace.documents import Document
from fim_lsp.workspace.files import read_start
from fim_lsp.workspace.gate import Gate, Origin
from fim_lsp.workspace.paths import is_same_file
from fim_lsp.workspace.rules import Rules

# A library's declarations may fill a file of this size.
SOURCE_CHARS = 4_000_000


class Access:
    def __init__(
        self, gate: Gate, own: Document, roots: Sequence[Path], documents: Sequence[Document]
    ) -> None:
        self._gate, self._own, self._rules = gate, own, Rules()
        self.documents = list(documents)
        holders = (root for root in roots if own.path and own.path.is_relative_to(root))
        # The innermost workspace folder that holds the document.
        self.root = max(holders, key=lambda root: len(root.parts), default=None)
        # A commit message may lie outside its work tree, whose files are its context.
        self.commit = find_commit(own)
        self._folder = self.commit.work_tree if self.commit else self.root
        self.refused: set[Origin] = set()

    def allows_own(self) -> bool:
        return not self._gate.refusal(self._own.origin, self._rules)

    def allows_unjudged(self) -> bool:
        """Text whose source is unknown may not leave the machine."""
        return self._gate.settings.project_context and not self._gate.settings.endpoint

    def allows(self, source: Origin) -> bool:
        if source == self._own.origin:
            allowed = self.allows_own()
        elif isinstance(source, Dependency):
            now = self.origin_of(source.path) if source.path else source
            allowed = may_be_dependency(self._gate, now, self.root, self._rules)
        elif source.is_open:  # Closing a buffer is one way in which editors switch it off.
            still_open = (one.origin == source for one in self.documents if one.uri == source.uri)
            allowed = any(still_open) and self._passes(source)
        else:
            allowed = self._passes(self.origin_of(source.path) if source.path else source)
        if not allowed:
            self.refused.add(source)
        return allowed

    def origin_of(self, path: Path) -> Origin:
        return document.origin if (document := self._opened(path)) else Origin.on_disk(path)

    def name_of(self, origin: Origin) -> str:
        return name_in_prompt(origin.path, self._folder) if origin.path else ""

    def opened(self, uri: str) -> Document | None:
        return next((one for one in (self._own, *self.documents) if one.uri == uri), None)

    def source_text(self, origin: Origin) -> str:
        """An open document comes masked. Text from the disk does not, so check what is taken."""
        path = origin.path
        if document := self.opened(origin.uri) or (path and self._opened(path)):
            return self.masked_text(document)
        return read_start(path, SOURCE_CHARS) if path and os.path.isfile(path) else ""

    def masked_text(self, document: Document) -> str:
        """A passage of this shows that it touches a secret, even without the secret's name."""
        return self._gate.hide_secrets(document.origin, document.text)

    def _opened(self, path: Path) -> Document | None:
        files = (one for one in self.documents if not one.notebook)
        return next((one for one in files if one.path and is_same_file(one.path, path)), None)

    def _passes(self, source: Origin) -> bool:
        gate = self._gate
        if source.notebook and source.notebook == self._own.notebook:
            return gate.settings.project_context and not gate.refusal(source, self._rules)
        return gate.may_be_context(source, self._folder, self._rules)

"""Asks the privacy gate, at one moment, which other texts may be context for one document."""

from collections.abc import Sequence
from pathlib import Path

from fim_lsp.workspace.documents import Document
from fim_lsp.workspace.files import CONTEXT_CHARS, read_start
from fim_lsp.workspace.gate import Gate, Origin
from fim_lsp.workspace.rules import Rules


class Access:
    def __init__(
        self, gate: Gate, own: Document, roots: Sequence[Path], documents: Sequence[Document]
    ) -> None:
        self._gate, self._own, self._rules = gate, own, Rules()
        self.documents = list(documents)
        holders = (root for root in roots if own.path and own.path.is_relative_to(root))
        # The innermost workspace folder that holds the document.
        self.root = max(holders, key=lambda root: len(root.parts), default=None)
        self.refused: set[Origin] = set()

    def allows_own(self) -> bool:
        return not self._gate.refusal(self._own.origin, self._rules)

    def allows(self, source: Origin) -> bool:
        if source.is_open:  # Closing a buffer is one way in which editors switch it off.
            still_open = (one.origin == source for one in self.documents if one.uri == source.uri)
            allowed = any(still_open) and self._passes(source)
        else:
            allowed = self._passes(self.origin_of(source.path) if source.path else source)
        if not allowed:
            self.refused.add(source)
        return allowed

    def origin_of(self, path: Path) -> Origin:
        return document.origin if (document := self._opened(path)) else Origin.on_disk(path)

    def read(self, path: Path) -> str:
        document = self._opened(path)
        return document.text[:CONTEXT_CHARS] if document else read_start(path)

    def masked_text(self, document: Document) -> str:
        """A passage of this shows that it touches a secret, even without the secret's name."""
        return self._gate.hide_secrets(document.origin, document.text)

    def _opened(self, path: Path) -> Document | None:
        return next((one for one in self.documents if one.path == path and not one.notebook), None)

    def _passes(self, source: Origin) -> bool:
        gate = self._gate
        if source.notebook and source.notebook == self._own.notebook:
            return gate.settings.project_context and not gate.refusal(source, self._rules)
        return gate.may_be_context(source, self.root, self._rules)

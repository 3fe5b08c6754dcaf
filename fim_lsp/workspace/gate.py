"""The one privacy gate: all text passes it on its way into a prompt, an index or a data set."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from fim_lsp.settings import Settings
from fim_lsp.syntax.languages import Language, find_language
from fim_lsp.text.masks import Hidden, hide_typed
from fim_lsp.text.secrets import find_secrets
from fim_lsp.workspace.paths import folded
from fim_lsp.workspace.rules import Rules
from fim_lsp.workspace.uris import paths_in


@dataclass(frozen=True)
class Origin:
    """Where a text comes from."""

    uri: str
    language: Language
    language_id: str = ""
    # This is set only for a file on this machine.
    path: Path | None = None
    notebook: str | None = None
    is_open: bool = True

    @classmethod
    def on_disk(cls, path: Path) -> "Origin":
        return cls(path.as_uri(), find_language("", path.name), path=path, is_open=False)

    @property
    def paths(self) -> set[str]:
        own = [str(self.path)] if self.path else []
        return {*own, *paths_in(self.uri), *paths_in(self.notebook or "")}


class Gate:
    """Caches no decision, so a change to the rules or the settings holds from the next prompt."""

    def __init__(self) -> None:
        self.settings = Settings()
        self._off_documents: set[str] = set()
        self._off_languages: list[str] = []
        self._asked_in: set[str] = set()
        self._hidden: dict[str, Hidden] = {}

    def switch_off(self, uris: Iterable[str], language_ids: Iterable[str]) -> None:
        """Replaces what the editor has switched off. Languages apply to files that are not open."""
        uris = set(uris)
        files = (path for uri in uris if uri.startswith("file:") for path in paths_in(uri))
        self._off_documents = uris | {folded(os.path.realpath(file)) for file in files}
        self._off_languages = list(language_ids)

    def refusal(self, origin: Origin, rules: Rules) -> Literal["disabled", "excluded"] | None:
        """The reason, if any, why its text may go into no prompt, not even its own."""
        if self.is_off_in_editor(origin, rules) or self.disabled_language(origin):
            return "disabled"
        return "excluded" if self.excluded_by(origin, rules) else None

    def is_off_in_editor(self, origin: Origin, rules: Rules) -> bool:
        if not self._off_documents:
            return False
        real = folded(rules.names(str(origin.path))[-1]) if origin.path else ""
        return not self._off_documents.isdisjoint((origin.uri, real))

    def disabled_language(self, origin: Origin) -> str | None:
        """The id under which its language is switched off, if it is."""
        disabled = self.settings.disabled_languages
        if origin.is_open:
            ids = (one for one in (origin.language_id, origin.language.name) if one in disabled)
        else:  # No editor has named this file's language, so any id of that language counts.
            off = (*disabled, *self._off_languages)
            ids = (one for one in off if find_language(one, "") is origin.language)
        return next(filter(None, ids), None)

    def excluded_by(self, origin: Origin, rules: Rules) -> str | None:
        """A .fimignore's path, or `BUILT_IN`."""
        return next(filter(None, map(rules.excluded_by, origin.paths)), None)

    def may_be_context(self, origin: Origin, root: Path | None, rules: Rules) -> bool:
        """Whether it may go into the prompt of another file in the workspace folder `root`."""
        if not (self.settings.project_context and root and origin.path):
            return False
        # Data and configuration files often hold secrets, so a link's target must be source too.
        target = os.path.basename(rules.names(str(origin.path))[-1])
        same = target == origin.path.name
        return (
            origin.language.is_source
            and (same or find_language("", target).is_source)
            and origin.path.is_relative_to(root)
            and not self.refusal(origin, rules)
            and rules.may_be_context(origin.path, root)
        )

    def asked_in(self, uri: str) -> None:
        self._asked_in.add(uri)

    def may_read_ahead(self, uri: str, edited: bool) -> bool:
        """An endpoint gets no prompt for a document until the user types or asks in it."""
        return not self.settings.endpoint or edited or uri in self._asked_in

    def hide_secrets(self, origin: Origin, text: str, cursor: int | None = None) -> str:
        """Takes the whole text, since an excerpt may separate a secret from its name."""
        last = self._hidden.get(origin.uri, Hidden())
        hidden = self._hidden[origin.uri] = last.updated(text, _has_bare_values(origin.language))
        return hidden.text if cursor is None else hide_typed(hidden, cursor)

    def forget(self, uri: str) -> None:
        self._asked_in.discard(uri)
        self._hidden.pop(uri, None)


def may_be_data(path: Path, root: Path) -> bool:
    """Whether a command may train or evaluate on this file."""
    path, root = Path(os.path.abspath(path)), Path(os.path.abspath(root))
    return Gate().may_be_context(Origin.on_disk(path), root, Rules())


def holds_secret(text: str, language: Language | None = None) -> bool:
    return any(find_secrets(text, bool(language and _has_bare_values(language))))


def _has_bare_values(language: Language) -> bool:
    """Whether `word` in `name = word` is a string, as in configuration, and not a variable."""
    return not language.is_source or language.name == "bash"

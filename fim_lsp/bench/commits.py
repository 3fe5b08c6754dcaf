"""Reads a repository's latest small commits, to be redone edit by edit."""

import posixpath
import random
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fim_lsp.evaluate.datasets.history import Commit, History
from fim_lsp.evaluate.datasets.sources import LeftOut, Sources, source_text
from fim_lsp.evaluate.folder import normalize
from fim_lsp.syntax.languages import SOURCE_LANGUAGES
from fim_lsp.text.hunks import find_hunks, lines_of
from fim_lsp.workspace.documents import Edit
from fim_lsp.workspace.paths import decode_path

# A commit with more than this was hardly made in one sitting, by hand.
MAX_FILES, MAX_EDITS, MAX_EDIT_CHARS = 8, 24, 3000
# Unchanged files are open too, so that an offer has the chance to be in a wrong place.
BYSTANDERS = 6
# Texts by their path in the repository.
Texts = dict[str, str]


class Versions(NamedTuple):
    before: Texts
    after: Texts


def edits_between(old: str, new: str) -> Iterator[Edit]:
    """From top to bottom, with offsets in `old`. Lines that change one for one are an edit each."""
    for hunk in find_hunks(old, new, MAX_EDITS + 1):
        was, now = old[hunk.old_start : hunk.old_end], new[hunk.new_start : hunk.new_end]
        one_for_one, at = was.count("\n") == now.count("\n"), hunk.old_start
        pairs = zip(lines_of(was), lines_of(now), strict=True) if one_for_one else [(was, now)]
        for before, after in pairs:
            if before != after:
                yield Edit(at, at + len(before), after)
            at += len(before)


def recent_commits(folder: Path) -> Iterator[Versions]:
    """The latest comes first. Only files that `eval` may read are in them."""
    history = History(folder)
    sources = Sources(history.root, history.attributes(), SOURCE_LANGUAGES)

    def read(path: str, blob: str | None) -> str | None:
        with suppress(LeftOut):
            if blob and sources.admit(path):
                text = normalize(source_text(history.blob(blob), path))
                return text.removesuffix("\n") + "\n"
        return None

    for commit in reversed(history.commits()):
        changes = list(history.changes(commit)) if len(commit.parents) == 1 else []
        before, after = Texts(), Texts()
        for one in changes:
            if len(before) > MAX_FILES:
                break
            if (old := read(one.path, one.old)) and (new := read(one.path, one.new)):
                before[one.path], after[one.path] = old, new
        if len(before) <= MAX_FILES and _is_small(Versions(before, after)):
            others = Texts()
            for path, blob in _beside(history, commit, before):
                if len(others) < BYSTANDERS and (text := read(path, blob)):
                    others[path] = text
            yield Versions(before | others, after | others)


def _is_small(versions: Versions) -> bool:
    before, after = versions
    edits = [edit for path in before for edit in edits_between(before[path], after[path])]
    sizes = (max(len(edit.text), edit.end - edit.start) for edit in edits)
    return 2 <= len(edits) <= MAX_EDITS and max(sizes) <= MAX_EDIT_CHARS


def _beside(history: History, commit: Commit, changed: Texts) -> list[tuple[str, str]]:
    """The other files in the same folders, each with its blob, in an order that is repeatable."""
    folders = sorted({f"./{posixpath.dirname(path)}/" for path in changed})
    found = []
    for entry in history.git("ls-tree", "-z", commit.parents[0], "--", *folders).split(b"\0")[:-1]:
        mode, _, blob, path = decode_path(entry).split(maxsplit=3)
        if mode.startswith("100") and path not in changed:
            found.append((path, blob))
    return random.Random(commit.id).sample(found, len(found))

"""A commit message that is being written, and the staged change that it describes."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from urllib.parse import parse_qs, unquote

from fim_lsp.workspace.documents import Document
from fim_lsp.workspace.git import FileChange, GitError, file_changes, run_git
from fim_lsp.workspace.paths import decode_path
from fim_lsp.workspace.uris import file_path

TIMEOUT_SECONDS = 5
_MESSAGE_FILE = "COMMIT_EDITMSG"
# The second finds the diff even if the user has deleted the scissors line.
_APPENDED_DIFF = re.compile(r"^(?:\S+ -{24} >8 -{24}$|diff --(?:git|cc) )", re.MULTILINE)
_ALL_LINES = 1_000_000
_DIFF = ("diff-index", "--cached", "-M", "--ignore-submodules")


def is_commit_message(document: Document) -> bool:
    named = document.path is not None and document.path.name == _MESSAGE_FILE
    return named or document.language_id in ("gitcommit", "git-commit", "scminput")


def without_diff(document: Document) -> str:
    """The text that its own prompt may hold. What `git commit -v` appends has passed no gate."""
    found = is_commit_message(document) and _APPENDED_DIFF.search(document.text)
    return document.text[: found.start()] if found else document.text


@dataclass(frozen=True)
class Commit:
    work_tree: Path
    # Where git keeps the message and the index, if git itself started the editor.
    git_folder: Path | None = None

    def staged(self) -> list[FileChange]:
        with suppress(GitError):
            return list(file_changes(self._git(*_DIFF, "-z", self._base(), "--")))
        return []

    def lines(self, change: FileChange) -> list[str]:
        """The whole file, each line after its ` `, `-` or `+`. Empty for a binary or large file."""
        paths = (f":(literal){path}" for path in (change.old_path, change.path))
        options = ("-p", f"-U{_ALL_LINES}", "--no-ext-diff", "--no-textconv")
        with suppress(GitError):
            patch = self._git(*_DIFF, *options, self._base(), "--", *paths).decode(errors="replace")
            body = patch.replace("\r\n", "\n").replace("\ufeff", "").partition("\n@@")[2]
            # Where a folder has taken a file's place, the files in it follow.
            lines = body.partition("\ndiff --git ")[0].split("\n")[1:]
            return [f"{line}\n" for line in lines if line.startswith((" ", "-", "+"))]
        return []

    def _base(self) -> str:
        try:
            return self._git("rev-parse", "--verify", "HEAD").decode().strip()
        except GitError:  # The first commit is compared with an empty tree.
            return self._git("hash-object", "-t", "tree", "--stdin").decode().strip()

    def _git(self, *words: str) -> bytes:
        options = ("-c", "core.bigFileThreshold=500k", "-c", "diff.suppressBlankEmpty=false")
        return run_git(
            self.work_tree, *options, *words, timeout=TIMEOUT_SECONDS, index=self._index()
        )

    def _index(self) -> Path | None:
        """`git commit FILE` and `git commit -a` stage into a file of their own."""
        if not (folder := self.git_folder):
            return None
        pending = (*folder.glob("next-index-*.lock"), *folder.glob("index.lock"))
        return next(iter(pending), None)


def find_commit(document: Document) -> Commit | None:
    if document.path and document.path.name == _MESSAGE_FILE:
        work_tree = _work_tree(document.path.parent)
        return Commit(work_tree, document.path.parent) if work_tree else None
    if document.language_id == "scminput":  # VS Code names the repository in the box's URI.
        for root in parse_qs(unquote(document.uri.partition("?")[2])).get("rootUri", ()):
            return Commit(Path(file_path(root)))
    return None


@lru_cache(maxsize=16)
def _work_tree(git_folder: Path) -> Path | None:
    if git_folder.name == ".git":
        return git_folder.parent
    with suppress(OSError):  # A linked worktree's folder names the `.git` file in it.
        named = decode_path((git_folder / "gitdir").read_bytes().strip())
        return Path(os.path.normpath(git_folder / named)).parent
    with suppress(GitError):  # A submodule's config names its work tree.
        top = run_git(
            git_folder, "config", "--file", "config", "core.worktree", timeout=TIMEOUT_SECONDS
        )
        return Path(os.path.normpath(git_folder / decode_path(top.strip())))
    return None

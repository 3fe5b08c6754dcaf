"""Reads a git history with plumbing commands, which ignore the user's diff settings."""

import os
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from fim_lsp.errors import UserError
from fim_lsp.workspace.git import FileChange, GitError, GitMissing, file_changes, run_git
from fim_lsp.workspace.paths import decode_path


class Commit(NamedTuple):
    id: str
    time: datetime
    # The oldest commits of a shallow clone have no parents, like a root commit.
    parents: list[str]


class History:
    def __init__(self, folder: Path) -> None:
        """For a folder inside a repository, only the changes under it are reported."""
        self.root = folder.resolve()
        shallow, self._part, *_ = decode_path(
            self.git("rev-parse", "--is-shallow-repository", "--show-prefix")
        ).split("\n")
        self.shallow = shallow == "true"
        for _ in Path(self._part).parts:
            self.root = self.root.parent

    def commits(self) -> list[Commit]:
        """Returns the commits of HEAD, oldest first, with the committer's time."""
        listing = self.git("rev-list", "--timestamp", "--parents", "--reverse", "HEAD", "--")
        lines = (line.split() for line in listing.decode().splitlines())
        return [Commit(id, datetime.fromtimestamp(int(at), UTC), rest) for at, id, *rest in lines]

    def changes(self, commit: Commit) -> Iterator[FileChange]:
        """A renamed file is compared with what it was before."""
        listing = self.git("diff-tree", "-r", "-z", "-M", commit.parents[0], commit.id)
        for change in file_changes(listing):
            if change.path.startswith(self._part):
                yield change._replace(path=os.fsencode(change.path).decode(errors="replace"))

    def blob(self, name: str) -> bytes:
        return self.git("cat-file", "blob", name)

    def attributes(self) -> str:
        if not self.git("ls-tree", "HEAD", ".gitattributes"):
            return ""
        return self.blob("HEAD:.gitattributes").decode("utf-8-sig", "replace")

    def git(self, *words: str) -> bytes:
        try:
            return run_git(self.root, *words, may_fetch=True)
        except GitMissing as error:
            raise UserError(f"Cannot run git: {error}. Install it.") from error
        except GitError as error:
            raise UserError(
                f"Cannot read the history of {self.root}: {error}. "
                "Give a git repository that has commits."
            ) from error

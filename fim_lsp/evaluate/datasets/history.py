"""Reads a git history with plumbing commands, which ignore the user's diff settings."""

import os
import subprocess
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from fim_lsp.errors import UserError

_FILE_MODES = (b"100644", b"100755")


class Commit(NamedTuple):
    id: str
    time: datetime
    # The oldest commits of a shallow clone have no parents, like a root commit.
    parents: list[str]


class Change(NamedTuple):
    path: str
    # These are blob ids, or None if the file is missing, a link or a submodule.
    old: str | None
    new: str | None


class History:
    def __init__(self, folder: Path) -> None:
        """For a folder inside a repository, only the changes under it are reported."""
        self.root = folder.resolve()
        shallow, self._part, *_ = os.fsdecode(
            self._git("rev-parse", "--is-shallow-repository", "--show-prefix")
        ).split("\n")
        self.shallow = shallow == "true"
        for _ in Path(self._part).parts:
            self.root = self.root.parent

    def commits(self) -> list[Commit]:
        """Returns the commits of HEAD, oldest first, with the committer's time."""
        listing = self._git("rev-list", "--timestamp", "--parents", "--reverse", "HEAD", "--")
        lines = (line.split() for line in listing.decode().splitlines())
        return [Commit(id, datetime.fromtimestamp(int(at), UTC), rest) for at, id, *rest in lines]

    def changes(self, commit: Commit) -> Iterator[Change]:
        """A renamed file is compared with what it was before."""
        listing = self._git("diff-tree", "-r", "-z", "-M", commit.parents[0], commit.id)
        fields = iter(listing.split(b"\0")[:-1])
        for line in fields:
            old_mode, new_mode, old, new, status = line[1:].split()
            path = next(fields)
            if status.startswith(b"R"):
                path = next(fields)
            if os.fsdecode(path).startswith(self._part):
                yield Change(
                    path.decode(errors="replace"),
                    old.decode() if old_mode in _FILE_MODES else None,
                    new.decode() if new_mode in _FILE_MODES else None,
                )

    def blob(self, name: str) -> bytes:
        return self._git("cat-file", "blob", name)

    def attributes(self) -> str:
        if not self._git("ls-tree", "HEAD", ".gitattributes"):
            return ""
        return self.blob("HEAD:.gitattributes").decode("utf-8-sig", "replace")

    def _git(self, *words: str) -> bytes:
        command = ["git", "-C", str(self.root), *words]
        try:
            done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL)
        except OSError as error:
            raise UserError(f"Cannot run git: {error.strerror}. Install it.") from error
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip().partition("\n")[0]
            raise UserError(
                f"Cannot read the history of {self.root}: {cause.removeprefix('fatal: ')}. "
                "Give a git repository that has commits."
            )
        return done.stdout

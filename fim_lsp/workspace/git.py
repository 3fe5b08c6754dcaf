"""The one place that starts git. A cloned repository's config must not get a program run."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from fim_lsp.workspace.paths import WINDOWS, decode_path

_FILE_MODES = (b"100644", b"100755")
# An editor that git started inherits these, and they would point every command at that repository.
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE")


class GitError(Exception):
    """The message is the first line of git's own."""


class GitMissing(GitError):
    """Git could not be started."""


class FileChange(NamedTuple):
    path: str
    # These are blob ids, or None if the file is missing, a link or a submodule.
    old: str | None
    new: str | None
    # This differs from `path` for a renamed file.
    old_path: str


def run_git(
    folder: str | Path,
    *words: str,
    timeout: float | None = None,
    index: Path | None = None,
    may_fetch: bool = False,
) -> bytes:
    """Its output. For a diff, use plumbing commands: they run no external diff and no textconv."""
    env = {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}
    # A partial clone fetches what it lacks, by a transport that its config names.
    if not may_fetch:
        env["GIT_ALLOW_PROTOCOL"] = "none"
    if index:
        env["GIT_INDEX_FILE"] = str(index)
    command = [_find_git(), "--no-pager", "-C", str(folder), "-c", "core.fsmonitor=", *words]
    try:
        done = subprocess.run(
            command,
            env=env,
            timeout=timeout,
            capture_output=True,
            stdin=subprocess.DEVNULL,
            # A fetch may ask for a password. Otherwise Windows must not flash a console for it.
            creationflags=0 if may_fetch else getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except OSError as error:
        raise GitMissing(error.strerror) from error
    except subprocess.TimeoutExpired as error:
        raise GitError("git took too long") from error
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise GitError(cause.removeprefix("fatal: "))
    return done.stdout


def _find_git() -> str:
    """Never in the current folder, where Windows looks first. That may be the repository."""
    for folder in filter(os.path.isabs, os.get_exec_path()):
        git = shutil.which(os.path.join(folder, "git.exe" if WINDOWS else "git"))
        if git and not (sys.platform == "darwin" and _is_apples_stub(git)):
            return git
    raise GitMissing("it is not on PATH")


@lru_cache
def _is_apples_stub(git: str) -> bool:
    """Without the developer tools, each run of it opens a dialog that offers them."""
    question = ["/usr/bin/xcode-select", "--print-path"]
    return git == "/usr/bin/git" and subprocess.run(question, capture_output=True).returncode != 0


def file_changes(listing: bytes) -> Iterator[FileChange]:
    """Reads what `diff-tree` and `diff-index` print with `-z`."""
    fields = iter(listing.split(b"\0")[:-1])
    for line in fields:
        old_mode, new_mode, old, new, status = line[1:].split()
        old_path = decode_path(next(fields))
        yield FileChange(
            decode_path(next(fields)) if status.startswith(b"R") else old_path,
            old.decode() if old_mode in _FILE_MODES else None,
            new.decode() if new_mode in _FILE_MODES else None,
            old_path,
        )

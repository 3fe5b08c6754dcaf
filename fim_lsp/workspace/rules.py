"""What a file's names, and the .fimignore and .gitignore files above it, allow."""

import os
import re
import stat
import subprocess
from functools import cache, lru_cache
from itertools import takewhile
from pathlib import Path

from pathspec import GitIgnoreSpec
from platformdirs.unix import Unix

from fim_lsp.workspace.names import is_doubtful, is_secret_file

MAX_LINKS = 40
# Changes whenever the file does.
Version = tuple[int, int, int]


class Rules:
    """Asks the disk about each folder once, so make a new one for each prompt.

    Paths are strings here, since pathlib would cost a key more than the system calls do.
    """

    def __init__(self) -> None:
        self._version = cache(file_version)
        self._real = cache(os.path.realpath)
        self._exists = cache(os.path.exists)
        self._names: dict[str, list[str]] = {}

    def names(self, path: str) -> list[str]:
        """The path as given, then each link on the way to the file, and its real path last."""
        if path not in self._names:
            found, name = [os.path.normpath(path)], path
            for _ in range(MAX_LINKS):
                folder, base = os.path.split(name)
                found.append(name := os.path.join(self._real(folder), base))
                if not os.path.islink(name):
                    break
                name = os.path.join(os.path.dirname(name), os.readlink(name))
            self._names[path] = list(dict.fromkeys(found))
        return self._names[path]

    def excludes(self, path: str) -> bool:
        """No suggestions are made in it. A relative path is judged by its name alone."""
        if not os.path.isabs(path):
            return is_secret_file(path)
        return any(
            is_secret_file(name)
            or any(self._lists(f"{folder}/.fimignore", folder, name) for folder in _folders(name))
            for name in self.names(path)
        )

    def may_be_context(self, path: Path, root: Path) -> bool:
        """Whether it may go into another file's prompt, an index or a data set."""
        names, roots = self.names(str(path)), (str(root), self._real(str(root)))
        if not _is_inside(names[-1], roots[-1]) or self.excludes(str(path)):
            return False
        for name in names:
            holder = next((one for one in roots if _is_inside(name, one)), os.path.dirname(name))
            if is_doubtful(name[len(holder) :]) or self._git_ignores(name, holder):
                return False
        return True

    def _git_ignores(self, path: str, root: str) -> bool:
        """Up to the repository that holds the root, so its rules reach into the clones in it."""
        top = next((one for one in _folders(f"{root}/_") if self._exists(f"{one}/.git")), "")
        for folder in takewhile(lambda one: len(one) >= len(top), _folders(path)):
            lists = [f"{folder}/.gitignore"]
            if self._exists(f"{folder}/.git"):
                lists += _exclude_files(folder or os.sep)
            if any(self._lists(file, folder, path) for file in lists):
                return True
        return False

    def _lists(self, rules: str, folder: str, path: str) -> bool:
        if not (version := self._version(rules)):
            return False
        try:
            return _matches(rules, version, path[len(folder) + 1 :].replace(os.sep, "/"))
        except (OSError, ValueError, re.error):
            return True  # Rules that cannot be read may well list it.


@lru_cache(maxsize=1024)
def _folders(path: str) -> tuple[str, ...]:
    """The nearest first, and none with a separator at its end."""
    return tuple(str(folder).rstrip(os.sep) for folder in Path(path).parents)


def _is_inside(path: str, folder: str) -> bool:
    return os.path.normcase(path).startswith(os.path.normcase(os.path.join(folder, "")))


def file_version(path: str | Path) -> Version | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    # A cloned repository could link the name to a device.
    regular = stat.S_ISREG(status.st_mode)
    return (status.st_mtime_ns, status.st_ctime_ns, status.st_size) if regular else None


@lru_cache(maxsize=4096)
def _matches(rules: str, version: Version, relative: str) -> bool:
    spec = _read_rules(rules, version)
    # As in git, nothing inside an ignored folder can be let in again.
    folders = (relative[: slash.end()] for slash in re.finditer("/", relative))
    return any(spec.match_file(name.lower()) for name in (relative, *folders))


@lru_cache(maxsize=64)
def _read_rules(path: str, _: Version) -> GitIgnoreSpec:
    """In lower case, since git ignores case where the file system does."""
    data = Path(path).read_bytes()
    text = data.decode(
        "utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace"
    )
    # Git skips a pattern that ends in a backslash or is a bare `!`; pathspec would raise.
    lines = (line for line in text.lower().splitlines() if not re.search(r"\\$|^!\s*$", line))
    return GitIgnoreSpec.from_lines(lines)


@lru_cache(maxsize=64)
def _exclude_files(top: str) -> list[str]:
    """The repository's own list and the user's. Neither git command runs a hook."""

    def git(*words: str) -> str:
        try:
            command = ["git", "-C", top, *words]
            done = subprocess.run(command, capture_output=True, timeout=5, stdin=subprocess.DEVNULL)
        except (OSError, subprocess.TimeoutExpired):
            return ""
        return os.fsdecode(done.stdout.strip())

    own = git("rev-parse", "--git-path", "info/exclude") or ".git/info/exclude"
    users = git("config", "--path", "core.excludesFile") or Unix("git").user_config_path / "ignore"
    return [os.path.join(top, own), os.path.join(top, users)]

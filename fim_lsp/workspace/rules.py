"""Decides from a file's path, and the .fimignore and .gitignore files above it, what is allowed."""

import os
import re
import stat
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from typing import TypeVar

from pathspec import GitIgnoreSpec

from fim_lsp.workspace.git import GitError, run_git
from fim_lsp.workspace.names import is_secret_file, may_hold_secrets
from fim_lsp.workspace.paths import WINDOWS, decode_path, folded, openable

MAX_LINKS = 40
# This stands for the rule on secret files, where another rule is named by its ignore file.
BUILT_IN = "built-in"
# A file's times and size, which change whenever its contents do.
Version = tuple[int, int, int]
# An ignore file's path and version, and the folder that its patterns are relative to.
_IgnoreFile = tuple[str, Version, str]
K = TypeVar("K")
V = TypeVar("V")


class _Memo(dict[K, V]):
    """Each key makes several of these, and `functools.cache` takes far longer to set up."""

    def __init__(self, function: Callable[[K], V]) -> None:
        self._function = function

    def __missing__(self, key: K) -> V:
        return self.setdefault(key, self._function(key))

    def __call__(self, key: K) -> V:
        return self[key]


class Rules:
    """Caches what it reads from the disk, so make a new one for each prompt.

    Paths are strings here, since pathlib would cost a key more than the system calls do.
    """

    def __init__(self) -> None:
        self._version = _Memo[str, Version | None](lambda path: file_version(openable(path)))
        self._real = _Memo[str, str](os.path.realpath)
        self._exists = _Memo(os.path.exists)
        self._fimignores = _Memo(self._find_fimignores)
        self._gitignores = _Memo(self._find_gitignores)
        self.names = _Memo(self._names)
        self.excluded_by = _Memo(self._excluded_by)

    def excludes(self, path: str) -> bool:
        return bool(self.excluded_by(path))

    def may_be_context(self, path: Path, root: Path) -> bool:
        """Whether it may go into another file's prompt, an index or a data set."""
        names, given = self.names(str(path)), str(root)
        # A folder that holds a real path has no link in it, so it need not be resolved.
        roots = (given, given if _is_inside(names[-1], given) else self._real(given))
        if not _is_inside(names[-1], roots[-1]) or self.excludes(str(path)):
            return False
        for name in names:
            folder = os.path.dirname(name)
            top = next((one for one in roots if _is_inside(name, one)), folder)
            if may_hold_secrets(name[len(top) :]) or _listing(
                name, self._gitignores((folder, top))
            ):
                return False
        return True

    def _names(self, path: str) -> list[str]:
        """The path as given, then each link on the way to the file, and its real path last."""
        found, name = [os.path.normpath(path)], path
        for _ in range(MAX_LINKS):
            folder, base = os.path.split(name)
            found.append(name := os.path.join(self._real(folder), base))
            if not os.path.islink(name):
                break
            name = os.path.join(os.path.dirname(name), os.readlink(name))
        if WINDOWS:  # A file there has a short name too, such as `ENV~1` for `.env`.
            found.append(self._real(path))
        return list(dict.fromkeys(found))

    def _excluded_by(self, path: str) -> str | None:
        """The rule, if any, that keeps suggestions from the file."""
        if not os.path.isabs(path):  # It can be judged only by its name.
            return BUILT_IN if is_secret_file(path) else None
        for name in self.names(path):
            if is_secret_file(name):
                return BUILT_IN
            if file := _listing(name, self._fimignores(os.path.dirname(name))):
                return os.path.normpath(file)
        return None

    def _find_fimignores(self, folder: str) -> list[_IgnoreFile]:
        return self._existing((f"{one}{os.sep}.fimignore", one) for one in _upwards(folder))

    def _find_gitignores(self, place: tuple[str, str]) -> list[_IgnoreFile]:
        """Looks up to the repository that holds the root, whose rules cover nested clones too."""
        folder, root = place
        top = next((one for one in _upwards(root) if self._exists(f"{one}{os.sep}.git")), "")
        files = []
        for one in takewhile(lambda one: len(one) >= len(top), _upwards(folder)):
            files.append((f"{one}{os.sep}.gitignore", one))
            if self._exists(f"{one}{os.sep}.git"):
                files += ((file, one) for file in _exclude_files(one + os.sep))
        return self._existing(files)

    def _existing(self, files: Iterable[tuple[str, str]]) -> list[_IgnoreFile]:
        return [(file, version, base) for file, base in files if (version := self._version(file))]


def _listing(path: str, files: list[_IgnoreFile]) -> str | None:
    """The first of the ignore files that lists the path."""
    for file, version, base in files:
        try:
            if _matches(file, version, path[len(base) + 1 :].replace(os.sep, "/")):
                return file
        except (OSError, ValueError, re.error):
            return file  # An ignore file that cannot be read may list the path.
    return None


@lru_cache(maxsize=1024)
def _upwards(folder: str) -> tuple[str, ...]:
    """The folder and then its ancestors, none with a separator at its end."""
    return tuple(str(one).rstrip(os.sep) for one in Path(folder, "_").parents)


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
    return any(spec.match_file(folded(name)) for name in (relative, *folders))


@lru_cache(maxsize=64)
def _read_rules(path: str, _: Version) -> GitIgnoreSpec:
    data = Path(openable(path)).read_bytes()
    text = data.decode(
        "utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace"
    )
    # Git skips a pattern that ends in a backslash or is a bare `!`; pathspec would raise.
    lines = (folded(line) for line in text.splitlines() if not re.search(r"\\$|^!\s*$", line))
    return GitIgnoreSpec.from_lines(lines)


@lru_cache(maxsize=64)
def _exclude_files(top: str) -> list[str]:
    """The repository's exclude file and the user's global one. Neither git command runs a hook."""

    def git(*words: str) -> str:
        try:
            return decode_path(run_git(top, *words, timeout=5).strip())
        except GitError:
            return ""

    own = git("rev-parse", "--git-path", "info/exclude") or ".git/info/exclude"
    # Git expands the `~`, since on Windows its home folder may not be Python's.
    default = f"{os.environ.get('XDG_CONFIG_HOME') or '~/.config'}/git/ignore"
    users = git("config", "--path", "--default", default, "core.excludesFile")
    return [os.path.join(top, own), os.path.join(top, users or os.path.expanduser(default))]

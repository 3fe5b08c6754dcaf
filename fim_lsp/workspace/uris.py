"""The files that a URI may stand for, whatever its scheme."""

import re
from functools import lru_cache, partial
from urllib.parse import unquote, urlsplit

from fim_lsp.workspace.paths import WINDOWS

# Neovim's plugins put a drive where the authority belongs, as in `diffview://C:/repo`.
_URI = re.compile(r"(?:[A-Za-z][\w+.-]*:)?(?://(?![A-Za-z]:/(?!/))[^/]*(?=/))?(.*)", re.DOTALL)
# Neovim's git plugins put the revision into the path, as in `/repo/.git//0/a.py`. VS Code may
# append `.git` to the name.
_REVISION = re.compile(r"(?<=/)\.git/(?:(?:worktrees|modules)/[^/]+)?/*:?[^/:]+:?/?|\.git$")
_BEFORE_DRIVE = re.compile(r"^/(?=[A-Za-z]:)")
_SHARE = re.compile(r"file://(?!localhost/)[^/:]+/")
_decode = partial(unquote, errors="surrogateescape")


def file_path(uri: str) -> str:
    """The path in a `file:` URI. On Windows its host is that of a network share."""
    share = WINDOWS and _SHARE.match(uri)
    return _decode(uri.removeprefix("file:")) if share else _local(_decode(urlsplit(uri).path))


@lru_cache(maxsize=1024)
def paths_in(uri: str) -> tuple[str, ...]:
    """These are only for looking up rules, where a wrong extra path is safe. Never read them.

    The authority is dropped: in a remote window the server runs on the host that it names.
    """
    rest = _URI.sub(r"\1", _with_slashes(uri), count=1)
    found = [_decode(re.split(r"[?#]", rest)[0])]
    if not uri.startswith("file:"):
        # Neovim does not escape such names, and VS Code repeats the path in a query.
        found += [rest, *re.split(r'[?#&="]', _decode(rest))]
        found += [_REVISION.sub("", path) for path in found]
    paths = [_local(path) for path in found if path]
    if WINDOWS and _SHARE.match(uri):
        paths.append(file_path(uri))
    return tuple(dict.fromkeys(path for path in paths if "\0" not in path))


def _with_slashes(text: str) -> str:
    return text.replace("\\", "/") if WINDOWS else text


def _local(path: str) -> str:
    """With two slashes at its start, Windows would ask another machine."""
    path = re.sub(r"^/+", "/", _with_slashes(path))
    return _BEFORE_DRIVE.sub("", path) if WINDOWS else path

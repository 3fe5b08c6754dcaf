"""The files that a URI may stand for, whatever its scheme."""

import os
import re
from functools import lru_cache, partial
from urllib.parse import unquote

_URI = re.compile(r"(?:[A-Za-z][\w+.-]*:)?(?://[^/]*(?=/))?(.*)", re.DOTALL)
# Neovim's git plugins put the revision into the path, as in `/repo/.git//0/a.py`. VS Code may
# append `.git` to the name.
_REVISION = re.compile(r"(?<=/)\.git/(?:(?:worktrees|modules)/[^/]+)?/*:?[^/:]+:?/?|\.git$")
_DRIVE = re.compile(r"^/(?=[A-Za-z]:)" if os.name == "nt" else r"(?!)")
_decode = partial(unquote, errors="surrogateescape")


@lru_cache(maxsize=1024)
def paths_in(uri: str) -> tuple[str, ...]:
    """These are only for looking up rules, where a wrong extra path is safe. Never read them.

    The authority is dropped: in a remote window the server runs on the host that it names.
    """
    rest = _URI.sub(r"\1", uri, count=1)
    found = [_decode(re.split(r"[?#]", rest)[0])]
    if not uri.startswith("file:"):
        # Neovim does not escape such names, and VS Code repeats the path in a query.
        found += [rest, *re.split(r'[?#&="]', _decode(rest))]
        found += [_REVISION.sub("", path) for path in found]
    paths = (_DRIVE.sub("", re.sub(r"^/+", "/", path)) for path in found if path)
    return tuple(dict.fromkeys(path for path in paths if "\0" not in path))

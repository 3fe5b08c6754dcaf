"""What the file systems of Windows and macOS do differently with a path."""

import os
import sys
import unicodedata
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

WINDOWS = sys.platform == "win32"
# Unless it is set up for more, Windows finds no file by a plain path of this length.
_MAX_PATH = 260
_VERBATIM = "\\\\?\\"


@lru_cache(maxsize=4096)
def folded(path: str) -> str:
    """The same for names that differ in case, or in how their accents are composed.

    Such names may be one file. Rules compare this form on every system, since any can mount a
    disk that works so.
    """
    return unicodedata.normalize("NFC", path.lower())


def openable(path: str) -> str:
    """An absolute path, in a form that the system takes however long it is."""
    if not WINDOWS or len(path) < _MAX_PATH or path.startswith(_VERBATIM):
        return path
    path = os.path.normpath(path)
    return _VERBATIM + ("UNC" + path[1:] if path.startswith("\\\\") else path)


def is_link(path: Path) -> bool:
    """Unlike `is_symlink`, it is also true of a junction on Windows."""
    try:
        return bool(os.readlink(path))
    except (OSError, ValueError):
        return False


def decode_path(name: bytes) -> str:
    """As `os.fsdecode`, which on Windows fails on a name that is not UTF-8."""
    return name.decode(sys.getfilesystemencoding(), "surrogateescape")


def is_same_file(one: Path, other: Path) -> bool:
    """The disk is asked only about two spellings of one name."""
    with suppress(OSError):
        return one == other or (folded(str(one)) == folded(str(other)) and one.samefile(other))
    return False

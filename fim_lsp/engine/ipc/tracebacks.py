"""Describes an exception by its type and place. Its text is left out, since it may quote code."""

import traceback
from pathlib import Path

_PACKAGE = Path(__file__).parents[2]


def summary(error: BaseException) -> str:
    """Names the innermost place in this package, as in "KeyError at suggest/fit.py:12"."""
    name = type(error).__name__
    if code := getattr(error, "winerror", None):  # On Windows, ctypes reports a crash in this way.
        name += f" {code & 0xFFFFFFFF:#x}"
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if (path := Path(frame.f_code.co_filename)).is_relative_to(_PACKAGE):
            return f"{name} at {path.relative_to(_PACKAGE).as_posix()}:{line}"
    return name


def frames(error: BaseException) -> str:
    return "".join(traceback.format_tb(error.__traceback__))

"""What the installer tells the user. The editors show each line of stdout as it comes."""

import io
import shutil
import sys


class InstallError(Exception):
    """Its text is a sentence for the user."""


_last_progress = ""


def write_utf8() -> None:
    """On Windows, a pipe would get the ANSI code page, which cannot spell every path."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")


def say(sentence: str) -> None:
    _write(sentence, "\n")


def show_progress(step: str) -> None:
    """In a terminal, the next line takes this one's place."""
    global _last_progress
    if step == _last_progress:
        return
    if sys.stdout.isatty():
        _write(step[: shutil.get_terminal_size().columns - 1], "\r")
    else:
        say(step)
    _last_progress = step


def clear_progress() -> None:
    if sys.stdout.isatty():
        print(" " * len(_last_progress), end="\r", flush=True)


def _write(text: str, end: str) -> None:
    global _last_progress
    clear_progress()
    _last_progress = ""
    print(text, end=end, flush=True)

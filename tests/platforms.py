"""What differs between systems, for tests."""

import sys

import psutil
import pytest

WINDOWS = sys.platform == "win32"
posix_only = pytest.mark.skipif(WINDOWS, reason="is about POSIX alone")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="is about Linux alone")
windows_only = pytest.mark.skipif(not WINDOWS, reason="is about Windows alone")


def running(processes, matches):
    """Those whose command line matches, less the launcher that a Windows venv puts before each."""
    found = {}
    for process in processes:
        try:
            if matches(process.cmdline()):
                found[process] = process.ppid()
        except (psutil.Error, OSError):
            continue
    launchers = found.values() if WINDOWS else ()
    return [process for process in found if process.pid not in launchers]

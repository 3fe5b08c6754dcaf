"""What differs between systems, for tests."""

import sys

import psutil
import pytest

WINDOWS = sys.platform == "win32"
posix_only = pytest.mark.skipif(WINDOWS, reason="is about POSIX alone")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="is about Linux alone")
windows_only = pytest.mark.skipif(not WINDOWS, reason="is about Windows alone")


def symlink(path, target):
    """Windows lets only administrators and its developer mode make links."""
    try:
        path.symlink_to(target, (path.parent / target).is_dir())
    except OSError:
        if not WINDOWS:
            raise
    if not path.is_symlink():
        pytest.skip("this user may not make symbolic links")


def running(processes, module):
    """Those that run a Python module, less the launcher that a Windows venv puts before each."""
    found = {}
    for process in processes:
        try:
            if module in process.cmdline():
                found[process] = process.ppid()
        except (psutil.Error, OSError):
            continue
    return [process for process in found if process.pid not in found.values()]

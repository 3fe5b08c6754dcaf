"""Makes the new environment, and installs all of the server but llama.cpp."""

from __future__ import annotations

import json
import platform
import shutil
import sys
from pathlib import Path

from installer.environment import WINDOWS, Replacement, python_in
from installer.interpreter import Interpreter
from installer.output import InstallError, say, show_progress
from installer.processes import Runner, isolated
from installer.project import ROOT, SOURCES, WITHOUT_LLAMA
from installer.uv import Uv, cause

# The Pythons for which every locked package has a wheel.
OLDEST, NEWEST = (3, 11), (3, 14)
_PYTHONS = f">={OLDEST[0]}.{OLDEST[1]},<{NEWEST[0]}.{NEWEST[1] + 1}"


def create_environment(
    change: Replacement, uv: Uv, runner: Runner, python: str | None
) -> Interpreter:
    """An update keeps the Python, and with it the packages that the user added."""
    old = _describe(runner, python_in(change.target))
    if python:
        request = ["--python", python]
    elif old and old.version >= OLDEST:
        request = ["--python", str(python_in(change.target))]
    else:
        request = _request_python()
    say("Creating a Python environment")
    flags = ["--no-project", "--prompt", "fim-lsp", *(["--relocatable"] if WINDOWS else [])]
    result = uv.run("venv", *flags, *request, change.new)
    if not result.ok:
        wanted = f"the Python {python}" if python else f"a Python {_PYTHONS}"
        raise InstallError(f"Cannot find or download {wanted}: {cause(result)}.")
    new = _describe(runner, python_in(change.new))
    if not new or new.version < OLDEST:
        raise InstallError(f"{python} is not Python 3.11 or later. Give another, or none.")
    if old:
        show_progress("Copying the installed packages")
    change.carry_over(packages=new == old)
    return new


def _request_python() -> list[str]:
    """uv's arguments for this Python or, if it will not do, for another."""
    # The Store's Python keeps what it writes under AppData where other programs cannot see it.
    if "WindowsApps" in sys.base_prefix:
        return ["--managed-python", "--python", _PYTHONS]
    # An Intel Python on Apple silicon could use neither Metal nor the processor's own vectors.
    if (
        sys.platform == "darwin"
        and platform.machine() == "x86_64"
        and "ARM64" in platform.version()
    ):
        return ["--python", f"cpython-{NEWEST[0]}.{NEWEST[1]}-macos-aarch64-none"]
    return ["--python", sys.executable if OLDEST <= sys.version_info[:2] <= NEWEST else _PYTHONS]


def install_server(change: Replacement, uv: Uv, runner: Runner, dev: bool) -> None:
    say("Installing the server")
    project = ["--editable", ".[dev]"] if dev else [copy_source(change.work / "source").as_uri()]
    # Everything is put in afresh, which mends a damaged environment. pip is there for the extras.
    result = uv.install(change.new, "--reinstall", "--overrides", WITHOUT_LLAMA, *project, "pip")
    if not result.ok:
        raise InstallError(f"Cannot install the server's packages: {cause(result)}.")
    # Otherwise a fault here would be blamed on one llama.cpp after another.
    show_progress("Checking that the server starts")
    imports = "import fim_lsp.cli, fim_lsp.lsp.server, gguf"
    result = runner.run(isolated(python_in(change.new), "-c", imports))
    if not result.ok:
        raise InstallError(f"The new server does not start: {result.last_line}.")


def _describe(runner: Runner, python: Path) -> Interpreter | None:
    result = runner.run(isolated(python, "-S", ROOT / "installer" / "interpreter.py"))
    if not result.ok:
        return None
    version, system, processor = json.loads(result.lines[-1])
    return Interpreter(tuple(version), system, processor)


def copy_source(copy: Path) -> Path:
    """setuptools builds inside the source folder, and an extension's own may be read-only."""
    for source in (ROOT / name for name in SOURCES):
        for file in [source] if source.is_file() else source.rglob("*"):
            if file.is_file() and "__pycache__" not in file.parts:
                target = copy / file.relative_to(ROOT)
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, target)
    return copy

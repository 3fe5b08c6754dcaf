"""Makes the new environment, and installs all of the server but llama.cpp."""

from __future__ import annotations

import os
import shutil
import sys
from pathlib import Path

from installer.environment import WINDOWS, Replacement, python_in
from installer.output import InstallError, say
from installer.processes import Runner
from installer.project import ROOT, SOURCES, WITHOUT_LLAMA
from installer.uv import Uv, cause

# The Pythons for which every locked package has a wheel.
OLDEST, NEWEST = (3, 11), (3, 14)
_PYTHONS = f">={OLDEST[0]}.{OLDEST[1]},<{NEWEST[0]}.{NEWEST[1] + 1}"


def create_environment(change: Replacement, uv: Uv, runner: Runner, python: str | None) -> None:
    """An update keeps the Python, and with it the packages that the user added."""
    old = python_in(change.target)
    old_version = _version(runner, old)
    if python:
        request = python
    elif old_version >= OLDEST:
        request = str(old)
    else:
        request = sys.executable if OLDEST <= sys.version_info[:2] <= NEWEST else _PYTHONS
    say("Creating a Python environment")
    flags = ["--no-project", "--prompt", "fim-lsp", *(["--relocatable"] if WINDOWS else [])]
    result = uv.run("venv", *flags, "--python", request, change.new)
    if not result.ok:
        wanted = f"the Python {python}" if python else "Python 3.11 or later"
        raise InstallError(f"Cannot find or download {wanted}: {cause(result)}.")
    version = _version(runner, python_in(change.new))
    if version < OLDEST:
        raise InstallError(f"{python} is not Python 3.11 or later. Give another, or none.")
    change.carry_over(packages=version == old_version)


def install_server(change: Replacement, uv: Uv, runner: Runner, dev: bool) -> None:
    say("Installing the server")
    project = ["--editable", ".[dev]"] if dev else [copy_source(change.work / "source").as_uri()]
    # Everything is put in afresh, which mends a damaged environment. pip is there for the extras.
    result = uv.install(change.new, "--reinstall", "--overrides", WITHOUT_LLAMA, *project, "pip")
    if not result.ok:
        raise InstallError(f"Cannot install the server's packages: {cause(result)}.")
    # Otherwise a fault here would be blamed on one llama.cpp after another.
    imports = "import fim_lsp.cli, fim_lsp.lsp.server, gguf"
    result = runner.run([python_in(change.new), "-I", "-c", imports])
    if not result.ok:
        raise InstallError(f"The new server does not start: {result.last_line}.")


def _version(runner: Runner, python: Path) -> tuple[int, ...]:
    result = runner.run([python, "-I", "-S", "-c", "import sys; print(*sys.version_info[:2])"])
    return tuple(map(int, result.lines[-1].split())) if result.ok else ()


def copy_source(copy: Path) -> Path:
    """setuptools builds inside the source folder, and an extension's own may be read-only."""
    for source in (ROOT / name for name in SOURCES):
        for file in [source] if source.is_file() else source.rglob("*"):
            if file.is_file() and "__pycache__" not in file.parts:
                target = copy / file.relative_to(ROOT)
                os.makedirs(target.parent, exist_ok=True)
                shutil.copyfile(file, target)
    return copy

"""uv makes the environment and installs into it, and brings a Python if none here fits."""

from __future__ import annotations

import ast
import os
import re
import shutil
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from installer.environment import python_in
from installer.output import InstallError, show_progress
from installer.processes import EXE, Result, Runner, find_program, isolated
from installer.project import BUNDLED, LOCK, locked_version

PROGRAM = f"uv{EXE}"
# uv does not read pip's settings, and a company's mirror is often named only there.
_PIP_SETTINGS = {"index-url": "UV_DEFAULT_INDEX", "cert": "SSL_CERT_FILE", "proxy": "ALL_PROXY"}


class Uv:
    def __init__(self, runner: Runner, folder: Path) -> None:
        """uv is put in `folder`, unless the user has it."""
        self._runner = runner
        self._env = {"UV_SYSTEM_CERTS": "true", "NO_COLOR": "1", "UV_NO_WRAP": "1"}
        self._env.update(_pip_settings(runner))
        self._env = {name: runner.env.get(name, value) for name, value in self._env.items()}
        self._program = _find(folder) or _fetch(runner, folder)

    def run(
        self,
        *arguments: str | Path,
        env: dict[str, str] | None = None,
        on_line: Callable[[str], None] = lambda _: None,
    ) -> Result:
        command = [self._program, *arguments]
        return self._runner.run(command, env={**self._env, **(env or {})}, on_line=on_line)

    def check(self, *arguments: str | Path) -> None:
        require(self.run(*arguments))

    def install(
        self,
        venv: Path,
        *arguments: str | Path,
        env: dict[str, str] | None = None,
        on_line: Callable[[str], None] | None = None,
    ) -> Result:
        """Every version is the lock file's."""
        locked = ["--constraints", LOCK, "--build-constraints", LOCK]
        # With hard links, an edit of an installed file would change uv's cache too.
        command = ["pip", "install", "--python", str(python_in(venv)), "--link-mode=copy", *locked]
        return self.run(*command, *arguments, env=env, on_line=on_line or show_download)


def show_download(line: str) -> None:
    if found := re.search(r"^Downloading (\S+).* (\([\d.]+\wiB\))$", line):
        show_progress(f"Downloading {found[1]} {found[2]}")
    elif found := re.search(r"^Prepared (\d+ packages)", line):
        show_progress(f"Copying {found[1]}")


def require(result: Result) -> None:
    if not result.ok:
        raise InstallError(cause(result))


def cause(result: Result) -> str:
    """uv ends with its error, then the causes from the outermost to the deepest, then hints."""
    causes = re.findall(r"^\W*(?:error:|cause:|Caused by:|─▶) (.+)", "\n".join(result.lines), re.M)
    return str(causes[-1]).rstrip(".") if causes else result.last_line


def _find(folder: Path) -> Path | None:
    if (BUNDLED / PROGRAM).exists():
        # A .vsix may lose the execute bit, and its folder may be read-only.
        copy = Path(shutil.copyfile(BUNDLED / PROGRAM, folder / PROGRAM))
        copy.chmod(0o755)
        return copy
    found = os.environ.get("UV") or find_program("uv")  # `uv run` sets UV.
    return Path(found) if found else None


def _fetch(runner: Runner, folder: Path) -> Path:
    show_progress("Downloading uv")
    python = Path(sys.executable)
    # Debian packages pip and venv apart from Python. Either will do.
    if not find_spec("pip"):
        if not runner.run(isolated(python, "-m", "venv", folder / "pip")).ok:
            raise InstallError("This Python has no pip. Install uv, or on Debian python3-pip.")
        python = python_in(folder / "pip")
    install = ["install", "--no-input", "--no-user", "--disable-pip-version-check"]
    wanted = ["--only-binary", ":all:", "--no-compile", f"uv=={locked_version('uv')}"]
    command = [*_pip(python), *install, "--target", str(folder / "tools"), *wanted]
    result = runner.run(command, env={"PIP_REQUIRE_VIRTUALENV": "0"})
    if not result.ok:
        raise InstallError(f"Cannot download uv. Check the connection. ({result.last_line})")
    return folder / "tools" / "bin" / PROGRAM


def _pip(python: str | Path) -> list[str]:
    """Not isolated, since pip may be in the user's own site-packages."""
    return [str(python), "-X", "utf8", "-m", "pip"]


def _pip_settings(runner: Runner) -> dict[str, str]:
    if not find_spec("pip"):
        return {}
    # A URL there may hold a password.
    lines = runner.run([*_pip(sys.executable), "config", "list"], secret=True).lines
    settings = dict(line.split("=", 1) for line in lines if "=" in line)
    return {
        variable: ast.literal_eval(settings[key])
        for section in ("global", "install", ":env:")  # The last wins, as it does in pip.
        for name, variable in _PIP_SETTINGS.items()
        if (key := f"{section}.{name}") in settings
    }

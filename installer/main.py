"""The installer's command line, and its steps in order."""

from __future__ import annotations

import argparse
import os
import sys
from pathlib import Path

from installer.environment import Replacement
from installer.hardware import BACKENDS
from installer.llama import LlamaInstaller, Wishes
from installer.output import InstallError, clear_progress, say, write_utf8
from installer.processes import Runner, allow_cancelling, refuse_cancelling
from installer.project import ROOT
from installer.receipt import Receipt
from installer.releases import base_url
from installer.server import create_environment, install_server
from installer.uv import Uv

CANCELLED = 130


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description="Installs or updates fim-lsp, with a llama.cpp that suits this machine."
    )
    add = parser.add_argument
    add("--into", type=Path, default=ROOT / ".venv", help="the environment (default: .venv here)")
    add("--dev", action="store_true", help="link to this checkout, and add the tools for its tests")
    add("--python", help="the Python to use, as a path or a version")
    add(
        "--releases",
        default=os.environ.get("FIM_LSP_RELEASES"),
        help="the URL or folder of fim-lsp's own builds (default: FIM_LSP_RELEASES)",
    )
    add("--backend", choices=["auto", *BACKENDS], help="replace llama.cpp with this build")
    add("--compile", action="store_true", help="compile llama.cpp, even if a prebuilt one works")
    add("--verbose", action="store_true", help="show the tools' own output")
    add("--watch-stdin", action="store_true", help="cancel when stdin ends")
    return parser.parse_args()


def install(options: argparse.Namespace) -> None:
    change = Replacement(options.into.expanduser().resolve())
    runner = Runner(options.verbose)
    # The tools run in another folder.
    python = options.python and os.path.expanduser(options.python)
    python = os.path.abspath(python) if python and os.path.dirname(python) else python
    with change.begun():
        before = Receipt.read(change.target)
        dev = options.dev or before.dev
        uv = Uv(runner, change.work)
        interpreter = create_environment(change, uv, runner, python)
        install_server(change, uv, runner, dev)
        wishes = _wishes(options, before)
        llama = LlamaInstaller(change.new, interpreter, uv, runner, wishes).install()
        # On Windows, the environment's own python.exe would keep it from being replaced.
        again = [getattr(sys, "_base_executable", sys.executable), str(ROOT / "install.py")]
        command = [*again, "--into", str(change.target)]
        Receipt(command, dev, wishes.backend, wishes.cmake_args).write(change.new)
        refuse_cancelling()
        change.commit()
    say(f"Installed fim-lsp in {change.target}, with {llama}.")


def _wishes(options: argparse.Namespace, before: Receipt) -> Wishes:
    """An update that asks for nothing new goes by what was asked for before."""
    releases = base_url(options.releases) if options.releases else None
    cmake_args = os.environ.get("CMAKE_ARGS", "").strip()
    if options.backend or cmake_args not in ("", before.cmake_args):
        return Wishes(options.backend or "auto", options.compile, cmake_args, releases, keep=False)
    keep = not options.compile
    return Wishes(before.backend, options.compile, before.cmake_args, releases, keep)


def main() -> int:
    write_utf8()
    options = parse_arguments()
    allow_cancelling(options.watch_stdin)
    try:
        install(options)
    except KeyboardInterrupt:
        return _fail("Cancelled. Nothing was changed.", CANCELLED)
    except InstallError as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(f"Cannot install into {options.into}: {error.strerror or error}.")
    return 0


def _fail(message: str, status: int = 1) -> int:
    clear_progress()
    print(message, file=sys.stderr)
    return status

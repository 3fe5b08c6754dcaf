"""Compiles llama-cpp-python, with only the parts of llama.cpp that we load."""

from __future__ import annotations

import os
import re
import sys
from pathlib import Path
from shutil import rmtree
from tempfile import mkdtemp

from installer.hardware import Backend
from installer.output import InstallError, show_progress
from installer.processes import Result, find_program
from installer.project import LLAMA, LLAMA_PIN, ROOT
from installer.uv import Uv, cause

_GET_COMPILER = {
    "darwin": "run `xcode-select --install`",
    "win32": "install Visual Studio's Build Tools for C++",
}.get(sys.platform, "install g++")
_NO_COMPILER = f"there is no C++ compiler ({_GET_COMPILER})"


def compile_into(venv: Path, uv: Uv, backend: Backend, **cmake_options: str) -> None:
    # Only CMake can find Visual Studio's compiler.
    compilers = map(find_program, ("c++", "g++", "clang++"))
    named = os.environ.get("CXX") or "_COMPILER" in os.environ.get("CMAKE_ARGS", "")
    if sys.platform != "win32" and not named and not any(compilers):
        raise InstallError(_NO_COMPILER)
    # Windows limits a path to 260 characters, and the temporary folder's is short.
    scratch = mkdtemp(prefix="fim")
    # uv's cache ignores CMAKE_ARGS and the processor, so it could give another build.
    flags = ["--no-cache", "--verbose", "--no-deps", "--reinstall", "--no-binary", LLAMA]
    env = {"RUST_LOG": "uv_build_frontend=debug", **dict.fromkeys(("TMPDIR", "TMP"), scratch)}
    show_progress("Compiling llama.cpp")
    try:
        arguments = [*flags, *_build_settings(backend, cmake_options), LLAMA_PIN]
        result = uv.install(venv, *arguments, env=env, on_line=_show_percentage)
    finally:
        rmtree(scratch, ignore_errors=True)
    if not result.ok:
        raise InstallError(_first_error(result))


def _build_settings(backend: Backend, further: dict[str, str]) -> list[str]:
    """CMAKE_ARGS comes later on CMake's command line, so the user's options win."""
    options = {
        "LLAVA_BUILD": "OFF",
        "CMAKE_PROJECT_llama.cpp_INCLUDE": (ROOT / "installer" / "llama.cmake").as_posix(),
        **({backend.cmake_option: "ON"} if backend.cmake_option else {}),
        **further,
    }
    return [f"--config-setting=cmake.args=-D{name}={value}" for name, value in options.items()]


def _show_percentage(line: str) -> None:
    """Ninja counts steps, Make gives a percentage, and MSBuild gives neither."""
    if found := re.match(r"DEBUG \[ *(\d+)(?:/(\d+)|%)\]", line):
        show_progress(f"Compiling llama.cpp: {100 * int(found[1]) // int(found[2] or 100)}%")


def _first_error(result: Result) -> str:
    output = re.sub(r"^DEBUG ?", "", "\n".join(result.lines), flags=re.MULTILINE)
    if re.search(r"CMAKE_C(XX)?_COMPILER (not set|could be found)|xcode-select: ", output):
        return _NO_COMPILER
    found = re.search(r"^CMake Error.*:\s+(.+)|^\S.*: ((?:\w+ )?error\b.+)", output, re.MULTILINE)
    return (found[1] or found[2]).rstrip(".") if found else cause(result)

"""Finds a build of llama.cpp that works here: the one installed, a prebuilt one, or a new one."""

from __future__ import annotations

import json
import os
import re
import signal
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from installer.compiling import compile_into
from installer.environment import python_in
from installer.hardware import (
    BACKENDS,
    CPU,
    CUDA,
    METAL,
    VULKAN,
    Backend,
    installed_cuda,
    suitable_backends,
)
from installer.interpreter import Interpreter
from installer.output import InstallError, say, show_progress
from installer.processes import Result, Runner, find_program, isolated
from installer.project import BUNDLED, LLAMA, LLAMA_PIN, LLAMA_VERSION
from installer.releases import CHECKSUMS, find_wheel
from installer.uv import Uv, cause, require

WHEEL_INDEX = "https://abetlen.github.io/llama-cpp-python/whl"
# A GPU's first run compiles its shaders.
PROBE_SECONDS = 180
_WINDOWS_ILLEGAL_INSTRUCTION = 0xC000001D
# What uv prints, and what it means.
_DOWNLOAD_FAULTS = {
    "No space left|not enough space": "the disk is full",
    "dns error|tcp connect error": "its host cannot be reached",
    r"No solution found|\(404 ": f"there is none of version {LLAMA_VERSION} for this system",
    "Hash mismatch": "its hash is wrong",
    "Failed to (extract|unzip)|Invalid zip": "its archive is corrupt",
}


@dataclass
class Wishes:
    """What the user asked for."""

    backend: str
    compile: bool
    cmake_args: str
    releases: str | None
    # Whether a build that is installed, and works, will do.
    keep: bool


class Candidate(NamedTuple):
    # Completes "llama.cpp ...".
    origin: str
    # None for whatever the build turns out to have.
    backend: Backend | None
    install: Callable[[], None]
    compiles: bool = False


class LlamaInstaller:
    def __init__(
        self, venv: Path, python: Interpreter, uv: Uv, runner: Runner, wishes: Wishes
    ) -> None:
        self._python = python
        self._venv, self._uv, self._runner, self._wishes = venv, uv, runner, wishes
        self._chosen = BACKENDS.get(wishes.backend)

    def install(self) -> str:
        """Returns what was installed, in words."""
        reason = ""
        for origin, backend, install, compiles in self._candidates():
            name = f"llama.cpp{f' for {backend.label}' if backend else ''}"
            if compiles:
                say(f"{self._why_compile()}, so {name} is compiled here. That takes some minutes.")
            else:
                show_progress(f"Trying {name} {origin}")
            try:
                install()
                return f"llama.cpp for {self._prove(backend)}, {origin}"
            except InstallError as error:
                reason = str(error)
                say(f"Cannot use {name} {origin}: {reason}.")
        raise InstallError(f"{self._why_compile()}, and compiling llama.cpp failed: {reason}.")

    def _candidates(self) -> Iterator[Candidate]:
        wishes = self._wishes
        metadata = f"site-packages/llama_cpp_python-{LLAMA_VERSION}.dist-info"
        installed = (*self._venv.glob(f"lib/*/{metadata}"), *self._venv.glob(f"Lib/{metadata}"))
        if wishes.keep and installed:
            yield Candidate("as it was installed before", None, lambda: None)
        if self._chosen:
            backends = [(self._chosen == CUDA and installed_cuda()) or self._chosen]
        else:
            backends = suitable_backends(self._python)
        if not (wishes.compile or wishes.cmake_args):
            for backend in backends:
                yield from self._prebuilt(backend)
        if wishes.cmake_args and not self._chosen:
            yield self._compiled(None)
            return
        for backend in backends:
            # Vulkan is compiled only on request, since most of its GPUs are integrated and slow.
            equipped = backend != VULKAN and (not backend.toolkit or find_program(backend.toolkit))
            if self._chosen or equipped:
                yield self._compiled(backend)

    def _prebuilt(self, backend: Backend) -> Iterator[Candidate]:
        if base := self._wishes.releases:
            yield Candidate("from the releases", backend, partial(self._ours, base, backend))
        if (BUNDLED / CHECKSUMS).exists():
            bundled = partial(self._ours, BUNDLED.as_uri(), backend)
            yield Candidate("from the extension", backend, bundled)
        if index := os.environ.get("FIM_LSP_WHEEL_INDEX", WHEEL_INDEX):
            theirs = partial(self._theirs, f"{index.rstrip('/')}/{backend.variant}")
            yield Candidate(f"from {LLAMA}'s wheels", backend, theirs)

    def _compiled(self, backend: Backend | None) -> Candidate:
        install = partial(compile_into, self._venv, self._uv, backend or CPU)
        return Candidate("compiled here", backend, install, compiles=True)

    def _ours(self, base: str, backend: Backend) -> None:
        self._download(f"{LLAMA} @ {find_wheel(base, backend.variant, self._python)}")

    def _theirs(self, index: str) -> None:
        page = ["--no-index", "--find-links", f"{index}/{LLAMA}/"]
        # A host that cannot be reached is an ordinary case, and must not hold the install up.
        self._download(*page, "--only-binary", LLAMA, LLAMA_PIN, env={"UV_HTTP_RETRIES": "0"})

    def _download(self, *arguments: str, env: dict[str, str] | None = None) -> None:
        result = self._uv.install(self._venv, "--no-deps", "--reinstall", *arguments, env=env)
        if not result.ok:
            output = "\n".join(result.lines)
            known = (words for sign, words in _DOWNLOAD_FAULTS.items() if re.search(sign, output))
            raise InstallError(next(known, cause(result)))

    def _why_compile(self) -> str:
        if self._wishes.cmake_args:
            return "CMAKE_ARGS is set"
        return "--compile was given" if self._wishes.compile else "No prebuilt llama.cpp works here"

    def _prove(self, backend: Backend | None) -> str:
        """Runs a tiny model in a child process. Returns what it ran on."""
        show_progress("Running a tiny model")
        # This adds the packages that it depends on.
        needs = self._uv.install(self._venv, "--only-binary", LLAMA, LLAMA_PIN)
        require(needs)
        command = isolated(python_in(self._venv), "-m", "fim_lsp.engine.probe")
        result = self._runner.run(command, seconds=PROBE_SECONDS)
        if not result.ok:
            raise InstallError(_describe_failure(result))
        gpus = json.loads(next(line for line in result.lines[::-1] if line.startswith("{")))["gpus"]
        if backend and backend not in (CPU, METAL):
            if not gpus:
                raise InstallError("it finds no GPU")
            if not self._chosen and all(gpu["integrated"] for gpu in gpus):
                raise InstallError("the GPU is an integrated one (--backend vulkan uses it anyway)")
        return ", ".join(gpu["name"] for gpu in gpus) or CPU.label


def _describe_failure(result: Result) -> str:
    if result.code is None:
        return f"it did not run a tiny model within {PROBE_SECONDS} seconds"
    # On Windows, ctypes may turn the fault into an exception.
    faults = (-signal.SIGILL, _WINDOWS_ILLEGAL_INSTRUCTION)
    if result.code in faults or hex(_WINDOWS_ILLEGAL_INSTRUCTION) in result.last_line:
        return "it needs instructions that this processor lacks"
    if result.code == 1:
        return result.last_line
    how = signal.strsignal(-result.code) if result.code < 0 else f"status {result.code:#x}"
    return f"it crashed on a tiny model ({how})"

"""The checks of `fim-lsp doctor`. Each fault that it finds comes with advice."""

import platform
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from typing import Literal

from fim_lsp.engine.client.process import Watcher, running_engine
from fim_lsp.engine.interface import Complete, ModelInfo
from fim_lsp.engine.machine import REBUILD, built_backends, gpu_backend, unused_vector_sets
from fim_lsp.errors import UserError
from fim_lsp.prompt.hole import Budget, Frame, Hole
from fim_lsp.settings import Settings, load_settings, settings_file

# A suggestion worth showing takes about this many tokens.
USEFUL_TOKENS = 4
SAMPLE = "def add(a, b):\n    return a + b\n\n\ndef subtract(a, b):\n    ret"


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "warning", "problem"]
    subject: str
    message: str


async def diagnose(model: str | None, endpoint: str | None, watcher: Watcher) -> list[Finding]:
    release = f"fim-lsp {version('fim-lsp')} on Python {platform.python_version()}"
    findings = [Finding("ok", "version", release)]
    try:
        settings = load_settings(model=model, endpoint=endpoint)
        source = settings_file() if settings_file().exists() else f"defaults; no {settings_file()}"
        findings.append(Finding("ok", "settings", str(source)))
    except UserError as error:
        settings = Settings(model=model or None)
        findings.append(Finding("problem", "settings", str(error)))
    try:
        async with running_engine(settings.engine, watcher) as engine:
            info = await engine.ready()
            hole = Hole(Frame("", "\n", Budget(8, 8), settings.layout), SAMPLE)
            answer = await engine.run(Complete(hole, max_tokens=8))
    except UserError as error:
        return [*findings, Finding("problem", "engine", str(error)), _gpu(None, settings)]
    if answer.candidates[0].text.startswith("urn"):
        findings.append(Finding("ok", "model", f"{info.name}, of the family {info.family}"))
    else:
        cure = 'Use a base code model, and the layout "anchored".'
        findings.append(Finding("warning", "model", f"{info.name} fails a simple infill. {cure}"))
    if info.model_notice:
        findings.append(Finding("warning", "model", info.model_notice))
    if info.endpoint:
        where = f"code is sent to {info.features} at {settings.endpoint}"
        return [*findings, Finding("ok", "endpoint", where), _speed(info, settings)]
    return [*findings, *_build(info), _gpu(info, settings), _speed(info, settings)]


def _build(info: ModelInfo) -> Iterator[Finding]:
    yield Finding("ok", "build", f"llama-cpp-python {version('llama-cpp-python')}")
    if unused := unused_vector_sets(info.features):
        cause = f"The build does not use this processor's {', '.join(unused)}."
        yield Finding("warning", "CPU", f"{cause} Build it here with `{REBUILD}`.")
    else:
        used = info.features.rpartition("CPU :")[2].replace(" = 1 |", "").strip()
        yield Finding("ok", "CPU", f"threads: {info.threads}; {used}")


def _gpu(info: ModelInfo | None, settings: Settings) -> Finding:
    built, wanted = ", ".join(built_backends()), gpu_backend()
    if wanted and not built:
        cause = "There seems to be a GPU that the build cannot use."
        cure = f"Set CMAKE_ARGS=-DGGML_{wanted}=ON, and run `{REBUILD}`."
        return Finding("warning", "GPU", f"{cause} {cure}")
    if info and (notice := info.notice.removeprefix(info.model_notice).strip()):
        return Finding("warning", "GPU", notice)
    if built and info and not info.gpu and settings.gpu_layers != 0:
        return Finding("warning", "GPU", f"The {built} build finds no GPU. Check its driver.")
    return Finding("ok", "GPU", f"built for {built}" if built else "none found; the CPU is used")


def _speed(info: ModelInfo, settings: Settings) -> Finding:
    speed = (
        f"reads {1000 / info.prompt_token_ms:.0f} and writes "
        f"{1000 / info.answer_token_ms:.0f} tokens a second"
    )
    if USEFUL_TOKENS * info.answer_token_ms <= settings.latency_ms:
        return Finding("ok", "speed", speed)
    cure = "Close busy programs, choose a smaller model, or raise latency_ms."
    return Finding("warning", "speed", f"{speed}, so suggestions will be short. {cure}")

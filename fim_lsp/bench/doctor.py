"""The checks of `fim-lsp doctor`. The last finding is the verdict."""

import platform
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Literal

from fim_lsp.bench.verdict import gpu_build_advice, judge, writes_slowly
from fim_lsp.catalog.entries import DEFAULT
from fim_lsp.context.known_holes import known_holes
from fim_lsp.engine.client.process import Watcher, running_engine
from fim_lsp.engine.interface import Complete, ModelInfo
from fim_lsp.engine.machine import built_backends, reinstall_command, unused_vector_sets
from fim_lsp.errors import UserError
from fim_lsp.prompt.hole import Budget, Frame, Hole
from fim_lsp.settings import Settings, load_settings, read_settings_file, settings_file, valid_part
from fim_lsp.suggest.check_report import complaint, summary

Level = Literal["ok", "warning", "problem"]
SAMPLE = "def add(a, b):\n    return a + b\n\n\ndef subtract(a, b):\n    ret"


@dataclass(frozen=True)
class Finding:
    level: Level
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
        findings.append(Finding("problem", "settings", str(error)))
        # The server goes on with the other values, so those are what is worth checking.
        saved = {}
        with suppress(UserError):
            saved = read_settings_file()
        settings = valid_part(saved, {"model": model, "endpoint": endpoint})
    try:
        options = replace(settings.engine, known_holes=known_holes(), check_at_once=True)
        async with running_engine(options, watcher) as engine:
            info = await engine.ready()
            layout = settings.as_served(info.self_check).layout
            hole = Hole(Frame("", "\n", Budget(8, 8), layout), SAMPLE)
            answer = await engine.run(Complete(hole, max_tokens=8))
    except UserError as error:
        findings += [Finding("problem", "engine", str(error)), _gpu(None, settings)]
        name = settings.endpoint or settings.model or DEFAULT
        cause = f"{name} cannot suggest anything until the engine's problem above is mended."
        return [*findings, Finding("problem", "verdict", cause)]
    if infills := answer.candidates[0].text.startswith("urn"):
        findings.append(Finding("ok", "model", f"{info.name}, of the family {info.family}"))
    else:
        findings.append(Finding("warning", "model", f"{info.name} fails a simple infill."))
    if info.model_notice:
        findings.append(Finding("warning", "model", info.model_notice))
    level: Level = "warning" if complaint(settings, info) else "ok"
    findings.append(Finding(level, "layout", summary(settings, info)))
    if info.endpoint:
        where = f"code is sent to {info.features} at {settings.endpoint}"
        findings.append(Finding("ok", "endpoint", where))
    else:
        findings += [*_build(info), _gpu(info, settings)]
    verdict = judge(settings, info, infills=infills)
    if marked := dict.fromkeys(one.subject for one in findings if one.level != "ok"):
        verdict.advice.append(f"See above for: {', '.join(marked)}.")
    last = Finding("ok" if verdict.good else "warning", "verdict", str(verdict))
    return [*findings, _speed(info, settings), last]


def _build(info: ModelInfo) -> Iterator[Finding]:
    yield Finding("ok", "build", f"llama-cpp-python {version('llama-cpp-python')}")
    if unused := unused_vector_sets(info.features):
        cause = f"The build does not use this processor's {', '.join(unused)}."
        cure = f"Build it here with `{reinstall_command(native=True)}`."
        yield Finding("warning", "CPU", f"{cause} {cure}")
    else:
        used = info.features.rpartition("CPU :")[2].replace(" = 1 |", "").strip()
        yield Finding("ok", "CPU", f"threads: {info.threads}; {used}")


def _gpu(info: ModelInfo | None, settings: Settings) -> Finding:
    built = ", ".join(built_backends())
    if cure := gpu_build_advice():
        cause = "There seems to be a GPU that the build cannot use."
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
    return Finding("warning" if writes_slowly(settings, info) else "ok", "speed", speed)

"""The verdict that ends `fim-lsp bench` and `fim-lsp doctor`, with the changes that can help."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import psutil

from fim_lsp.catalog.entries import CATALOG, DEFAULT, Entry, expected_path
from fim_lsp.context.sizes import Sizes, context_sizes
from fim_lsp.engine.interface import ModelInfo
from fim_lsp.engine.machine import (
    built_backends,
    gpu_backend,
    reinstall_command,
    unused_vector_sets,
)
from fim_lsp.settings import Settings

# A suggestion worth showing takes about this many tokens.
USEFUL_TOKENS = 4
# More context than this saves few more keys. It should be read within a pause in typing.
ENOUGH_TOKENS = 640
PAUSE_SECONDS = 5
# A context that takes longer than this to read is seldom reached.
MAX_GROWTH_SECONDS = 60
# Keys that wait this many times `latency_ms` are felt.
SLOW_KEY_LATENCIES = 4
BUSY_PERCENT = 25
# The starter is built, not downloaded, and is too weak to advise.
_BY_SIZE = sorted((e for e in CATALOG.values() if not e.adapters), key=lambda e: e.gigabytes)


@dataclass(frozen=True)
class Verdict:
    good: bool
    summary: str
    advice: list[str]

    def __str__(self) -> str:
        if not self.advice:
            return f"{self.summary}\nThere is nothing to change."
        return "\n".join([self.summary, "What would help:", *(f"- {one}" for one in self.advice)])


def judge(
    settings: Settings, info: ModelInfo, key_p95_ms: float = 0, infills: bool = True
) -> Verdict:
    """`bench` knows how long keys really waited, and `doctor` whether a simple infill works."""
    sizes, slow = context_sizes(settings, info), list(_slowness(settings, info))
    if key_p95_ms > SLOW_KEY_LATENCIES * settings.latency_ms:
        slow.append(f"one key in twenty waited {key_p95_ms:,.0f} ms or more")
    faults, advice = [*slow], []
    if info.self_check and not info.self_check.fills_in:
        infills = False
        faults.append("it cannot fill in the middle")
        advice.append(_other_model_advice(settings))
    elif not infills:
        faults.append("it fails a simple infill")
        advice.append(_infill_advice(settings, info))
    if sizes.full < ENOUGH_TOKENS:
        faults.append("it sees too little of your code")
        advice.append(f"Take context_tokens out, or raise it to {ENOUGH_TOKENS} or more.")
    elif settings.context_tokens and sizes.seconds_to_full > MAX_GROWTH_SECONDS:
        advice.append("Lower context_tokens: so much is seldom reached, and costs battery.")
    waits_for_context = sizes.first < min(sizes.full, ENOUGH_TOKENS)
    if (slow or waits_for_context) and not info.endpoint:
        advice += _unused_hardware(settings, info)
    if slow:
        advice += _less_work(settings, info)
    elif infills and not info.endpoint:
        advice += _better_model(settings, info)

    if faults:
        opinion = f"That is not good: {', and '.join(faults)}."
    elif waits_for_context:
        opinion = "That is good enough: suggestions get better after a pause."
    else:
        opinion = "That is good."
    return Verdict(not faults, f"{_amount(info, sizes)} {opinion}", advice)


def _amount(info: ModelInfo, sizes: Sizes) -> str:
    where = f"At {info.endpoint}" if info.endpoint else "On this machine"
    first = f"{where}, {info.name} gets {sizes.first:,} tokens of context at a new place"
    if sizes.full == sizes.first:
        return f"{first}."
    return f"{first}, and {sizes.full:,} after {math.ceil(sizes.seconds_to_full)} s of idle time."


def _infill_advice(settings: Settings, info: ModelInfo) -> str:
    best = info.self_check.arrangement.layout if info.self_check else "anchored"
    if settings.as_served(info.self_check).layout != best:
        return f'Set layout = "{best}".'
    if info.endpoint:
        return "Have the server load a base code model."
    return _other_model_advice(settings)


def _other_model_advice(settings: Settings) -> str:
    if (name := settings.model or DEFAULT) in CATALOG:
        return f"Its file may be damaged: run `fim-lsp models remove {name}`, and pull it again."
    return f"Use a base code model: {_use(CATALOG[DEFAULT])}"


def _slowness(settings: Settings, info: ModelInfo) -> Iterator[str]:
    seconds = ENOUGH_TOKENS * info.prompt_token_ms / 1000
    if seconds > PAUSE_SECONDS:
        yield f"it takes {math.ceil(seconds)} s to read the {ENOUGH_TOKENS} tokens that matter most"
    if writes_slowly(settings, info):
        yield "it writes so slowly that suggestions will be short"


def writes_slowly(settings: Settings, info: ModelInfo) -> bool:
    return USEFUL_TOKENS * info.answer_token_ms > settings.latency_ms


def gpu_build_advice() -> str | None:
    if (wanted := gpu_backend()) and not built_backends():
        return f"Run `{reinstall_command(gpu=wanted)}`."
    return None


def _unused_hardware(settings: Settings, info: ModelInfo) -> Iterator[str]:
    if settings.gpu_layers == 0 and built_backends():
        yield "Take gpu_layers out, so that the GPU is used."
    if info.gpu:
        return
    # This loads llama.cpp, which is safe only now that an engine has shown the build to work.
    from fim_lsp.engine.llama.context import default_threads

    if settings.threads not in (None, best := default_threads()):
        yield f"Take the threads setting out: this machine suits {best}, not {settings.threads}."
    if cure := gpu_build_advice():
        yield f"Use your GPU. {cure}"
    elif unused := unused_vector_sets(info.features):
        command = reinstall_command(native=True)
        yield f"Build for this processor's {', '.join(unused)}: run `{command}`."


def _less_work(settings: Settings, info: ModelInfo) -> Iterator[str]:
    if info.endpoint:
        yield "Use a nearer or faster server, or have it load a smaller model."
    else:
        if (busy := psutil.cpu_percent(interval=0.2)) > BUSY_PERCENT:
            yield f"Close busy programs, which use {busy:.0f}% of the CPU, and run this again."
        size = _gigabytes(settings)
        if smaller := [one for one in _BY_SIZE if 1.5 * one.gigabytes < size]:
            fast = [e for e in smaller if not any(_slowness(settings, _scaled(info, e, size)))]
            yield f"Use a smaller model: {_use(fast[-1] if fast else smaller[0])}"
        else:
            yield "If you have a faster machine, run llama-server there, and set endpoint."
    if writes_slowly(settings, info):
        wait = 10 * math.ceil(USEFUL_TOKENS * info.answer_token_ms / 10)
        yield f"Wait longer for longer suggestions: set latency_ms = {min(wait, 10_000)}."


def _better_model(settings: Settings, info: ModelInfo) -> Iterator[str]:
    """Advises only the next size, since its speed is a guess and free memory is not known."""
    if not (own := CATALOG.get(settings.model or DEFAULT)):
        return  # The user's own model may be better at their code than a larger one.
    if larger := next((one for one in _BY_SIZE if one.gigabytes > own.gigabytes), None):
        guess = _scaled(info, larger, own.gigabytes)
        quick = context_sizes(settings, guess).first >= ENOUGH_TOKENS
        if quick and not any(_slowness(settings, guess)):
            yield f"There is speed to spare for a larger model: {_use(larger)}"
        elif own.adapters:
            yield f"The starter is weak. For better but slower suggestions, {_use(larger)}"


def _gigabytes(settings: Settings) -> float:
    own = CATALOG.get(settings.model or DEFAULT)
    return own.gigabytes if own else expected_path(settings.model).stat().st_size / 1e9


def _scaled(info: ModelInfo, other: Entry, gigabytes: float) -> ModelInfo:
    """Guesses another model's speed: a token takes time in proportion to the model's size."""
    ratio = other.gigabytes / gigabytes
    return replace(
        info,
        prompt_token_ms=ratio * info.prompt_token_ms,
        answer_token_ms=ratio * info.answer_token_ms,
    )


def _use(entry: Entry) -> str:
    return f"run `fim-lsp models use {entry.name}` ({entry.gigabytes} GB, {entry.licence})."

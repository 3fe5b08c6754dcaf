"""Measures which attention kernel suits this machine and what a batch costs, and remembers both.

The measurement runs once, while the engine is idle, and later starts use it.
"""

import platform
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import llama_cpp.llama_cpp as llama

from fim_lsp.engine.decode.drafts import MAX_DRAFT_TOKENS
from fim_lsp.engine.llama.context import MAX_OUTPUTS, Context, Run
from fim_lsp.engine.llama.threads import LoadMeter
from fim_lsp.engine.measurements import MeasurementFile
from fim_lsp.engine.weights import Weights

VERSION = 1
# Drivers and power settings change unseen, so a measurement is repeated after this time.
FRESH_SECONDS = 7 * 24 * 3600
TIMING_MS = 100
SLOW_MS = 2000
# These are quick enough to time while the user waits for the first suggestion.
FEW_SIZES = (1, 2, 4, 8)
# Kernels work on tiles, so three tokens can cost more than four. Drafts avoid such sizes.
ALL_SIZES = tuple(range(1, MAX_DRAFT_TOKENS + 2))
# The attention kernels are compared on batches of these sizes, after so many tokens.
ATTENTION_SIZES, DEPTH = (1, 4, 32), 1024
SAMPLE_TOKENS = 16
# Timings count only if other programs left each thread this share of a CPU.
QUIET_SHARE = 0.85


@dataclass(frozen=True)
class Tuning:
    flash_attention: bool
    # The time of a batch by its size. The largest stands for reading a prompt.
    batch_ms: dict[int, float]


class TuningFile(MeasurementFile[Tuning]):
    """The measurement of one model, with this number of threads and this build, on this machine."""

    def __init__(self, model: Path, threads: int) -> None:
        build, version = llama.llama_print_system_info(), llama.llama_version()
        super().__init__(Tuning, VERSION, model, threads, build, platform.node(), version)

    def read(self) -> Tuning | None:
        """None if there is no sound and recent measurement."""
        if not (tuning := super().read()):
            return None
        sound = all(ms > 0 for ms in (tuning.batch_ms.get(1, 0), *tuning.batch_ms.values()))
        age = time.time() - self.path.stat().st_mtime
        return tuning if sound and age < FRESH_SECONDS else None


def time_batches(
    context: Context, sizes: tuple[int, ...], abort: Callable[[], bool] | None = None
) -> dict[int, float]:
    """Times these small batches, and a large one. The cache must be empty."""
    batch_ms = {size: _time_batch(context, size, 0, abort) for size in sizes}
    # A very slow machine is spared the large batch, which would hold up the start.
    if batch_ms[sizes[-1]] < SLOW_MS:
        many = context.batch_tokens // 4
        batch_ms[many] = _time_batch(context, many, 0, abort)
    return batch_ms


def measure(weights: Weights, threads: int, abort: Callable[[], bool]) -> Tuning | None:
    """None if other programs disturbed it. It uses contexts of its own."""
    meter = LoadMeter()
    with meter.watching():
        tuning = _compare_and_time(weights, threads, abort)
    return tuning if meter.take_free_cpus() >= QUIET_SHARE * threads else None


def _compare_and_time(weights: Weights, threads: int, abort: Callable[[], bool]) -> Tuning:
    cells = DEPTH + max(ATTENTION_SIZES)
    plain, flash = (Context(weights, cells, 1, threads, kernel) for kernel in (False, True))
    for context in (plain, flash):
        fill(context, DEPTH, abort)
    # A key runs batches of every size, so flash attention must win them all.
    wins = all(
        _time_batch(flash, size, SAMPLE_TOKENS, abort)
        < _time_batch(plain, size, SAMPLE_TOKENS, abort)
        for size in ATTENTION_SIZES
    )
    context = flash if wins else plain
    context.cut(0, 0)
    return Tuning(wins, time_batches(context, ALL_SIZES, abort))


def fill(context: Context, depth: int, abort: Callable[[], bool] | None = None) -> None:
    """Reading so many tokens would take seconds, so sequence 0 gets copies of a few cells."""
    context.evaluate([Run(0, 0, range(SAMPLE_TOKENS), 0)], abort, all_threads=True)
    sample = context.save(0, 0, SAMPLE_TOKENS)
    for _ in range(depth // SAMPLE_TOKENS - 1):
        context.load(0, sample)


def _time_batch(
    context: Context, size: int, position: int, abort: Callable[[], bool] | None
) -> float:
    """The best time of up to three tries, in milliseconds."""
    run = Run(0, position, range(size), size if size <= MAX_OUTPUTS else 1)
    times: list[float] = []
    # The first try of a context also pages its buffers and the weights in.
    while len(times) < 3 and (sum(times) < TIMING_MS or (size == 1 and len(times) < 2)):
        start = context.seconds
        context.evaluate([run], abort, all_threads=True)
        context.cut(0, position)
        times.append(1000 * (context.seconds - start))
    return min(times)

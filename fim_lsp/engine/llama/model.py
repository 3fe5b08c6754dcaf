"""A loaded model that answers requests, in the process that holds llama.cpp."""

import time
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import llama_cpp.llama_cpp as llama

from fim_lsp.catalog.entries import entries
from fim_lsp.catalog.locate import Progress
from fim_lsp.engine.decode.beams import decode_beams
from fim_lsp.engine.decode.drafts import Drafter
from fim_lsp.engine.interface import (
    MAX_ANSWER_TOKENS,
    Answer,
    Caller,
    Complete,
    EngineOptions,
    ModelInfo,
    Render,
    Request,
    Usage,
)
from fim_lsp.engine.llama.context import MAX_OUTPUTS, Context, Run, default_threads
from fim_lsp.engine.llama.scorer import SEQUENCES, SPARE_CELLS, Scorer
from fim_lsp.engine.notices import instruct_notice, recurrent_notice
from fim_lsp.engine.weights import Weights
from fim_lsp.errors import UserError
from fim_lsp.prompt.encoder import Encoder

MIN_CELLS = 4096
MAX_CELLS = 32768
# The KV cache holds what the machine reads in this time: four clients' wide prompts and an answer.
CACHE_MS = 12_000
# A machine that reads fewer tokens in that time gets small prompts, which fit in MIN_CELLS.
QUICK_CELLS = 10_240
TIMING_MS = 100
SLOW_MS = 2000


class LocalModel:
    def __init__(self, path: Path, options: EngineOptions, progress: Progress) -> None:
        weights = Weights(path, options.gpu_layers, partial(progress, "Loading the model"))
        threads = options.threads or default_threads()
        cells = options.cache_tokens or MIN_CELLS
        self.vocabulary = weights.vocabulary
        self.context = Context(weights, cells, SEQUENCES, threads)
        # What a small batch costs differs from one CPU to another, and decides whether drafts pay.
        self.batch_ms = {size: self._time_batch(size) for size in (1, 2, 4, 8)}
        # A very slow machine is spared the large batch, which would hold up the start.
        many = self.context.batch_tokens // 4 if self.batch_ms[8] < SLOW_MS else 8
        self.batch_ms[many] = self.batch_ms.get(many) or self._time_batch(many)
        notice = _notice(path, weights)
        self.info = ModelInfo(
            name=path.stem,
            family=weights.family.name,
            gpu=weights.gpu,
            threads=threads,
            features=llama.llama_print_system_info().decode(),
            prompt_token_ms=self.batch_ms[many] / many,
            answer_token_ms=self.batch_ms[1],
            notice=notice,
            model_notice=notice,
        )
        affordable = min(int(CACHE_MS / self.info.prompt_token_ms) // 256 * 256, MAX_CELLS)
        if not options.cache_tokens and affordable >= QUICK_CELLS:
            with suppress(UserError):  # Without the memory for it, the small one will do.
                self.context, cells = Context(weights, affordable, SEQUENCES, threads), affordable
        self.scorer = Scorer(self.context, self.info.prompt_token_ms)
        trained = max(weights.trained_tokens - MAX_ANSWER_TOKENS, weights.trained_tokens // 2)
        limit = min(trained, cells * 3 // 4)
        self._answer_cells = cells - limit
        self.encoder = Encoder(weights.vocabulary, weights.family, limit)

    def release(self, client: int) -> None:
        self.scorer.slots.release(client)

    def run(self, request: Request, caller: Caller) -> Answer:
        start, model_start = time.perf_counter(), self.context.seconds
        prompt = self.encoder.encode(request.hole)
        if isinstance(request, Render):
            return Answer((), Usage(len(prompt.tokens)), self.encoder.render(prompt))
        if isinstance(request, Complete):
            width, drafter = request.candidates, self._drafter(request)
            most = min(request.max_tokens, self._answer_cells // width - SPARE_CELLS)
            usage = self.scorer.begin(prompt, width * (most + SPARE_CELLS), caller)
            request = replace(request, max_tokens=most)
            found = decode_beams(request, prompt.pending, self.scorer, self.vocabulary, drafter)
        else:
            usage, found = self.scorer.begin(prompt, SPARE_CELLS, caller), []
            self.scorer.after(())
        usage.model_ms = 1000 * (self.context.seconds - model_start)
        usage.engine_ms = 1000 * (time.perf_counter() - start)
        return Answer(tuple(found), usage)

    def _drafter(self, request: Complete) -> Drafter | None:
        if self.context.recurrent:  # It could not take a wrong draft back.
            return None
        sources = request.hole.frame.suffix + request.drafts + request.hole.frame.head
        return Drafter(self.vocabulary, sources, request.hole.tail, self.batch_ms)

    def _time_batch(self, size: int) -> float:
        """The best time of up to three tries, in milliseconds."""
        times: list[float] = []
        # The very first try also pages the weights in.
        while len(times) < 3 and (sum(times) < TIMING_MS or (size == 1 and len(times) < 2)):
            start = self.context.seconds
            self.context.evaluate([Run(0, 0, range(size), size if size <= MAX_OUTPUTS else 1)])
            self.context.cut(0, 0)
            times.append(1000 * (self.context.seconds - start))
        return min(times)


def _notice(path: Path, weights: Weights) -> str:
    metadata = " ".join(weights.describe(f"general.{key}") for key in ("name", "finetune"))
    instruct = instruct_notice(path.stem, metadata, weights.ends_turns)
    # A model from `tune` keeps its base's metadata, but has been trained to fill gaps.
    if instruct and any(entry.path.resolve() == path.resolve() for entry in entries().values()):
        instruct = ""
    return f"{instruct} {recurrent_notice(path.stem)}".strip() if weights.recurrent else instruct

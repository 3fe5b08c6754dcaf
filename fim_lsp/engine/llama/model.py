"""A loaded model that answers tasks, in the process that holds llama.cpp."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import llama_cpp.llama_cpp as llama

from fim_lsp.catalog.entries import entries
from fim_lsp.catalog.locate import Progress
from fim_lsp.engine.decode.beams import decode_beams
from fim_lsp.engine.decode.drafts import Drafter
from fim_lsp.engine.decode.greedy import decode_greedily
from fim_lsp.engine.interface import (
    MAX_ANSWER_TOKENS,
    Answer,
    Candidate,
    Complete,
    EngineOptions,
    Lane,
    ModelInfo,
    Render,
    Request,
    Usage,
)
from fim_lsp.engine.llama.context import MAX_OUTPUTS, Context, Run, default_threads
from fim_lsp.engine.llama.scorer import SEQUENCES, SPARE_CELLS, Scorer
from fim_lsp.engine.notices import instruct_notice, joined, recurrent_notice
from fim_lsp.engine.weights import Weights
from fim_lsp.errors import UserError
from fim_lsp.prompt.encoder import Encoder

MIN_CELLS = 4096
MAX_CELLS = 32768
# Four clients' wide prompts and an answer take what the machine reads in this time.
CACHE_MS = 12_000
# A machine that reads fewer in that time gets the smallest wide prompts.
QUICK_CELLS = 10_240
TIMING_MS = 100
SLOW_MS = 2000


class LocalModel:
    def __init__(self, path: Path, options: EngineOptions, progress: Progress) -> None:
        weights = Weights(
            path, options.gpu_layers, lambda done: progress("Loading the model", done)
        )
        threads = options.threads or default_threads()
        cells = options.cache_tokens or MIN_CELLS
        self.vocabulary = weights.vocabulary
        self.context = Context(weights, cells, SEQUENCES, threads)
        # Small batches are not cheap on a CPU, and how dear they are differs from one to another.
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
        self.forget()
        trained = max(weights.trained_tokens - MAX_ANSWER_TOKENS, weights.trained_tokens // 2)
        limit = min(trained, cells * 3 // 4)
        self._answer_cells = cells - limit
        self.encoder = Encoder(weights.vocabulary, weights.family, limit)

    def forget(self) -> None:
        """Empties the caches."""
        for sequence in range(SEQUENCES):
            self.context.cut(sequence, 0)
        self.scorer = Scorer(self.context, self.info.prompt_token_ms)

    def release(self, client: int) -> None:
        self.scorer.slots.release(client)

    def run(
        self,
        request: Request,
        interrupted: Callable[[], bool] = bool,
        client: int = 0,
        lane: Lane = "waited",
    ) -> Answer:
        start, model_start = time.perf_counter(), self.context.seconds
        prompt = self.encoder.encode(request.hole)
        if isinstance(request, Render):
            return Answer((), Usage(len(prompt.tokens)), self.encoder.render(prompt))
        candidates: list[Candidate] = []
        if isinstance(request, Complete):
            most = self._answer_cells // request.candidates - SPARE_CELLS
            request = replace(request, max_tokens=min(request.max_tokens, most))
            room = request.candidates * (request.max_tokens + SPARE_CELLS)
            usage = self.scorer.begin(prompt, room, interrupted, client, lane)
            if request.candidates > 1:
                candidates = decode_beams(request, prompt.pending, self.scorer, self.vocabulary)
            else:
                drafter = self._drafter(request)
                candidates = [
                    decode_greedily(request, prompt.pending, self.scorer, self.vocabulary, drafter)
                ]
        else:
            usage = self.scorer.begin(prompt, SPARE_CELLS, interrupted, client, lane)
            self.scorer.after(())
        usage.model_ms = 1000 * (self.context.seconds - model_start)
        usage.engine_ms = 1000 * (time.perf_counter() - start)
        return Answer(tuple(candidates), usage)

    def _drafter(self, request: Complete) -> Drafter | None:
        if self.context.recurrent:  # A wrong draft could not be taken back.
            return None
        sources = request.hole.frame.suffix + request.drafts + request.hole.frame.head
        return Drafter(self.vocabulary, sources, request.hole.tail, self.batch_ms)

    def _time_batch(self, size: int) -> float:
        """Milliseconds; the best of a few tries, where those are quick."""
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
    # What `tune` wrote has its base's metadata, but has been taught to fill gaps.
    if instruct and any(entry.path.resolve() == path.resolve() for entry in entries().values()):
        instruct = ""
    return joined(instruct, recurrent_notice(path.stem) if weights.recurrent else "")

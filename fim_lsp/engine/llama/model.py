"""A loaded model that answers requests, in the process that holds llama.cpp."""

import math
import time
from collections.abc import Callable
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
    UNREAD,
    Answer,
    Caller,
    Complete,
    EngineOptions,
    ModelInfo,
    Render,
    Request,
    Score,
    Usage,
)
from fim_lsp.engine.llama.checker import Checker
from fim_lsp.engine.llama.context import Context, default_threads
from fim_lsp.engine.llama.likelihood import score
from fim_lsp.engine.llama.parking import Parking
from fim_lsp.engine.llama.scorer import SEQUENCES, SPARE_CELLS, Scorer
from fim_lsp.engine.llama.tuning import FEW_SIZES, TuningFile, measure, time_batches
from fim_lsp.engine.notices import instruct_notice, recurrent_notice
from fim_lsp.engine.selfcheck import SelfCheckFile
from fim_lsp.engine.weights import Weights
from fim_lsp.errors import UserError
from fim_lsp.prompt.encoder import Encoder

MIN_CELLS = 4096
# Unless its size is set, the cache grows when a prompt needs it, up to this.
MAX_CELLS = 49_152
PARKED_TOKENS = 24_576
# The rest of the cache is for the answers.
PROMPT_SHARE = 0.75


class LocalModel:
    def __init__(self, path: Path, options: EngineOptions, progress: Progress) -> None:
        weights = Weights(path, options.gpu_layers, partial(progress, "Loading the model"))
        threads = options.threads or default_threads()
        self.vocabulary, self._weights = weights.vocabulary, weights
        self._tuning_file = TuningFile(path, threads)
        # A GPU needs no choice of kernel, and a recurrent model's state cannot be copied together.
        tunable = not weights.gpu and not weights.recurrent
        tuning = self._tuning_file.read() if tunable else None
        self._needs_tuning = tunable and not tuning
        flash = tuning is not None and tuning.flash_attention
        self.context = Context(
            weights, options.cache_tokens or MIN_CELLS, SEQUENCES, threads, flash
        )
        self.encoder = encoder_for(weights, options.cache_tokens or MAX_CELLS)
        # What a small batch costs differs from one CPU to another, and decides whether drafts pay.
        self.batch_ms = tuning.batch_ms if tuning else time_batches(self.context, FEW_SIZES)
        many = max(self.batch_ms)
        notice = _notice(path, weights)
        parking = Parking(self.context, options.cache_tokens or PARKED_TOKENS)
        # Such a model cannot go back into a text, or reads the suffix before it.
        rereads = weights.recurrent or weights.family.suffix_first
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
            frame_tokens=self.encoder.frame_room,
            segment_tokens=0 if rereads else parking.capacity(),
            self_check=SelfCheckFile(path).read(),
        )
        self.scorer = Scorer(self.context, parking, self.info)
        self._has_holes = bool(holes := options.known_holes)
        self._checker = Checker(path, holes, self.context, self.scorer, self.vocabulary)
        if options.check_at_once and not self.info.self_check:
            progress("Checking the model", 0.0)
            self.info = replace(self.info, self_check=self._checker.run(self.encoder, bool))

    def release(self, client: int) -> None:
        self.scorer.slot.release(client)

    def idle(self, interrupted: Callable[[], bool]) -> None:
        """Checks the model, or else measures the machine. It goes on after an interruption."""
        if self._has_holes and not self.info.self_check:
            found = self._checker.run_alone(self.encoder, interrupted)
            self.info = replace(self.info, self_check=found)
        elif self._needs_tuning:
            with suppress(UserError):  # There may be no memory for further contexts.
                if tuning := measure(self._weights, self.info.threads, interrupted):
                    self._tuning_file.write(tuning)
            self._needs_tuning = False

    def run(self, request: Request, caller: Caller) -> Answer:
        start, model_start = time.perf_counter(), self.context.seconds
        prompt = self.encoder.encode(request.hole)
        if isinstance(request, Render):
            text, unread = self.encoder.render(prompt), self.scorer.slot.unread(prompt)
            return Answer((), Usage(len(prompt.tokens)), text, unread)
        most = request.max_unread if isinstance(request, Complete) else None
        if most is not None and self.scorer.slot.unread(prompt) > most:
            return Answer((UNREAD,), Usage(len(prompt.tokens)))
        usage, found = self.scorer.begin(prompt, caller), []
        if len(prompt.tokens) > self.context.cells * PROMPT_SHARE:
            self._grow(len(prompt.tokens))
            return self.run(request, caller)
        if isinstance(request, Complete):
            room = (self.context.cells - len(prompt.tokens)) // request.candidates - SPARE_CELLS
            request = replace(request, max_tokens=min(request.max_tokens, room))
            drafter = self._drafter(request)
            found = decode_beams(request, prompt.pending, self.scorer, self.vocabulary, drafter)
        elif isinstance(request, Score):
            found = [score(t, prompt.pending, self.scorer, self.vocabulary) for t in request.texts]
        else:
            self.scorer.warm()
        usage.model_ms = 1000 * (self.context.seconds - model_start)
        usage.engine_ms = 1000 * (time.perf_counter() - start)
        return Answer(tuple(found), usage)

    def _grow(self, prompt_tokens: int) -> None:
        self.scorer.slot.empty()
        try:
            self.context.resize(math.ceil(prompt_tokens / PROMPT_SHARE / MIN_CELLS) * MIN_CELLS)
        except UserError:  # There is no memory for it, so prompts are cut to fit.
            self.encoder = encoder_for(self._weights, self.context.cells)

    def _drafter(self, request: Complete) -> Drafter | None:
        if self.context.recurrent:  # It could not take a wrong draft back.
            return None
        sources = request.hole.frame.suffix + request.drafts + request.hole.frame.head
        typed, deadline_ms = request.hole.tail, request.deadline_ms
        return Drafter(self.vocabulary, sources, typed, self.batch_ms, deadline_ms)


def encoder_for(weights: Weights, cells: int) -> Encoder:
    """It limits prompts to what the model was trained on, and to a cache of this size."""
    trained = weights.trained_tokens
    limit = min(max(trained - MAX_ANSWER_TOKENS, trained // 2), int(cells * PROMPT_SHARE))
    return Encoder(weights.vocabulary, weights.family, limit)


def _notice(path: Path, weights: Weights) -> str:
    metadata = " ".join(weights.describe(f"general.{key}") for key in ("name", "finetune"))
    instruct = instruct_notice(path.stem, metadata, weights.ends_turns)
    # A model from `tune` keeps its base's metadata, but has been trained to fill gaps.
    if instruct and any(entry.path.resolve() == path.resolve() for entry in entries().values()):
        instruct = ""
    return f"{instruct} {recurrent_notice(path.stem)}".strip() if weights.recurrent else instruct

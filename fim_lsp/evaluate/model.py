"""Runs the model in the command's own process, with the server's encoder but no filters."""

import hashlib
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fim_lsp.catalog.locate import Progress, locate
from fim_lsp.engine.interface import EngineOptions
from fim_lsp.engine.llama.context import Context, default_threads
from fim_lsp.engine.llama.likelihood import Reader, log_likelihood
from fim_lsp.engine.llama.model import MIN_CELLS, encoder_for
from fim_lsp.engine.llama.sampling import ABREAST, Sampling, sample
from fim_lsp.engine.selfcheck import SelfCheckFile
from fim_lsp.engine.weights import Weights
from fim_lsp.errors import UserError
from fim_lsp.evaluate.prompts import MAX_CHARS_PER_TOKEN, Style, count_chars, cut_around
from fim_lsp.evaluate.runs import ModelRecord, Result
from fim_lsp.prompt.encoder import Encoder, Prompt
from fim_lsp.prompt.hole import Hole

# This leaves room for the sentinels, BOS, and extra tokens where the prompt's parts meet.
OVERHEAD_TOKENS = 16
SPARE_CELLS = 256
# A context gives as many rows of logits in a batch as it has sequences.
OUTPUTS = 64


class Score(NamedTuple):
    # The loss is in nats, summed over the characters and tokens that were scored.
    loss: float
    chars: int
    tokens: int
    cut: bool


class Middle(NamedTuple):
    text: str
    # This is true if the model wrote an end token, and false if it ran out of tokens.
    ended: bool
    mean_log_probability: float


def describe(path: Path, threads: int, gpu: bool) -> ModelRecord:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return ModelRecord(name=path.stem, sha256=digest, threads=threads, gpu=gpu)


class RawModel:
    def __init__(
        self,
        options: EngineOptions,
        context: int,
        progress: Progress,
        sampling: Sampling | None = None,
        needs_fim: bool = True,
        serves: bool = False,
    ) -> None:
        """`context` is the most tokens that a prompt and its answer may take together.

        Only a model that `serves` has room for the server's prompts, whose size is an estimate.
        """
        if options.endpoint:
            raise UserError(
                "This measure needs all of a model's logits, which an endpoint does not give. "
                "Give --model, or run `fim-lsp eval humaneval --fill editor`."
            )
        path, threads = locate(options.model, progress), options.threads or default_threads()
        loading = partial(progress, "Loading the model")
        weights = Weights(path, options.gpu_layers, loading, needs_fim=needs_fim)
        self._weights, self._vocabulary = weights, weights.vocabulary
        self.record = describe(path, threads, weights.gpu)
        self.context = min(context, weights.trained_tokens)
        if sampling and sampling.max_tokens > self.context // 2:
            raise UserError(
                f"--max-tokens may take half of the context of {self.context} tokens. Lower it."
            )
        answers = min(sampling.samples, ABREAST) * sampling.max_tokens if sampling else 0
        cells = self.context + answers + SPARE_CELLS
        cells = max(2 * cells, MIN_CELLS) if serves else cells
        self._server_encoder = encoder_for(weights, cells)
        self.self_check = SelfCheckFile(path).read()
        self.reader = Reader(Context(weights, cells, OUTPUTS, threads), OUTPUTS)
        # The papers' prompts name neither repository nor file.
        family = replace(weights.family, repository=None, file=None)
        self._encoder = Encoder(weights.vocabulary, family, sys.maxsize)
        self._ends = self._vocabulary.control_ids - {
            self._vocabulary.controls.get(spelling) for spelling in family.tokens
        }

    def prompt(self, prefix: str, suffix: str, style: Style, answer: int) -> tuple[Prompt, bool]:
        """Returns a prompt that leaves room for `answer` tokens, and whether text was cut."""
        room = self.context - answer - OVERHEAD_TOKENS
        kept = cut_around(self._vocabulary, prefix, suffix, room)
        return self._encoder.encode(style.hole(*kept)), kept != (prefix, suffix)

    def score(self, prefix: str, middle: str, suffix: str, style: Style) -> Score:
        def prompt(heal: bool, answer: int) -> tuple[Prompt, bool]:
            return self.prompt(prefix, suffix, replace(style, heal=style.heal and heal), answer)

        return self._score(prompt, middle)

    def score_served(self, hole: Hole, middle: str) -> Score:
        def prompt(heal: bool, _: int) -> tuple[Prompt, bool]:
            frame = replace(hole.frame, heal=heal)
            return self._server_encoder.encode(Hole(frame, hole.tail)), False

        return self._score(prompt, middle)

    def _score(self, make: Callable[[bool, int], tuple[Prompt, bool]], middle: str) -> Score:
        """Scores only as much of the middle as fits in half of the context."""
        tokens = self._first(middle, self.context // 2)
        scored = middle[: count_chars(self._vocabulary, tokens)]
        if not scored:
            return Score(0.0, 0, 0, False)
        # Healing may back up into a multi-byte character, whose rest cannot be tokenized.
        for heal in (True, False):
            prompt, cut = make(heal, len(tokens))
            answer = self._vocabulary.encode(prompt.pending.decode(errors="ignore") + scored)
            if self._vocabulary.decode(answer).startswith(prompt.pending):
                break
        loss = -log_likelihood(self.reader, prompt, answer, self._vocabulary)
        return Score(loss, len(scored), len(answer), cut or scored != middle)

    def score_left_to_right(self, text: str) -> Score:
        """Without BOS, nothing predicts the first token, so it is left out."""
        bos = [] if self._vocabulary.bos is None else [self._vocabulary.bos]
        tokens = self._first(text, self.context - len(bos))
        first, *rest = bos + tokens
        if not rest:
            return Score(0.0, 0, 0, False)
        loss = -log_likelihood(self.reader, Prompt([first], b"", 0), rest, self._vocabulary)
        cut = count_chars(self._vocabulary, tokens) < len(text)
        return Score(loss, count_chars(self._vocabulary, rest), len(rest), cut)

    def write(self, prompt: Prompt, how: Sampling, random: np.random.Generator) -> list[Middle]:
        middles = []
        for one in sample(self.reader, prompt, self._vocabulary, how, random):
            text = b"".join(map(self._vocabulary.text_of, one.tokens))[len(prompt.pending) :]
            mean = one.log_probability / len(one.tokens)
            middles.append(Middle(text.decode(errors="ignore"), one.tokens[-1] in self._ends, mean))
        return middles

    def timed(self, score: Callable[[], Score], row: int, **names: str) -> Result:
        evaluated, reused, start = self.reader.evaluated, self.reader.reused, time.perf_counter()
        figures = score()._asdict() | {
            "ms": round(1000 * (time.perf_counter() - start), 1),
            "evaluated": self.reader.evaluated - evaluated,
            "reused": self.reader.reused - reused,
        }
        return Result.model_validate({"row": row} | names | figures)

    def _first(self, text: str, room: int) -> list[int]:
        return self._vocabulary.encode(text[: room * MAX_CHARS_PER_TOKEN])[:room]

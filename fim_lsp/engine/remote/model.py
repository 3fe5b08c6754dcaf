"""Answers tasks from a server, with the prompt, healing and stopping rules of a local model."""

import math
import secrets
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from urllib.parse import urlsplit

import numpy as np
from numpy.typing import NDArray

from fim_lsp.engine.decode.beams import decode_beams
from fim_lsp.engine.decode.greedy import decode_greedily
from fim_lsp.engine.decode.healing import heal
from fim_lsp.engine.decode.model import Tokens
from fim_lsp.engine.interface import (
    Answer,
    Candidate,
    Complete,
    Lane,
    ModelInfo,
    Render,
    Request,
    Usage,
    Warm,
)
from fim_lsp.engine.notices import instruct_notice
from fim_lsp.engine.remote.dialects import Json, dialect_of
from fim_lsp.engine.remote.logprobs import LogprobCache, Network, chunks
from fim_lsp.engine.remote.server import Server
from fim_lsp.engine.remote.text import Lexicon, loose_ends, masked, unmasked
from fim_lsp.errors import UserError
from fim_lsp.prompt.encoder import Encoder
from fim_lsp.prompt.families import find_family
from fim_lsp.prompt.hole import Budget, Hole

BYTES_PER_TOKEN = 4
# A request writes for this long, or for a round trip. The next must wait for its end.
REQUEST_MS = 40
MAX_REQUEST_TOKENS = 32
TIMED_LINES = 12


@dataclass(frozen=True)
class _SparseDistribution:
    """Tokens that the server did not name have no chance."""

    lexicon: Lexicon
    named: dict[int, float]

    @property
    def probabilities(self) -> NDArray[np.float32]:
        dense = np.zeros(len(self.lexicon.pieces), np.float32)
        dense[list(self.named)] = list(self.named.values())
        return dense


@dataclass(frozen=True)
class _Continuation:
    lexicon: Lexicon
    prompt: list[int]
    ask: Callable[[str], dict[str, float]]

    def after(self, answer: Tokens, draft: object = None) -> _SparseDistribution:
        named = self.ask(self.lexicon.spell([*self.prompt, *answer]))
        return _SparseDistribution(
            self.lexicon, {self.lexicon.learn(text): p for text, p in named.items()}
        )

    def after_each(self, answers: Sequence[Tokens]) -> list[_SparseDistribution]:
        return [self.after(answer) for answer in answers]


class RemoteModel:
    def __init__(self, url: str, name: str | None) -> None:
        self._server, network = Server(url), Network()
        network.start(self._connect(name)).result()
        stream = partial(chunks, self._server, self._dialect, self._name)
        tokens = math.ceil(max(REQUEST_MS, self._round_trip_ms) / self.info.answer_token_ms)
        self._logprobs = LogprobCache(network, stream, min(tokens, MAX_REQUEST_TOKENS))

    def release(self, client: int) -> None:
        """It has one client, and ends with it."""

    def run(
        self,
        request: Request,
        interrupted: Callable[[], bool] = bool,
        client: int = 0,
        lane: Lane = "waited",
    ) -> Answer:
        start, usage = time.perf_counter(), Usage()
        hole, has_mask = masked(request.hole)
        frame, typed = hole.frame, hole.tail
        sizes = frame.budget.head, frame.budget.suffix, frame.budget.passages
        frame = replace(frame, budget=Budget(*(BYTES_PER_TOKEN * n for n in sizes)), heal=False)

        def oracle(pending: str) -> _Continuation:
            prompt = self._encoder.encode(Hole(frame, typed.removesuffix(pending)))
            return _Continuation(self._lexicon, prompt.tokens, ask)

        def ask(text: str) -> dict[str, float]:
            return self._logprobs.after(text, frame, usage, interrupted)

        if isinstance(request, Render):
            return Answer((), usage, self._lexicon.spell(oracle("").prompt))
        candidates: list[Candidate] = []
        # Healing can only choose among the tokens that the server names, so it may have to do less.
        for end in loose_ends(typed):
            scorer, pending = oracle(end), end.encode(errors="replace")
            scorer.after(())
            if (
                isinstance(request, Warm)
                or not end
                or heal(pending, scorer.after, self._lexicon, 1)
            ):
                break
        if isinstance(request, Complete) and request.candidates > 1:
            candidates = decode_beams(request, pending, scorer, self._lexicon)
        elif isinstance(request, Complete):
            candidates = [decode_greedily(request, pending, scorer, self._lexicon)]
        usage.engine_ms = usage.model_ms = 1000 * (time.perf_counter() - start)
        return Answer(tuple(unmasked(one, has_mask) for one in candidates), usage)

    async def _connect(self, wanted: str | None) -> None:
        server = self._server
        with server.explained():
            model = self._choose((await server.call("/v1/models", None))["data"] or [], wanted)
            self._name, self._dialect = str(model["id"]), dialect_of(model)
            spellings, limit = await self._dialect.inspect(server.call, model)
        if not (family := find_family(spellings, self._name)):
            raise UserError(
                f"{self._name} at {server.url} has no fill-in-the-middle tokens. "
                "Serve a base code model there."
            )
        self._lexicon = Lexicon(family)
        self._encoder = Encoder(self._lexicon, family, int(limit))
        await self._time("1")  # Ollama loads the model only now.
        near, _, few = await self._time("2")
        self._round_trip_ms = near
        # The start is new, so that no cache holds it.
        lines = (f"n{row} = {row}\n" for row in range(TIMED_LINES))
        far, step, many = await self._time(f"{secrets.token_hex(4)} = 0\n{''.join(lines)}")
        self.info = ModelInfo(
            name=self._name,
            family=family.name,
            gpu=False,
            threads=0,
            features=self._dialect.name,
            prompt_token_ms=max(far - near, 1) / max(many - few, 1),
            answer_token_ms=step or near,
            endpoint=urlsplit(server.url).netloc,
            notice=instruct_notice(self._name),
            model_notice=instruct_notice(self._name),
        )

    def _choose(self, models: list[Json], wanted: str | None) -> Json:
        fitting = [one for one in models if not wanted or one["id"] in (wanted, f"{wanted}:latest")]
        if len(fitting) != 1:
            names = ", ".join(str(one["id"]) for one in models) or "no model"
            raise UserError(f"{self._server.url} serves {names}. Name one in endpoint_model.")
        return fitting[0]

    async def _time(self, prompt: str) -> tuple[float, float, int]:
        """Milliseconds to the first token and for each further one, and the prompt's tokens."""
        start, times, tokens = time.perf_counter(), [], 0
        async for chunk in chunks(self._server, self._dialect, self._name, prompt, 6):
            times += [1000 * (time.perf_counter() - start)] * len(chunk.steps)
            tokens = chunk.prompt[0] if chunk.prompt else tokens
        times = times or [1000 * (time.perf_counter() - start)]
        return times[0], (times[-1] - times[0]) / max(len(times) - 1, 1), tokens

"""The likeliest tokens after a text, from short greedy streams that are remembered."""

import asyncio
import math
import time
from collections import OrderedDict
from collections.abc import AsyncIterator, Callable, Coroutine
from concurrent.futures import Future
from contextlib import aclosing
from threading import Event, Thread, Timer
from typing import Any, TypeVar

from fim_lsp.engine.interface import Interrupted, Usage
from fim_lsp.engine.remote.dialects import PART_OF_A_CHARACTER, Chunk, Dialect, Step
from fim_lsp.engine.remote.server import Server
from fim_lsp.engine.remote.text import END

T = TypeVar("T")

REMEMBERED = 2048
# Servers hold a character back until it is whole, which may take this many tokens.
CHARACTER_TOKENS = 8
POLL_SECONDS = 0.005
# Each key cancels the last one's task just before it brings its own.
GRACE_SECONDS = 0.05
# An earlier request is not waited for beyond this; its connection may have died unnoticed.
STUCK_SECONDS = 10


class Network:
    """A loop in a thread of its own, where a request can be dropped at any point."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        Thread(target=self._loop.run_forever, daemon=True).start()

    def start(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)


async def chunks(
    server: Server, dialect: Dialect, model: str, prompt: str, tokens: int
) -> AsyncIterator[Chunk]:
    body = {"model": model, "prompt": prompt} | dialect.body(tokens)
    with server.explained():
        async with aclosing(server.stream(dialect.route, body)) as events:
            async for event in events:
                yield dialect.read(event)


class Forecast:
    """Has one request out at a time.

    A second would find the slot that holds its prompt busy, and be read from the start in another.
    So a request in the same frame is waited for, and any other is dropped by disconnecting.
    """

    def __init__(
        self, network: Network, stream: Callable[[str, int], AsyncIterator[Chunk]], tokens: int
    ) -> None:
        """Each request asks `stream` for so many tokens."""
        self._network, self._stream, self._tokens = network, stream, tokens
        self._known: OrderedDict[int, dict[str, float]] = OrderedDict()
        self._news = Event()
        self._flight: Future[None] | None = None
        self._frame: object = None
        self._sent_at = 0.0
        self._hang_up: Timer | None = None

    def after(
        self, text: str, frame: object, usage: Usage, interrupted: Callable[[], bool]
    ) -> dict[str, float]:
        if self._hang_up and frame == self._frame:
            self._hang_up.cancel()
        own = None
        while True:
            self._news.clear()
            landed = not self._flight or self._flight.done()
            if known := self._known.get(hash(text)):
                return known
            if interrupted():
                if self._flight and not landed:
                    self._hang_up = Timer(GRACE_SECONDS, self._flight.cancel)
                    self._hang_up.start()
                raise Interrupted
            if own and landed:
                own.result()
                return {END: 1e-9}  # The server had nothing whole to say.
            stuck = not own and time.monotonic() > self._sent_at + STUCK_SECONDS
            if landed or stuck or self._frame != frame:
                if self._flight:
                    self._flight.cancel()
                self._flight = own = self._network.start(self._fetch(text, usage))
                self._flight.add_done_callback(lambda _: self._news.set())
                self._frame, self._sent_at = frame, time.monotonic()
            self._news.wait(POLL_SECONDS)

    async def _fetch(self, text: str, usage: Usage) -> None:
        await self._follow(text, self._tokens, usage)
        if hash(text) not in self._known:
            await self._follow(text, CHARACTER_TOKENS, usage)

    async def _follow(self, text: str, tokens: int, usage: Usage) -> None:
        counted, held = False, list[Step]()
        async for chunk in self._stream(text, tokens):
            if chunk.prompt and not counted:
                counted, usage.prompt_tokens = True, usage.prompt_tokens or chunk.prompt[0]
                usage.prompt_evaluated += chunk.prompt[0] - chunk.prompt[1]
            held += chunk.steps
            chosen = [step.chosen for step in held]
            if END not in chosen and "".join(chosen) != chunk.text:
                if not chunk.text and not chunk.ended:
                    continue
                # A character came in several tokens, which count as one.
                odds = math.prod(step.probabilities[step.chosen] for step in held)
                held = [Step(chunk.text, {chunk.text: odds})]
            for step in [*held, *[Step(END, {END: 1.0})] * chunk.ended]:
                usage.answer_evaluated += 1
                self._remember(text, step)
                text += step.chosen or "\0"  # Nothing after an end is ever asked for.
            held = []

    def _remember(self, text: str, step: Step) -> None:
        whole = {t: p for t, p in step.probabilities.items() if PART_OF_A_CHARACTER not in t}
        self._known.setdefault(hash(text), whole)
        if len(self._known) > REMEMBERED:
            self._known.popitem(last=False)
        self._news.set()

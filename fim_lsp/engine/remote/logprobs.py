"""The likeliest tokens after a text, from short greedy streams that are remembered."""

import asyncio
import math
from collections import OrderedDict
from collections.abc import AsyncIterator, Callable, Coroutine
from concurrent.futures import Future
from contextlib import aclosing
from threading import Event, Thread, Timer
from typing import Any, TypeVar

from fim_lsp.engine.interface import Interrupted, Usage
from fim_lsp.engine.remote.dialects import PART_OF_A_CHARACTER, BadReply, Chunk, Dialect, Step
from fim_lsp.engine.remote.server import Server
from fim_lsp.engine.remote.text import END

T = TypeVar("T")

REMEMBERED = 2048
# Servers hold a character back until it is whole, which may take this many tokens.
CHARACTER_TOKENS = 8
POLL_SECONDS = 0.005
# Each key cancels the last one's task just before it brings its own.
GRACE_SECONDS = 0.05
# llama-server takes neither token of so short an answer from its draft model.
UNDRAFTED_TOKENS = 2
# Stands for a probability that the server did not give.
UNKNOWN_PROBABILITY = 1e-9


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
        wrote = False
        async with aclosing(server.stream(dialect.route, body, dialect.loads_on_demand)) as events:
            async for event in events:
                chunk = dialect.read(event)
                # The first token is never drafted, but the rest of its character may be.
                if chunk.unscored and not wrote and chunk.text and chunk.text[0].isascii():
                    raise BadReply("gives no probabilities for its tokens. Update it.")
                wrote = wrote or bool(chunk.text or chunk.ended)
                yield chunk
        if not wrote and tokens >= CHARACTER_TOKENS:
            raise BadReply("sent an empty answer, with no token in it. See its log.")


class LogprobCache:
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
                return {END: UNKNOWN_PROBABILITY}  # The server had nothing whole to say.
            if landed or self._frame != frame:
                if self._flight:
                    self._flight.cancel()
                self._flight = own = self._network.start(self._fetch(text, usage))
                self._flight.add_done_callback(lambda _: self._news.set())
                self._frame = frame
            self._news.wait(POLL_SECONDS)

    async def _fetch(self, text: str, usage: Usage) -> None:
        await self._follow(text, self._tokens, usage)
        if hash(text) not in self._known:
            await self._follow(text, CHARACTER_TOKENS, usage)

    async def _follow(self, text: str, tokens: int, usage: Usage) -> None:
        counted, held, asked, drafted = False, list[Step](), text, False
        async for chunk in self._stream(text, tokens):
            if chunk.prompt and not counted:
                counted, usage.prompt_tokens = True, usage.prompt_tokens or chunk.prompt[0]
                usage.prompt_evaluated += chunk.prompt[0] - chunk.prompt[1]
            if chunk.unscored and chunk.text and text == asked:
                # A draft finished the first character, and would do so again.
                self._remember(text, Step(chunk.text, {chunk.text: UNKNOWN_PROBABILITY}))
            if drafted := drafted or chunk.unscored:
                # The rest is asked for again, in requests that leave no room for a draft.
                self._tokens = min(self._tokens, UNDRAFTED_TOKENS)
                continue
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

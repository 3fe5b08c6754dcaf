"""The connection to an endpoint. Errors never quote its replies, which may hold code or key."""

import asyncio
import json
import os
import ssl
import time
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import aclosing, asynccontextmanager, contextmanager, suppress
from typing import Any, Literal

import httpx2

from fim_lsp.errors import UserError

Json = dict[str, Any]
# A reply may take longer from a server that is cold, or that must first load its model.
Wait = Literal["usual", "first", "loading"]

KEY = "FIM_LSP_API_KEY"
CONNECT_SECONDS = 5
# These limit a whole reply. They can be short, since a request asks for only a few tokens.
REPLY_SECONDS: dict[Wait, float] = {"usual": 8, "first": 30, "loading": 120}
# The first prompt of this length tells how fast the server reads.
TIMED_PROMPT_CHARS = 64
# Ollama lists a model's whole vocabulary in one reply.
MAX_REPLY_BYTES = 64 << 20
MAX_STREAM_BYTES = 8 << 20
MAX_STREAM_EVENTS = 1024
FIRST_PAUSE_SECONDS = 0.5
MAX_PAUSE_SECONDS = 30
# The lines of a stream of server-sent events that carry no data.
_NO_DATA = (b":", b"event:", b"id:", b"retry:", b"[DONE]")
_CHECK_KIND = "Check that it is llama-server, vLLM or Ollama"
_EMPTY = f"sent an empty answer. {_CHECK_KIND}, and see its log."
_FLOOD = "sends far more than it was asked for, and does not stop. See its log."
# Reading a reply of the wrong shape raises one of these.
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)
_ADVICE = {
    400: "Its context may be too short for the prompt; give each slot 4,096 tokens or more",
    401: f"Put its key in {KEY}",
    403: f"Put its key in {KEY}",
    404: f"{_CHECK_KIND}, and that it has the model",
    503: "It may be loading its model, and will be asked again as you type",
} | dict.fromkeys((301, 302, 303, 307, 308), "No redirect is followed; give the final address")


class BadReply(Exception):
    """Its text says what the server did and what to do, and follows the server's address."""


class Server:
    def __init__(self, url: str) -> None:
        key = os.environ.get(KEY, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise UserError(f"{KEY} has characters that no key has. Set it again.")
        self.url = url
        self._client = httpx2.AsyncClient(
            base_url=url.removesuffix("/").removesuffix("/v1"),
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
            limits=httpx2.Limits(keepalive_expiry=60),
            verify=_trusted_certificates() if httpx2.URL(url).scheme == "https" else True,
            trust_env=False,  # Code goes to the endpoint, and to no proxy or redirect.
        )
        self._failure, self._pause, self._paused_until = "", FIRST_PAUSE_SECONDS, 0.0
        self._has_answered = False
        self._seconds_per_char = 0.0
        # The latest requests waited this long without a reply before they were cancelled.
        self._unanswered_seconds, self._cancelled_at = 0.0, 0.0
        self._loading: asyncio.Task[None] | None = None

    async def call(self, route: str, body: Json | None, wait: Wait = "usual") -> Any:
        """Without a body it is a GET."""
        with self.explained():
            async with self._reply(route, body, REPLY_SECONDS[wait]) as reply:
                data = b"".join([part async for part in _capped(reply, MAX_REPLY_BYTES)])
            return _parse(data.strip())

    async def stream(self, route: str, body: Json, may_load: bool) -> AsyncGenerator[Json]:
        """Server-sent events, or JSON lines. Closing it early closes the connection.

        With `may_load`, the server loads its model for a request, and only while that lasts.
        """
        start, chars, events = time.monotonic(), len(body["prompt"]), 0
        if start - self._cancelled_at > REPLY_SECONDS["usual"]:
            self._unanswered_seconds = 0.0
        wait: Wait = "usual" if self._has_answered else "loading" if may_load else "first"
        # Time that cancelled requests waited counts, or steady typing would hide a stall.
        extra = chars * self._seconds_per_char - self._unanswered_seconds
        seconds = min(REPLY_SECONDS[wait] + extra, REPLY_SECONDS["loading"])
        earlier, self._unanswered_seconds = self._unanswered_seconds, 0.0
        try:
            async with self._reply(route, body | {"stream": True}, seconds, may_load) as reply:
                async for event in _events(reply):
                    if not self._seconds_per_char and chars >= TIMED_PROMPT_CHARS:
                        self._seconds_per_char = (time.monotonic() - start) / chars
                    self._has_answered, events = True, events + 1
                    if events > MAX_STREAM_EVENTS:
                        raise BadReply(_FLOOD)
                    yield event
        except asyncio.CancelledError:
            if not events:
                self._cancelled_at = time.monotonic()
                self._unanswered_seconds = earlier + self._cancelled_at - start
            raise
        if not events:
            raise BadReply(_EMPTY)
        self._pause = FIRST_PAUSE_SECONDS

    @asynccontextmanager
    async def _reply(
        self, route: str, body: Json | None, seconds: float, may_load: bool = False
    ) -> AsyncIterator[httpx2.Response]:
        """One deadline covers the whole reply, since every byte would reset a read timeout."""
        clock = asyncio.get_running_loop().time
        deadline = clock() + seconds
        try:
            async with asyncio.timeout_at(deadline):
                reply = await self._send(route, body)
        except TimeoutError:
            if may_load and (not self._loading or self._loading.done()):
                self._loading = asyncio.create_task(self._trigger_load(route, body))
            raise BadReply(
                "does not answer in time. It has stalled, is overloaded, or is loading its model; "
                "see its log."
            ) from None
        if not self._has_answered:  # A server that has begun its reply has loaded its model.
            deadline = min(deadline, clock() + REPLY_SECONDS["usual"])
        try:
            async with aclosing(reply), asyncio.timeout_at(deadline):
                yield reply.raise_for_status()
        except TimeoutError:
            raise BadReply(
                "has stalled: it begins an answer, but does not finish it in time. See its log."
            ) from None

    async def _trigger_load(self, route: str, body: Json | None) -> None:
        """Nobody waits for this request. It only lasts until a model that was unloaded is back."""
        with suppress(TimeoutError, httpx2.HTTPError):
            async with asyncio.timeout(REPLY_SECONDS["loading"]):
                await (await self._send(route, body)).aclose()

    async def _send(self, route: str, body: Json | None) -> httpx2.Response:
        request = self._client.build_request("POST" if body else "GET", route, json=body)
        # llama-server closes a connection after a stream, though it says that it will keep it.
        with suppress(httpx2.RemoteProtocolError, httpx2.ReadError, httpx2.WriteError):
            return await self._client.send(request, stream=True)
        return await self._client.send(request, stream=True)

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turns a failure into a `UserError`, and then backs off exponentially."""
        if time.monotonic() < self._paused_until:
            raise UserError(self._failure)
        try:
            yield
            return
        except BadReply as error:
            self._failure = f"{self.url} {error}"
        except httpx2.HTTPStatusError as error:
            status = error.response.status_code
            advice = _ADVICE.get(status, "It will be asked again as you type")
            self._failure = f"{self.url} answered with status {status}. {advice}."
        except (httpx2.HTTPError, ssl.SSLError) as error:
            self._failure = self._explain_no_answer(error)
        except _MALFORMED:
            self._failure = (
                f"{self.url} sent an error, or something other than llama-server, vLLM or Ollama "
                "would. See its log."
            )
        self._paused_until = time.monotonic() + self._pause
        self._pause = min(2 * self._pause, MAX_PAUSE_SECONDS)
        raise UserError(self._failure)

    def _explain_no_answer(self, error: Exception) -> str:
        cause: BaseException | None = error
        while cause and not isinstance(cause, ssl.SSLError):
            cause = cause.__cause__ or cause.__context__
        if isinstance(cause, ssl.SSLCertVerificationError):
            fault = cause.verify_message.rstrip(".")
            return (
                f"The certificate of {self.url} is not trusted: {fault}. "
                "If its authority is your own, name that in SSL_CERT_FILE or SSL_CERT_DIR."
            )
        if cause and isinstance(error, httpx2.ConnectError):
            return f"No secure connection to {self.url}: {error}. Check that it serves https."
        reason = str(error) if isinstance(error, httpx2.ConnectError) else type(error).__name__
        return f"No answer from {self.url}: {reason}. Check that the server runs."


def _trusted_certificates() -> ssl.SSLContext:
    """The system's, and those that OpenSSL's two variables name."""
    context = httpx2.create_ssl_context(trust_env=False)
    file, folder = (os.environ.get(name) or None for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"))
    try:
        if file or folder:
            context.load_verify_locations(file, folder)
    except OSError as error:
        raise UserError(
            f"Cannot read the certificates in SSL_CERT_FILE: {error.strerror}. Name a PEM file."
        ) from error
    return context


async def _capped(reply: httpx2.Response, most: int) -> AsyncIterator[bytes]:
    async for data in reply.aiter_bytes():
        if (most := most - len(data)) < 0:
            raise BadReply(_FLOOD)
        yield data


async def _events(reply: httpx2.Response) -> AsyncIterator[Json]:
    async def lines() -> AsyncIterator[bytes]:
        rest = b""
        # Not `aiter_lines`, which also breaks at U+2028 in a token's text.
        async for data in _capped(reply, MAX_STREAM_BYTES):
            *whole, rest = (rest + data).split(b"\n")
            for line in whole:
                yield line
        yield rest

    async for line in lines():
        if (data := line.removeprefix(b"data:").strip()) and not data.startswith(_NO_DATA):
            yield _parse(data)


def _parse(data: bytes) -> Any:
    if not data:
        raise BadReply(_EMPTY)
    if data.startswith(b"<"):
        raise BadReply(f"answered with a web page (HTML). {_CHECK_KIND}, and no login page.")
    return json.loads(data)

"""The connection to an endpoint. Errors never quote its replies, which may hold code or key."""

import json
import os
import time
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, contextmanager, suppress
from typing import Any

import httpx2

from fim_lsp.engine.remote.dialects import Json
from fim_lsp.errors import UserError

KEY = "FIM_LSP_API_KEY"
# The first answer may have to wait for the server to load its model.
TIMEOUT = httpx2.Timeout(120, connect=5)
FIRST_PAUSE_SECONDS = 0.5
MAX_PAUSE_SECONDS = 30
_CURES = {
    400: "Its context may be too short for the prompt; give each slot 4,096 tokens or more",
    401: f"Put its key in {KEY}",
    403: f"Put its key in {KEY}",
    404: "Check that it is llama-server, vLLM or Ollama, and that it has the model",
}


class Server:
    def __init__(self, url: str) -> None:
        key = os.environ.get(KEY, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise UserError(f"{KEY} has characters that no key has. Set it again.")
        self.url = url
        self._client = httpx2.AsyncClient(
            base_url=url.removesuffix("/").removesuffix("/v1"),
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=TIMEOUT,
            limits=httpx2.Limits(keepalive_expiry=60),
            trust_env=False,  # Code goes to the endpoint, and to no proxy or redirect.
        )
        self._failure, self._pause, self._paused_until = "", FIRST_PAUSE_SECONDS, 0.0

    async def call(self, route: str, body: Json | None) -> Any:
        with self.explained():
            async with aclosing(await self._send(route, body)) as reply:
                return json.loads(await reply.raise_for_status().aread())

    async def stream(self, route: str, body: Json) -> AsyncGenerator[Json]:
        """Server-sent events, or JSON lines. Closing it early closes the connection."""
        async with aclosing(await self._send(route, body | {"stream": True})) as reply:
            reply.raise_for_status()
            rest = b""
            # Not `aiter_lines`, which also breaks at U+2028 in a token's text.
            async for data in reply.aiter_bytes():
                *lines, rest = (rest + data).split(b"\n")
                for line in (line.removeprefix(b"data:").strip() for line in lines):
                    if line.startswith(b"{"):
                        yield json.loads(line)
        self._pause = FIRST_PAUSE_SECONDS

    async def _send(self, route: str, body: Json | None) -> httpx2.Response:
        request = self._client.build_request("POST" if body else "GET", route, json=body)
        # llama-server closes a connection after a stream, though it says that it will keep it.
        with suppress(httpx2.RemoteProtocolError, httpx2.ReadError, httpx2.WriteError):
            return await self._client.send(request, stream=True)
        return await self._client.send(request, stream=True)

    @contextmanager
    def explained(self) -> Iterator[None]:
        """After a failure the server is left alone, for twice as long each time."""
        if time.monotonic() < self._paused_until:
            raise UserError(self._failure)
        try:
            yield
            return
        except httpx2.HTTPStatusError as error:
            status = error.response.status_code
            cure = _CURES.get(status, "It will be asked again as you type")
            self._failure = f"{self.url} answered with status {status}. {cure}."
        except httpx2.HTTPError as error:
            cause = str(error) if isinstance(error, httpx2.ConnectError) else type(error).__name__
            self._failure = f"No answer from {self.url}: {cause}. Check that the server runs."
        except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError):
            self._failure = (
                f"{self.url} sent an error, or something other than llama-server, vLLM or Ollama "
                "would. See its log."
            )
        self._paused_until = time.monotonic() + self._pause
        self._pause = min(2 * self._pause, MAX_PAUSE_SECONDS)
        raise UserError(self._failure)

"""The baseline for `fim-lsp bench`: llama-server, asked as llama.vim asks it by default."""

import asyncio
import json
import shutil
import socket
import subprocess
import urllib.request
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from fim_lsp.catalog.locate import Progress, locate
from fim_lsp.errors import UserError
from fim_lsp.settings import Settings
from fim_lsp.syntax.stopping import indentation
from fim_lsp.workspace.documents import Document, Edit

LINES_ABOVE, LINES_BELOW = 256, 64
SAMPLING = {
    "n_predict": 128,
    "t_max_predict_ms": 250,
    "samplers": ["top_k", "top_p", "infill"],
    "top_k": 40,
    "top_p": 0.9,
    "cache_prompt": True,
}
FLAGS = "--batch-size 1024 --ubatch-size 1024 --ctx-size 8192 --cache-reuse 256"
TIMEOUT_SECONDS = 300
# Proxies are ignored, so that code goes only to the server that the user named.
_http = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Peer:
    def __init__(self, url: str) -> None:
        self._url = url.rstrip("/")
        # Like llama.vim, this reuses the last answer while the user types along it.
        self._before, self._expected, self._after = "", "", ""

    async def suggest(self, document: Document, cursor: int) -> Edit | None:
        before, after = document.text[:cursor], document.text[cursor:]
        on_track = len(self._before) <= cursor < len(self._expected) and after == self._after
        if not (on_track and self._expected.startswith(before)):
            self._before, self._after = before, after
            self._expected = await asyncio.to_thread(self._infill, before, after)
        text = self._expected[cursor:].rstrip("\n") if self._expected.startswith(before) else ""
        next_line = after.partition("\n")[2].lstrip("\n").partition("\n")[0]
        repeats = after.startswith(text) or before.rpartition("\n")[2] + text == next_line
        return Edit(cursor, cursor, text) if text.strip() and not repeats else None

    def ask(self, route: str, body: dict[str, Any] | None = None) -> Any:
        try:
            data = json.dumps(body).encode() if body else None
            with _http.open(self._url + route, data, TIMEOUT_SECONDS) as reply:
                return json.load(reply)
        except (OSError, ValueError) as error:
            raise UserError(
                f"No answer from llama-server at {self._url}: {error}. "
                "Check that it runs there, with a fill-in-the-middle model."
            ) from error

    def _infill(self, before: str, after: str) -> str:
        above, _, line = before.rpartition("\n")
        indent = len(indentation(line))
        line = line if line.strip() else ""
        hole = {
            "input_prefix": "\n".join(above.split("\n")[-LINES_ABOVE:]) + "\n",
            "input_suffix": "\n".join(after.split("\n")[: LINES_BELOW + 1]) + "\n",
            "prompt": line,
            "n_indent": indent,
        }
        start = before if line else before.rstrip(" \t")
        return start + str(self.ask("/infill", SAMPLING | hole)["content"])


@asynccontextmanager
async def open_peer(server: str, settings: Settings, progress: Progress) -> AsyncIterator[Peer]:
    """`server` is the URL of a running llama-server, or the program to start on loopback."""
    if "://" in server:
        yield Peer(server)
        return
    model, threads = locate(settings.model, progress), settings.threads
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [server, "--model", str(model), "--host", "127.0.0.1", "--port", str(port)]
    command += FLAGS.split() + (["--threads", str(threads)] if threads else [])
    peer = Peer(f"http://127.0.0.1:{port}")
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            for _ in range(10 * TIMEOUT_SECONDS):
                with suppress(UserError):
                    peer.ask("/health")
                    break
                if process.poll() is not None:
                    raise UserError(f"{server} exited at once. Run it by hand to see why.")
                await asyncio.sleep(0.1)
            yield peer
        finally:
            process.kill()


def check_peer(server: str) -> None:
    """Fails early, before minutes are spent on measuring fim-lsp."""
    if server.startswith(("http://", "https://")):
        Peer(server).ask("/health")
    elif not shutil.which(server):
        raise UserError(f"There is no program {server}. Give llama-server's path, or its URL.")

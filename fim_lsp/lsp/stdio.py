"""Feeds the server from standard input. pygls's own reader changes threads thrice a message."""

import asyncio
import os
import threading
from contextlib import suppress

from pygls.io_ import StdoutWriter, run_async
from pygls.lsp.server import LanguageServer


class _Input(asyncio.StreamReader):
    async def readline(self) -> bytes:
        await asyncio.sleep(0)  # A request sees its document before the next edit does.
        return await super().readline()


async def _serve(server: LanguageServer) -> None:
    loop, reader = asyncio.get_running_loop(), _Input()

    def pump() -> None:
        with suppress(RuntimeError):  # The loop has closed.
            while data := os.read(0, 1 << 16):
                loop.call_soon_threadsafe(reader.feed_data, data)
            loop.call_soon_threadsafe(reader.feed_eof)

    threading.Thread(target=pump, daemon=True).start()
    await run_async(threading.Event(), reader, server.protocol, None, server.report_server_error)


def serve_stdio(server: LanguageServer) -> None:
    """Returns when the editor goes away; `exit` raises SystemExit."""
    server.protocol.set_writer(StdoutWriter(os.fdopen(os.dup(1), "wb")))
    os.dup2(2, 1)  # Whatever a library prints must stay out of the protocol.
    with suppress(BrokenPipeError, KeyboardInterrupt, asyncio.IncompleteReadError):
        asyncio.run(_serve(server))

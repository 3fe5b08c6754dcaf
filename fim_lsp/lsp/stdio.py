"""Reads messages from standard input.

pygls's reader switches threads three times for each message, and drops what it cannot parse.
"""

import asyncio
import os
import re
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

from pygls.io_ import StdoutWriter

from fim_lsp.lsp.protocol import Protocol

# The header may be anywhere in a line, so that reading recovers after too short a Content-Length.
_LENGTH = re.compile(rb"content-length: *(\d+)\s*$", re.IGNORECASE)


async def _read_message(reader: asyncio.StreamReader) -> bytes:
    length = None
    while (line := await reader.readuntil()).strip() or length is None:
        if found := _LENGTH.search(line):
            length = int(found[1])
    return await reader.readexactly(length)


async def _serve(stdin: int, protocol: Protocol, on_fault: Callable[[BaseException], None]) -> None:
    loop, reader = asyncio.get_running_loop(), asyncio.StreamReader(limit=sys.maxsize)
    # asyncio would log the text of an exception in background work, and that may quote code.
    loop.set_exception_handler(
        lambda _, context: on_fault(context["exception"]) if "exception" in context else None
    )

    def pump() -> None:
        with suppress(RuntimeError):  # The loop has closed.
            with suppress(ConnectionError):  # Editors may give a socket, which ends in this way.
                while data := os.read(stdin, 1 << 16):
                    loop.call_soon_threadsafe(reader.feed_data, data)
            loop.call_soon_threadsafe(reader.feed_eof)

    threading.Thread(target=pump, daemon=True).start()
    while True:
        body = await _read_message(reader)
        try:
            protocol.receive(body)
        except BrokenPipeError:
            return
        except Exception as error:
            on_fault(error)
        await asyncio.sleep(0)  # A request must take its snapshot before the next edit is applied.


def serve_stdio(protocol: Protocol, on_fault: Callable[[BaseException], None]) -> None:
    """Returns when the editor goes away; `exit` raises SystemExit."""
    protocol.set_writer(StdoutWriter(os.fdopen(os.dup(1), "wb")))
    os.dup2(2, 1)  # Whatever a library prints must stay out of the protocol.
    # On Windows a pending read blocks all who touch that handle, as a library does when it loads.
    stdin = os.dup(0)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    with (
        suppress(BrokenPipeError, KeyboardInterrupt, asyncio.IncompleteReadError),
        # Windows's default loop takes an engine that has died for an error of ours.
        asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner,
    ):
        runner.run(_serve(stdin, protocol, on_fault))

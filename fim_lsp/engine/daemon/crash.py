"""Makes the engine's process write why it ends to its log, which is its standard error."""

import asyncio
import faulthandler
import logging
import os
import sys
import threading
from contextlib import suppress
from typing import Any, NoReturn

from fim_lsp.engine.ipc.log import verdict_line
from fim_lsp.engine.ipc.tracebacks import frames, summary


def record_crashes() -> None:
    """Replaces everything that would print an exception's text, which may quote the user's code."""
    faulthandler.enable()  # It names the signal, also for clients that get no exit code.
    sys.excepthook = lambda _kind, error, _trace: die_of(error)
    threading.excepthook = lambda crash: die_of(crash.exc_value or crash.exc_type())
    sys.unraisablehook = lambda crash: _write(_describe(crash.exc_value or crash.exc_type()))
    logging.getLogger("asyncio").disabled = True


def die_of_loop_error(_: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    if "exception" in context:
        die_of(context["exception"])


def die_of(error: BaseException) -> NoReturn:
    _write(_describe(error) + verdict_line(f"died of {summary(error)}"))
    os._exit(1)


def die(verdict: str) -> NoReturn:
    faulthandler.dump_traceback()
    _write(verdict_line(verdict))
    os._exit(1)


def _describe(error: BaseException) -> str:
    return f"{type(error).__name__} in\n{frames(error)}"


def _write(text: str) -> None:
    with suppress(OSError):  # A full disk must not keep the process alive.
        os.write(2, text.encode(errors="replace"))

"""Reports an exception that nothing expected, without the text that may quote the user's code."""

import logging

from fim_lsp.engine.ipc.tracebacks import frames, summary

log = logging.getLogger("fim_lsp")


def fault_message(error: BaseException) -> str:
    return f"Internal error: {summary(error)}. Please report it, with the server's log."


def log_fault(error: BaseException) -> None:
    log.error("%s in\n%s", type(error).__name__, frames(error))

"""Why a request failed outside the suggester, as `fim/explain` reports it."""

from urllib.parse import unquote

from fim_lsp.engine.ipc.tracebacks import summary

# A code, and a message for the user.
Reason = tuple[str, str]

NOT_OPEN = ("not-open", "The editor has not opened this document in the server.")
UNCERTAIN_CURSOR = (
    "invalid-bytes",
    "This line has bytes that are not UTF-8, so the cursor's place in it is not certain.",
)


def internal_error(error: BaseException) -> str:
    """Leaves out the exception's text, which may quote the user's code."""
    return f"Internal error: {summary(error)}. Please report it, with the server's log."


def out_of_step(uri: str, cause: str) -> Reason:
    name = unquote(uri.partition("#")[0].rpartition("/")[2]) or "a buffer"
    return (
        "out-of-step",
        f"The server's copy of {name} is out of step with the editor's: {cause}. It gets no "
        "suggestions until the editor sends all of it again, as it does when you reopen it.",
    )

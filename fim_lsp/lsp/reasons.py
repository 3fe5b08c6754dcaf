"""Why a request never reached the suggester. Each is a reason's code and its message."""

from urllib.parse import unquote

Reason = tuple[str, str]

NOT_OPEN = ("not-open", "The editor has not opened this document in the server.")
UNCERTAIN_CURSOR = (
    "invalid-bytes",
    "This line has bytes that are not UTF-8, so the cursor's place in it is not certain.",
)


def out_of_step(uri: str, cause: str) -> Reason:
    name = unquote(uri.partition("#")[0].rpartition("/")[2]) or "a buffer"
    return (
        "out-of-step",
        f"The server's copy of {name} is out of step with the editor's: {cause}. It gets no "
        "suggestions until the editor sends all of it again, as it does when you reopen it.",
    )

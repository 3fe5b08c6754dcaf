"""The one kind of failure that users are shown."""

from typing import Literal

# Editors act on these, so docs/protocol.md lists them under `fim/status`.
ErrorCode = Literal["no-model"]


class UserError(Exception):
    """Its message says what is wrong and what to do, and holds none of the user's code."""

    def __init__(self, *args: object, code: ErrorCode | None = None) -> None:
        super().__init__(*args)
        self.code = code

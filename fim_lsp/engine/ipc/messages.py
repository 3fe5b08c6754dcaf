"""What passes between a client and the engine's process: one tagged JSON object a line."""

import json
from dataclasses import dataclass

from cattrs import Converter
from cattrs.strategies import configure_tagged_union

from fim_lsp.engine.interface import Answer, EngineOptions, Lane, ModelInfo, Request


@dataclass(frozen=True)
class Submit:
    """Replaces the client's current request."""

    id: int
    request: Request
    lane: Lane


@dataclass(frozen=True)
class Cancel:
    """Drops the client's current request."""


@dataclass(frozen=True)
class Loading:
    step: str
    done: float


@dataclass(frozen=True)
class Result:
    id: int
    answer: Answer


@dataclass(frozen=True)
class Failure:
    # None means that the model did not load, and that the process ends.
    id: int | None
    message: str


@dataclass(frozen=True)
class Asleep:
    """The process ends because it has been idle for long."""


@dataclass(frozen=True)
class Heartbeat:
    """The process still runs."""


# A client's first message is its options. `ModelInfo` says that the model is loaded.
ClientMessage = EngineOptions | Submit | Cancel
EngineMessage = Loading | ModelInfo | Result | Failure | Asleep | Heartbeat
Message = ClientMessage | EngineMessage

_converter = Converter()
configure_tagged_union(Request, _converter)
configure_tagged_union(Message, _converter)


def dump(message: Message) -> bytes:
    return json.dumps(_converter.unstructure(message, Message)).encode() + b"\n"


def load(line: bytes) -> Message:
    return _converter.structure(json.loads(line), Message)  # type: ignore[arg-type]

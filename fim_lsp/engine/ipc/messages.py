"""What passes between the server and the engine's process: one JSON object a line."""

import json
from dataclasses import dataclass
from typing import Any

from cattrs import Converter
from cattrs.strategies import configure_tagged_union

from fim_lsp.engine.interface import Answer, Lane, ModelInfo, Request

_converter = Converter()


@dataclass(frozen=True)
class Order:
    """Takes the place of the client's current request."""

    id: int
    request: Request
    lane: Lane


@dataclass(frozen=True)
class Cancel:
    """Ends the client's current request."""


ClientMessage = Order | Cancel


@dataclass(frozen=True)
class Report:
    """One of its parts is set. Without an order's id, it is about loading."""

    id: int | None = None
    progress: tuple[str, float] | None = None
    info: ModelInfo | None = None
    answer: Answer | None = None
    error: str | None = None
    # Nobody has typed for long, and the process ends.
    asleep: bool = False
    # Says only that the process still runs.
    heartbeat: bool = False


configure_tagged_union(Request, _converter)
configure_tagged_union(ClientMessage, _converter)


def dump(message: object) -> bytes:
    kind = ClientMessage if isinstance(message, ClientMessage) else None
    return json.dumps(_converter.unstructure(message, kind)).encode() + b"\n"


def load(line: bytes, kind: Any) -> Any:
    return _converter.structure(json.loads(line), kind)

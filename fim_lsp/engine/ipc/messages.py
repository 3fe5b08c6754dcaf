"""What passes between the server and the engine's process: one JSON object a line."""

import json
from dataclasses import dataclass
from typing import TypeVar

from cattrs import Converter

from fim_lsp.engine.interface import Answer, ModelInfo, Task

T = TypeVar("T")
_converter = Converter()


@dataclass(frozen=True)
class Order:
    """Ends the task at hand. An order without a task does nothing else."""

    id: int
    task: Task | None = None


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


def dump(message: object) -> bytes:
    return json.dumps(_converter.unstructure(message)).encode() + b"\n"


def load(line: bytes, kind: type[T]) -> T:
    return _converter.structure(json.loads(line), kind)

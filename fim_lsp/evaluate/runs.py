"""Runs benchmarks resumably. A run's file has a header line, then a line for each result."""

import hashlib
import platform
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from itertools import compress
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout
from platformdirs import user_data_path
from pydantic import BaseModel, Field, RootModel

from fim_lsp.catalog.locate import Progress
from fim_lsp.errors import UserError
from fim_lsp.evaluate.datasets.rows import Data, R, choose, parse_row

Benchmark = Literal["humaneval", "real-fim", "left-to-right"]


class ModelRecord(BaseModel):
    name: str
    sha256: str
    threads: int
    gpu: bool


class Header(BaseModel):
    benchmark: Benchmark
    data: str
    data_sha256: str
    data_rows: int
    # There is no model when given middles are run to check the harness.
    model: ModelRecord | None
    # Tables show this short form of the settings.
    label: str
    settings: dict[str, Any]
    seed: int
    machine: str = Field(default_factory=lambda: f"{platform.system()} {platform.machine()}")
    versions: dict[str, str] = Field(
        default_factory=lambda: {name: version(name) for name in ("fim-lsp", "llama-cpp-python")}
    )


class Goal(BaseModel):
    """How many rows were asked for. A larger sample goes on in the same file."""

    goal: int


class Result(BaseModel):
    row: int
    id: str
    # Rows of one group are not independent: a commit, a file, a HumanEval problem.
    group: str
    ms: float
    evaluated: int = 0
    reused: int = 0
    cut: bool = False
    # The perplexity benchmarks fill in these.
    loss: float = 0.0
    chars: int = 0
    tokens: int = 0
    language: str = ""
    split: str = ""
    # HumanEval fills in these: scores from 0 to 1, and each answer with its verdict.
    scores: dict[str, float] = {}
    attempts: list[tuple[str, str]] = []


_Line = RootModel[Result | Goal]
# A job is a run's label, its settings, and a function that measures a numbered row.
Job = tuple[str, dict[str, Any], Callable[[int, R], Result]]


def default_folder() -> Path:
    return user_data_path("fim-lsp", appauthor=False) / "runs"


@dataclass(frozen=True)
class Plan:
    """Which rows are measured, and where the results go."""

    folder: Path | None
    sample: int | None
    seed: int
    progress: Progress

    def run(
        self, benchmark: Benchmark, data: Data[R], model: ModelRecord | None, *jobs: Job[R]
    ) -> list[Path]:
        """All jobs take a row before any takes the next, so that they share the model's cache."""
        chosen = choose(data.count, self.sample, self.seed)
        folder, goal = self.folder or default_folder(), sum(chosen)
        about = {"data": data.name, "data_sha256": data.sha256, "data_rows": data.count}
        about |= {"benchmark": benchmark, "model": model, "seed": self.seed}
        headers = [
            Header.model_validate(about | {"label": label, "settings": settings})
            for label, settings, _ in jobs
        ]
        with ExitStack() as stack:
            logs = [stack.enter_context(_open(folder, header, goal)) for header in headers]
            rows = compress(enumerate(data.rows()), chosen)
            for done, (number, row) in enumerate(rows):
                self.progress(f"{data.name}: {done} of {goal}", done / goal)
                for log, (_, _, measure) in zip(logs, jobs, strict=True):
                    if not log.has[number]:
                        log.add(measure(number, row))
        return [log.path for log in logs]


def read_header(path: Path) -> Header:
    try:
        with path.open("rb") as file:
            return Header.model_validate_json(file.readline(1 << 20))
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except ValueError as error:
        raise UserError(
            f"{path} is not a run. Give the files that `fim-lsp eval` wrote, or their folder."
        ) from error


def read_lines(path: Path) -> Iterator[Result | Goal]:
    """Skips a last line that has no newline, since a killed run left it unfinished."""
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if number > 1 and line.endswith(b"\n") and line.strip():
                yield parse_row(line, _Line, f"{path}, line {number}").root


class _Log:
    def __init__(self, path: Path, header: Header, goal: int) -> None:
        self.path, self.has = path, bytearray(header.data_rows)
        with path.open("a+b") as file:
            file.seek(0)
            file.truncate(sum(len(line) for line in file if line.endswith(b"\n")))
        if not path.stat().st_size:
            self.add(header)
        largest = 0
        for line in read_lines(path):
            if isinstance(line, Goal):
                largest = max(largest, line.goal)
            elif 0 <= line.row < len(self.has):
                self.has[line.row] = 1
        if goal > largest:
            self.add(Goal(goal=goal))

    def add(self, line: BaseModel) -> None:
        text = line.model_dump_json(exclude_defaults=isinstance(line, Result))
        with self.path.open("ab") as file:
            file.write(text.encode() + b"\n")


@contextmanager
def _open(folder: Path, header: Header, goal: int) -> Iterator[_Log]:
    """Names the file by a hash of the header, so that only an identical run can resume it."""
    digest = hashlib.sha256(header.model_dump_json().encode()).hexdigest()
    path = folder / f"{header.benchmark}-{digest[:12]}.jsonl"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(f".{path.stem}.lock"), blocking=False):
            yield _Log(path, header, goal)
    except Timeout as error:
        raise UserError(f"Another command is writing {path}. Wait for it, or end it.") from error
    except OSError as error:
        raise UserError(
            f"Cannot write the results to {folder}: {error.strerror}. "
            "Make room there and run this again to resume, or choose another folder with --runs."
        ) from error

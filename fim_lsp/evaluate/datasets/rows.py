"""Data sets: JSON Lines files, read a row at a time, from a path or the hub."""

import codecs
import gzip
import hashlib
import random
import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import BaseModel, ValidationError

from fim_lsp.errors import UserError

R = TypeVar("R", bound=BaseModel)


class Data(Generic[R]):
    """Reads every row once at the start, so that a bad one stops a run before it costs hours."""

    def __init__(self, name: str, rows: Callable[[], Iterator[R]]) -> None:
        self.name, self.rows, self.count = name, rows, 0
        digest = hashlib.sha256()
        for row in rows():
            digest.update(row.model_dump_json().encode())
            self.count += 1
        if not self.count:
            raise UserError(f"There is nothing to measure in {name}. Choose other data.")
        self.sha256 = digest.hexdigest()


def choose(count: int, sample: int | None, seed: int) -> bytearray:
    """Returns a flag for each row. With one seed, a larger sample includes a smaller one."""
    if sample is None or sample >= count:
        return bytearray([1]) * count
    flags, draws = bytearray(count), random.Random(seed)
    while sample:
        row = draws.randrange(count)
        sample -= not flags[row]
        flags[row] = 1
    return flags


def read_rows(paths: Sequence[Path], kind: type[R]) -> Iterator[R]:
    for path in paths:
        number = 0
        try:
            with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
                for number, line in enumerate(file, 1):
                    if line := line.removeprefix(codecs.BOM_UTF8).strip():
                        yield parse_row(line, kind, f"{path}, line {number}")
        except (OSError, EOFError, zlib.error) as error:
            cause = getattr(error, "strerror", None) or error
            where = f" after line {number}" if number else ""
            raise UserError(
                f"Cannot read {path}{where}: {cause}. Give a whole .jsonl or .jsonl.gz file."
            ) from error


def parse_row(line: bytes, kind: type[R], where: str) -> R:
    try:
        return kind.model_validate_json(line)
    except ValidationError as error:
        detail = error.errors()[0]
        field = ".".join(map(str, detail["loc"]))
        if field:
            cause = "is missing" if detail["type"] == "missing" else f"is wrong: {detail['msg']}"
            raise UserError(f"{where}: {field!r} {cause}. Correct or remove that line.") from error
        cause = detail["msg"].replace("line 1 column", "column")
        raise UserError(f"{where}: {cause}. Each line must be a JSON object in UTF-8.") from error

"""Keeps what was measured of a model's file. None of it comes from the user's code."""

import hashlib
import logging
import os
from pathlib import Path
from typing import Generic, TypeVar

from cattrs import BaseValidationError
from cattrs.preconf.json import make_converter
from platformdirs import user_cache_path

T = TypeVar("T")
log = logging.getLogger("fim_lsp")
_json = make_converter()


def cache_folder() -> Path:
    return Path(os.environ.get("FIM_LSP_CACHE") or user_cache_path("fim-lsp", appauthor=False))


class MeasurementFile(Generic[T]):
    def __init__(self, kind: type[T], version: int, model: Path, *conditions: object) -> None:
        """A model's file that changes gets another, and so do other conditions."""
        stat = model.stat()
        facts = (model.resolve(), stat.st_size, stat.st_mtime_ns, *conditions)
        name = hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
        self.path = cache_folder() / f"{kind.__name__.lower()}-{version}" / f"{name}.json"
        self._kind = kind

    def read(self) -> T | None:
        """None if it is missing or damaged."""
        try:
            return _json.loads(self.path.read_bytes(), self._kind)
        except (OSError, ValueError, BaseValidationError):
            return None

    def write(self, measurement: T) -> None:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.write_bytes(_json.dumps(measurement).encode())  # A torn file reads as none.
        except OSError as error:
            log.warning("Cannot keep measurements in %s: %s.", self.path.parent, error.strerror)

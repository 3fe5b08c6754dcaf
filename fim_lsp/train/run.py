"""Where a run keeps its files, and which run a command means."""

import json
import re
from itertools import count
from pathlib import Path
from typing import Any

from fim_lsp.catalog.entries import CATALOG, listed_name, tuned_entry
from fim_lsp.errors import UserError

FORMAT = 1
_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,63}(?<!\.gguf)(?<!\.)")


class Run:
    """A run is finished once the file `model` exists."""

    def __init__(self, name: str) -> None:
        self.name, self.model = name, tuned_entry(name).path
        self.folder = self.model.parent
        self.checkpoint, self.plot = self.folder / "checkpoint.pt", self.folder / "loss.png"
        # This file exists only if the base had to be converted, or given sentinels.
        self.base = self.folder / "base.gguf"
        self._settings = self.folder / "settings.json"

    def conflict(self, settings: dict[str, Any]) -> str | None:
        """Says why a run with these settings can neither start nor resume here, if so."""
        if listed_name(self.name) in CATALOG or self.model.exists():
            return f"There is a model {self.name} already"
        if not self.checkpoint.exists():
            own = self._settings.exists() or not any(self.folder.glob("*"))
            return None if own else f"{self.folder} holds other files"
        saved = json.loads(self._settings.read_bytes())
        if other := [key for key, value in settings.items() if saved.get(key) != value]:
            return f"The stopped run {self.name} had another {' and '.join(other)}"
        return None

    def begin(self, settings: dict[str, Any]) -> None:
        if not self.checkpoint.exists():
            self.base.unlink(missing_ok=True)  # It may be left from another model.
            self._settings.write_text(
                json.dumps({"format": FORMAT} | settings, indent=2) + "\n", "utf-8"
            )


def choose_run(name: str | None, code: Path, settings: dict[str, Any]) -> Run:
    if name is None:
        stem = "-".join([*re.findall("[a-z0-9]+", code.name.lower()[:40]), "tuned"])
        runs = (Run(stem + f"-{number}" * (number > 1)) for number in count(1))
        return next(run for run in runs if not run.conflict(settings))
    if not _NAME.fullmatch(name):
        raise UserError(f"{name!r} cannot name a model. Use a-z, digits, dots and dashes.")
    if conflict := Run(name).conflict(settings):
        raise UserError(f"{conflict}. Choose another --name.")
    return Run(name)

"""What an environment was installed with. An update goes by it, and so does `fim-lsp doctor`."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

FILE = "fim-lsp-install.json"


@dataclass
class Receipt:
    # Runs the installer on this environment again.
    command: list[str] = field(default_factory=list)
    dev: bool = False
    backend: str = "auto"
    cmake_args: str = ""
    version: int = 1

    @classmethod
    def read(cls, venv: Path) -> Receipt:
        """An environment that pip filled has none."""
        try:
            return cls(**json.loads((venv / FILE).read_bytes()))
        except (OSError, ValueError, TypeError):
            return cls()

    def write(self, venv: Path) -> None:
        (venv / FILE).write_text(json.dumps(asdict(self), indent=2), encoding="utf-8")

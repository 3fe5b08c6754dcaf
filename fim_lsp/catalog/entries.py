"""The catalogue, and where its models live on this machine."""

import os
import shutil
import tomllib
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from platformdirs import user_data_path

from fim_lsp.errors import UserError

SHIPPED = files("fim_lsp_models")


@dataclass(frozen=True)
class Entry:
    name: str
    repository: str
    file: str
    gigabytes: float
    licence: str
    use: str
    adapter: str | None = None

    @property
    def path(self) -> Path:
        return models_folder() / self.name / self.file

    def remove(self) -> None:
        if not self.path.parent.exists():
            raise UserError(f"{self.name} is not installed. See `fim-lsp models list`.")
        shutil.rmtree(self.path.parent)


_catalog = tomllib.loads(SHIPPED.joinpath("catalog.toml").read_text(encoding="utf-8"))
DEFAULT: str = _catalog["default"]
ENTRIES = {name: Entry(name, **fields) for name, fields in _catalog["models"].items()}


def models_folder() -> Path:
    chosen = os.environ.get("FIM_LSP_MODELS")
    return Path(chosen) if chosen else user_data_path("fim-lsp", appauthor=False) / "models"


def entry_named(name: str) -> Entry:
    if name not in ENTRIES:
        raise UserError(f"The catalogue has no model {name!r}. Choose from: {', '.join(ENTRIES)}.")
    return ENTRIES[name]

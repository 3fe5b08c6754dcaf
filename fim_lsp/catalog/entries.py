"""The catalogue, and where its models live on this machine."""

import os
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, replace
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
    adapters: Sequence[str] = ()
    # These are the files that earlier releases built under this name, the latest first.
    earlier: Sequence[str] = ()

    @property
    def path(self) -> Path:
        return models_folder() / self.name / self.file

    @property
    def lock(self) -> Path:
        """Whoever downloads or builds the model holds this. Earlier releases did so too."""
        return self.path.with_suffix(".lock")

    @property
    def half_built(self) -> Path:
        return self.path.with_suffix(".partial")


_catalog = tomllib.loads(SHIPPED.joinpath("catalog.toml").read_text(encoding="utf-8"))
DEFAULT: str = _catalog["default"]
CATALOG = {name: Entry(name, **fields) for name, fields in _catalog["models"].items()}


def models_folder() -> Path:
    chosen = os.environ.get("FIM_LSP_MODELS")
    return Path(chosen) if chosen else user_data_path("fim-lsp", appauthor=False) / "models"


def tuned_entry(name: str) -> Entry:
    entry = Entry(name, "", f"{name}.gguf", 0.0, "its base's", "your code; tuned here")
    size = entry.path.stat().st_size if entry.path.exists() else 0
    return replace(entry, gigabytes=round(size / 1e9, 2))


def entries() -> dict[str, Entry]:
    """Returns the catalogue's models, and those that `fim-lsp tune` has finished."""
    tuned = (tuned_entry(folder.name) for folder in sorted(models_folder().glob("*/")))
    return CATALOG | {t.name: t for t in tuned if t.name not in CATALOG and t.path.exists()}


def listed_name(model: str) -> str:
    """The status shows a model by the name of its file. This gives its name in the list."""
    owner = next((one.name for one in CATALOG.values() if one.path.stem == model), model)
    return model if owner == model or model in entries() else owner


def entry_named(name: str) -> Entry:
    if (name := listed_name(name)) not in (known := entries()):
        raise UserError(f"The catalogue has no model {name!r}. Choose from: {', '.join(known)}.")
    return known[name]


def expected_path(model: str | None) -> Path:
    """Returns where the file is or will be. The default model is not downloaded unasked."""
    known = entries()
    if entry := known.get(model or DEFAULT):
        if not model and not entry.path.exists():
            raise UserError(
                f"The default model, {DEFAULT}, is not installed. Run `fim-lsp models pull` "
                f"({entry.gigabytes} GB), then restart fim-lsp.",
                code="no-model",
            )
        return entry.path
    path = Path(model or "").expanduser()
    if not path.is_file():
        raise UserError(
            f"There is no model file {path}. "
            f"Give the path of a GGUF file, or one of: {', '.join(known)}."
        )
    return path


def portable_name(model: str | None) -> str:
    """Returns a name for the model that does not depend on the working directory."""
    return model if model and model in CATALOG else str(expected_path(model).absolute())


def storable_name(model: str) -> str:
    """Returns what a settings file should hold for the model: its listed name, or a full path."""
    if (name := listed_name(model)) in entries():
        return name
    try:
        with (path := expected_path(model or ".")).open("rb") as file:
            if file.read(4) == b"GGUF":
                return str(path.absolute())
    except OSError as error:
        raise UserError(f"Cannot read {model}: {error.strerror}.") from error
    raise UserError(f"{path} is not a GGUF file. Give one, or a name from `fim-lsp models list`.")

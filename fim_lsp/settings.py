"""The settings, and how the config file, the editor and the command line are merged."""

import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import asdict, fields
from pathlib import Path

from platformdirs import user_config_path
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator
from pydantic_core import PydanticCustomError

from fim_lsp.catalog.entries import listed_name
from fim_lsp.engine.interface import MAX_ANSWER_TOKENS, MAX_CANDIDATES, EngineOptions, SelfCheck
from fim_lsp.errors import UserError
from fim_lsp.prompt.hole import Layout
from fim_lsp.prompt.layouts import DEFAULT, Arrangement

_URL = re.compile(r"https?://([\w.-]+|\[[\da-fA-F:.]+\])(:\d{1,5})?(/[\w./~%-]*)?", re.ASCII)


class Settings(BaseModel):
    """Each setting is described in docs/settings.md."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, protected_namespaces=())

    model: str | None = Field(default=None, min_length=1)
    eagerness: float = Field(default=0.5, ge=0, le=1)
    latency_ms: int = Field(default=150, ge=10, le=10_000)
    max_tokens: int = Field(default=128, ge=1, le=MAX_ANSWER_TOKENS)
    alternatives: int = Field(default=4, ge=1, le=MAX_CANDIDATES)
    layout: Layout = DEFAULT.layout
    anchor_lines: int = Field(default=DEFAULT.anchor_lines, ge=0, le=10)
    project_context: bool = True
    context_tokens: int | None = Field(default=None, ge=128, le=32_768)
    next_edit: bool = True
    menu: bool = False
    disabled_languages: list[str] = Field(default_factory=list)
    threads: int | None = Field(default=None, ge=1, le=256)
    gpu_layers: int | None = Field(default=None, ge=0, le=10_000)
    cache_tokens: int | None = Field(default=None, ge=2048, le=1 << 18)
    idle_minutes: float = Field(default=30, gt=0, le=1_000_000)
    endpoint: str | None = None
    endpoint_model: str | None = Field(default=None, min_length=1)

    @field_validator("model")
    @classmethod
    def _listed_name(cls, model: str | None) -> str | None:
        return model and listed_name(model)

    @field_validator("endpoint")
    @classmethod
    def _plain_url(cls, url: str | None) -> str | None:
        """The URL is shown and logged, so it must not hold a password or a query."""
        if url is not None and not _URL.fullmatch(url):
            raise PydanticCustomError(
                "url", "Write it like http://host:8080, and put a key in FIM_LSP_API_KEY"
            )
        return url

    @property
    def engine(self) -> EngineOptions:
        return EngineOptions(**self.model_dump(include={one.name for one in fields(EngineOptions)}))

    @property
    def arrangement(self) -> Arrangement:
        return Arrangement(self.layout, self.anchor_lines)

    @property
    def pinned(self) -> set[str]:
        """The parts of the arrangement that the user has set."""
        return self.model_fields_set & {"layout", "anchor_lines"}

    def as_served(self, found: SelfCheck | None) -> "Settings":
        """With the arrangement that the self-check chose, as far as the user has left that open."""
        if not found or found.arrangement == DEFAULT or "layout" in self.pinned:
            return self
        chosen = asdict(found.arrangement).items()
        return self.model_copy(update={k: v for k, v in chosen if k not in self.pinned})


def merge(layers: Iterable[Mapping[str, object]]) -> Settings:
    """A later layer wins. Naming a model also cancels the endpoint of an earlier layer."""
    merged: dict[str, object] = {}
    for layer in layers:
        if "model" in layer:
            merged.pop("endpoint", None)
        merged |= layer
    return Settings.model_validate(merged)


def settings_file() -> Path:
    chosen = os.environ.get("FIM_LSP_CONFIG")
    return Path(chosen) if chosen else user_config_path("fim-lsp", appauthor=False) / "config.toml"


def read_settings_file() -> dict[str, object]:
    """Until the file names a model or an endpoint, Neovim's earlier choice counts as in it."""
    values = parse_settings_file()
    return values if values.keys() & {"model", "endpoint"} else values | _chosen_in_neovim()


def _chosen_in_neovim() -> dict[str, object]:
    """The first release of the plugin kept its choice in Neovim's data folder."""
    data, name = ("AppData/Local", "nvim-data") if os.name == "nt" else (".local/share", "nvim")
    choice = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / data, name, "fim-lsp/model")
    try:
        model = choice.read_text(encoding="utf-8").strip()
    except (OSError, ValueError):
        return {}
    return {"model": model} if model else {}


def parse_settings_file() -> dict[str, object]:
    path = settings_file()
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, RecursionError) as error:
        raise UserError(
            f"Cannot read {path}: {error}. Correct it, and save it as UTF-8."
        ) from error
    # A model's path is relative to this file, since the editor may start in any folder.
    if isinstance(model := values.get("model"), str) and model.endswith(".gguf"):
        values["model"] = str(path.parent / os.path.expanduser(model))
    return values


def check(values: Mapping[str, object], source: str) -> tuple[dict[str, object], list[str]]:
    """Returns the valid values, and a message for each invalid one."""
    values = {name: value for name, value in values.items() if value is not None}
    try:
        Settings.model_validate(values)
    except ValidationError as error:
        problems = {}
        for detail in error.errors():
            name = str(detail["loc"][0])
            unknown = f"There is no such setting; choose from {', '.join(Settings.model_fields)}"
            cure = unknown if detail["type"] == "extra_forbidden" else detail["msg"]
            problems[name] = f"Bad setting {name!r} in {source}: {cure}."
        return {k: v for k, v in values.items() if k not in problems}, list(problems.values())
    return values, []


def valid_part(*layers: Mapping[str, object]) -> Settings:
    """Merges the layers without their bad values, as the server does."""
    return merge(check(layer, "")[0] for layer in layers)


def load_settings(**command_line: object) -> Settings:
    """Raises on a bad value, since a command should stop where the server would go on."""
    saved, problems = check(read_settings_file(), str(settings_file()))
    given, more = check(command_line, "the command line")
    if problems or more:
        raise UserError(" ".join(problems + more))
    return merge([saved, given])

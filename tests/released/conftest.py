import json
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest
from typer.testing import CliRunner

from fim_lsp.cli import app
from tests.tiny_models import byte_model

RELEASED = Path(__file__).parent / "95151ae"
COMMANDS = tomllib.loads((RELEASED / "commands.toml").read_text())


@pytest.fixture(autouse=True)
def released_files(tmp_path, monkeypatch):
    """Each test works in its own copy of the release's files, with the weights put back."""
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
    shutil.copy(
        byte_model(tmp_path / "tiny.gguf"), tmp_path / "models/ledger-tuned/ledger-tuned.gguf"
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FIM_LSP_CONFIG", str(tmp_path / "config.toml"))
    monkeypatch.setenv("FIM_LSP_STATS", str(tmp_path / "stats.json"))
    monkeypatch.setenv("FIM_LSP_MODELS", str(tmp_path / "models"))


def fim_lsp(line):
    """Runs a command in this process, so a `UserError` comes through."""
    result = CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def read_json(path):
    return json.loads(Path(path).read_bytes())


def assert_keeps(released, today):
    """Every released field must have its value today. New fields may have joined them."""
    wanted, found = dict(_leaves(released)), dict(_leaves(today))
    assert {key: found.get(key, "missing") for key in wanted} == pytest.approx(wanted)


def _leaves(value, key=""):
    if isinstance(value, list):
        value = dict(enumerate(value)) | {"length": len(value)}
    if isinstance(value, dict):
        for name, part in value.items():
            yield from _leaves(part, f"{key}/{name}")
    else:
        yield key, value

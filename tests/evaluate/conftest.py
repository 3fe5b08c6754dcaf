import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from typer.testing import CliRunner

from fim_lsp.cli.evaluate import app
from fim_lsp.engine.interface import EngineOptions
from fim_lsp.evaluate.model import RawModel
from fim_lsp.settings import load_settings
from tests.tools import missing


def quiet(step, done):
    pass


def invoke(*words) -> str:
    """Runs `fim-lsp eval` in this process; a `UserError` comes through."""
    result = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def figures(*words) -> dict:
    return json.loads(invoke(*words, "--json"))


def write_rows(path: Path, rows: list[dict]) -> Path:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.fixture(scope="session")
def model(starter):
    return RawModel(EngineOptions(str(starter), load_settings().threads), 256, quiet)


@pytest.fixture(scope="session")
def bubblewrap():
    if not shutil.which("bwrap"):
        missing("bubblewrap")


class Repository:
    def __init__(self, path: Path):
        self.path = path
        path.mkdir()
        self.git("init", "-b", "main")

    def git(self, *words, day="2024-01-01") -> bytes:
        environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
        for role in ("AUTHOR", "COMMITTER"):
            who = {"NAME": "Test", "EMAIL": "test@example.com", "DATE": f"{day}T12:00:00Z"}
            environment |= {f"GIT_{role}_{key}": value for key, value in who.items()}
        command = ["git", "-C", self.path, *words]
        return subprocess.run(command, env=environment, check=True, capture_output=True).stdout

    def commit(self, files: dict[str, str | bytes | None], day="2024-01-01") -> None:
        for name, content in files.items():
            file = self.path / name
            file.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                file.unlink()
            else:
                file.write_bytes(content.encode() if isinstance(content, str) else content)
        self.git("add", "--all", "--force")
        self.git("commit", "-m", "Change", day=day)


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "project")

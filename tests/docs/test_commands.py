"""The `fim-lsp` and `python` command lines that the docs show."""

import os
import re
import shutil
import subprocess
from importlib import import_module
from pathlib import Path

import pytest
from typer.testing import CliRunner

from fim_lsp.catalog.entries import CATALOG
from fim_lsp.cli import app
from fim_lsp.settings import load_settings
from tests.docs.command_line import arguments, commands, parse, program
from tests.docs.pages import PAGES, README, ROOT, Excerpt, each, shell_lines, spans, table_rows
from tests.released.conftest import RELEASED
from tests.tiny_models import byte_model
from tests.tools import needs_module

# These need no download, and take a moment on a tiny model.
CHEAP = re.compile(r"models list|stats|data|eval (build|layouts|left-to-right|report)")


def matches(pattern, excerpts):
    return [Excerpt(page, one[1]) for page, text in excerpts if (one := re.search(pattern, text))]


INVOCATION = r"(?:^(?:\w+=\S+ )*fim-lsp|-m fim_lsp) ([^|>]+)"
WHOLE = matches(INVOCATION, shell_lines())
# A sentence may leave out the arguments, and even the program's name.
QUOTED = matches(INVOCATION, spans())
QUOTED += matches(rf"^((?:{'|'.join(program().commands)}) [a-z-].*)", spans())
OPTIONS = [
    Excerpt(page, option)
    for page in PAGES
    for cells in table_rows(page, "Option")
    for option in re.findall(r"`(--[\w-]+)", cells[0])
]
SCRIPTS = shell_lines() + spans()
MODULES = matches(r"python3? -m ((?:benchmarks|tests)\.[\w.]+)", SCRIPTS)
MODULES += matches(r"\b(benchmarks/\w+)\.py", matches(r"^(?:python3? )?(benchmarks/.*)", SCRIPTS))


def check_values(values):
    """These options are plain text to the parser, and are checked only when the command runs."""
    load_settings(**{name: values.get(name) for name in ("model", "endpoint", "layout")})
    if model := values.get("model"):
        assert model in CATALOG or re.fullmatch(r"[A-Z_]+|.*\.gguf|.*-tuned", model)


@each(WHOLE)
def test_a_command_line_parses(page, text):
    check_values(parse(arguments(text))[1])


@each(QUOTED)
def test_a_quoted_command_parses(page, text):
    check_values(parse(arguments(text), arguments_required=False)[1])


@each(OPTIONS)
def test_an_option_in_a_table_exists(page, text):
    parameters = [one for command in commands(program()) for one in command.params]
    assert any(text in one.opts + one.secondary_opts for one in parameters)


@pytest.mark.foreground
def test_the_first_completion_prints_what_the_readme_says(starter):
    line = next(text for page, text in WHOLE if page == README and text.startswith("complete"))
    promised = re.search(r"It prints `(.+?)`", README.read_text(encoding="utf-8"))[1]
    command = ["fim-lsp", *arguments(line)]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=300)
    assert done.stdout == promised + "\n", done.stderr


def make_repository(folder):
    """Its second commit adds a line to each file."""
    shutil.copytree(RELEASED / "code", folder, dirs_exist_ok=True)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    for _ in range(2):
        for step in (["init"], ["add", "*.py"], ["commit", "-m", "Change"]):
            subprocess.run(git + step, cwd=folder, check=True, capture_output=True)
        for file in folder.glob("*.py"):
            file.write_text(file.read_text() + "limit = max(1, 2)\n")


@each(
    [one for one in WHOLE if CHEAP.match(one.text)]
    + [one for one in QUOTED if one.text in ("stats", "models list")]
)
def test_a_cheap_command_runs(page, text, tmp_path, monkeypatch):
    """The folders that it names become small repositories, and its model is a tiny one."""
    on_windows = ("USERPROFILE", "WIN_PD_OVERRIDE_LOCAL_APPDATA")
    for variable in ("HOME", "XDG_DATA_HOME", "FIM_LSP_MODELS", *on_windows):
        monkeypatch.setenv(variable, str(tmp_path))
    (tmp_path / "config.toml").write_text("threads = 1")
    monkeypatch.setenv("FIM_LSP_CONFIG", str(tmp_path / "config.toml"))
    monkeypatch.chdir(tmp_path)
    shutil.copytree(RELEASED / "runs/real-fim", tmp_path / "fim-lsp/runs")
    words = [os.path.expanduser(word) for word in arguments(text)]
    name, values = parse(words)
    for folder in words[len(name.split()) :]:
        if folder.startswith("-"):
            break
        make_repository(Path(folder))
    if model := values.get("model"):
        path = CATALOG[model].path if model in CATALOG else Path(model)
        path.parent.mkdir(exist_ok=True)
        byte_model(path)
    result = CliRunner().invoke(app, words, catch_exceptions=False)
    assert (result.exit_code, bool(result.stdout)) == (0, True), result.output


@pytest.mark.slow
@each(MODULES)
def test_a_script_imports(page, text):
    needs_module("torch")
    import_module(text.replace("/", "."))

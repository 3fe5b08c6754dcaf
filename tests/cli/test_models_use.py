"""One choice of model, kept in the settings file."""

import json
import os
import shlex
from importlib.metadata import version
from pathlib import Path

import pytest

from fim_lsp.catalog.entries import CATALOG, entry_named, tuned_entry
from fim_lsp.errors import UserError
from fim_lsp.lsp.configuration import Configuration
from fim_lsp.settings import load_settings
from tests.lsp.client import Client, until
from tests.platforms import WINDOWS, posix_only
from tests.released.conftest import fim_lsp
from tests.tiny_models import byte_model

CONFIG = Path("config/config.toml")


@pytest.fixture(autouse=True)
def new_user(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FIM_LSP_CONFIG", str(tmp_path / CONFIG))
    monkeypatch.setenv("FIM_LSP_MODELS", str(tmp_path / "models"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(text if isinstance(text, bytes) else text.encode())


def listed():
    return json.loads(fim_lsp("models list --json"))


def test_the_choice_is_stored_and_marked():
    assert listed()["chosen"] is None
    assert "0.15 GB" in fim_lsp("models use starter")
    assert CONFIG.read_text() == 'model = "starter"\n'
    assert [one["name"] for one in listed()["models"] if one["chosen"]] == ["starter"]
    assert "Chosen: starter." in fim_lsp("models list")


@pytest.mark.parametrize("mark", ["", "\ufeff"], ids=["plain", "BOM"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["LF", "CRLF"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "# 私の\n\tmodel='a' # Why.\n\nmenu=true",
            "# 私の\n\tmodel='starter' # Why.\n\nmenu=true",
        ),
        ("# Mine\nmenu=true", '# Mine\nmenu=true\nmodel = "starter"\n'),
        ("#\n# Mine", '#\n# Mine\nmodel = "starter"\n'),
        ("typo = 1\n\n[a]\nmodel = 2\n", 'typo = 1\nmodel = "starter"\n\n[a]\nmodel = 2\n'),
        ('endpoint = "http://a" # Lab\n', '# endpoint = "http://a" # Lab\nmodel = "starter"\n'),
        ('model = 1\nendpoint = """\nhttp://a"""', 'model = "starter"\n# endpoint = "http://a"'),
    ],
)
def test_the_rest_of_the_file_stays_as_it_was(before, after, newline, mark):
    write(CONFIG, mark + before.replace("\n", newline))
    said = fim_lsp("models use starter")
    assert CONFIG.read_bytes().decode() == mark + after.replace("\n", newline)
    assert ("endpoint there is commented out" in said) == ("endpoint" in before)


@posix_only
def test_a_linked_file_stays_linked_and_private():
    write(real := Path("dotfiles/fim.toml"), "menu = true\n")
    real.chmod(0o600)
    CONFIG.parent.mkdir()
    CONFIG.symlink_to("../dotfiles/fim.toml")
    fim_lsp("models use starter")
    assert CONFIG.is_symlink()
    assert real.read_text() == 'menu = true\nmodel = "starter"\n'
    assert (real.stat().st_mode & 0o777, os.listdir("dotfiles")) == (0o600, ["fim.toml"])


@pytest.mark.parametrize("broken", [b"menu = \n", b"# caf\xe9\n", b"[model]\na = 1\n"])
def test_a_broken_file_is_left_alone(broken):
    write(CONFIG, broken)
    with pytest.raises(UserError, match=r"Cannot (read|write) .*config.toml"):
        fim_lsp("models use starter")
    assert CONFIG.read_bytes() == broken
    assert listed()["models"]


def test_a_full_disk_loses_nothing(monkeypatch):
    def write_half(path, data):
        path.write_text("mo")
        raise OSError("No space left")

    write(CONFIG, "menu = true\n")
    monkeypatch.setattr(Path, "write_bytes", write_half)
    with pytest.raises(UserError, match="No space left"):
        fim_lsp("models use starter")
    assert (CONFIG.read_text(), os.listdir("config")) == ("menu = true\n", ["config.toml"])


def test_a_file_is_stored_by_its_full_path(tmp_path):
    write(CONFIG, "model = 'in quotes that allow no escapes'\n")
    write(name := "Jo's 模型.gguf" if WINDOWS else """Jo's "模型" \\.gguf""", "GGUF")
    fim_lsp(f"models use {shlex.quote(name)}")
    assert load_settings().model == listed()["chosen"] == str(tmp_path / name)


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ("gpt", "or one of"),
        ("''", "no model file"),
        ("a.py", "not a GGUF"),
        ("a" * 999, "too long|no model file"),
    ],
    ids=["unknown", "empty", "other file", "long"],
)
def test_what_is_no_model_is_not_stored(model, cause):
    write("a.py", "x = 1\n")
    with pytest.raises(UserError, match=cause):
        fim_lsp(f"models use {model}")
    assert not CONFIG.exists()


@pytest.mark.parametrize("set_already", ['model = "starter-1"\n', 'endpoint = "http://a"\n'])
def test_migrating_overwrites_no_choice(set_already):
    write(CONFIG, set_already)
    assert fim_lsp("models use --if-unset starter").startswith("Kept")
    assert CONFIG.read_text() == set_already


def test_every_name_in_the_status_names_its_model():
    write(tuned_entry("mine.v2").path, "GGUF")
    for entry in [*CATALOG.values(), tuned_entry("mine.v2")]:
        shown = entry.path.stem
        assert load_settings(model=shown).model == entry_named(shown).name == entry.name
        fim_lsp(f"models use {shown}")
        assert listed()["chosen"] == entry.name
        write(entry.path, "GGUF")
        (configuration := Configuration({})).change({"model": shown})
        assert configuration.resolve() == (load_settings(), [])


def test_a_tuned_model_keeps_a_name_that_is_also_a_file_of_the_catalogue():
    write(tuned_entry("starter-2").path, "GGUF")
    assert load_settings(model="starter-2").model == "starter-2"


@pytest.mark.slow
def test_a_running_server_follows_without_a_key():
    write(CONFIG, "threads = 1\n")
    with Client() as client:
        until(lambda: client.state() == "failed")
        fim_lsp(f"models use {byte_model('mine.gguf')}")
        until(lambda: client.state() == "ready")
        assert client.heard("fim/status")[-1]["model"]["name"] == "mine"


def test_version():
    assert fim_lsp("--version") == f"fim-lsp {version('fim-lsp')}\n"

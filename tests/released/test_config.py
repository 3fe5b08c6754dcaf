import tomllib
from pathlib import Path

from fim_lsp.settings import Settings, load_settings
from tests.platforms import WINDOWS
from tests.released.conftest import assert_keeps, fim_lsp


def test_every_setting_is_read():
    written, defaults = tomllib.loads(Path("config.toml").read_text()), Settings()
    assert_keeps(written, load_settings().model_dump())
    # A value that equals its default would pass above without having been read.
    assert [name for name, value in written.items() if getattr(defaults, name) == value] == []


def test_the_model_that_neovim_remembered_is_the_choice_until_another_is_made(monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(Path.cwd()))
    Path("nvim").rename("nvim-data" if WINDOWS else "nvim")
    Path("config.toml").write_text("menu = true\n")
    assert load_settings().model == "ledger-tuned"
    fim_lsp("models use --if-unset ledger-tuned")  # Today's plugin does this when it starts.
    assert Path("config.toml").read_text() == 'menu = true\nmodel = "ledger-tuned"\n'
    fim_lsp("models use starter")
    assert load_settings().model == "starter"

import tomllib
from pathlib import Path

from fim_lsp.settings import Settings, load_settings
from tests.released.conftest import assert_keeps


def test_every_setting_is_read():
    written, defaults = tomllib.loads(Path("config.toml").read_text()), Settings()
    assert_keeps(written, load_settings().model_dump())
    # A value that equals its default would pass above without having been read.
    assert [name for name, value in written.items() if getattr(defaults, name) == value] == []

"""The settings table, and the TOML examples."""

import json
import re
import tomllib

from fim_lsp.catalog.entries import DEFAULT
from fim_lsp.settings import Settings, load_settings
from tests.docs.command_line import parse
from tests.docs.pages import ROOT, blocks, each, table_rows


def test_the_table_has_every_setting_and_its_default():
    def shown(value):
        if value is None:
            return None
        return value if isinstance(value, str) else json.dumps(value)

    # A default that depends on the machine is None in the code, and is told in words in the table.
    documented = {
        name.strip("`"): (literal := re.fullmatch("`(.*)`", default)) and literal[1]
        for name, default, *_ in table_rows(ROOT / "docs/settings.md", "Name")
    }
    defaults = Settings(model=DEFAULT).model_dump()
    assert documented == {name: shown(value) for name, value in defaults.items()}


@each(blocks("toml"))
def test_a_toml_example_is_a_valid_config(page, text, tmp_path, monkeypatch):
    values = tomllib.loads(text)
    if helix := values.get("language-server", {}).get("fim-lsp"):
        assert parse(helix["args"])[0] == "serve"
        Settings.model_validate(helix["config"])
    else:
        (tmp_path / "config.toml").write_text(text, encoding="utf-8")
        monkeypatch.setenv("FIM_LSP_CONFIG", str(tmp_path / "config.toml"))
        assert load_settings().model_fields_set == set(values)

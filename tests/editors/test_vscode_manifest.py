"""The extension's package.json agrees with the server."""

import json
import re

from fim_lsp.settings import Settings
from tests.editors.vscode_server import EXTENSION


def test_each_setting_is_one_of_the_server():
    manifest = json.loads((EXTENSION / "package.json").read_text())
    declared = manifest["contributes"]["configuration"]["properties"]
    known = Settings.model_json_schema()["properties"]
    own = {f"fim-lsp.{name}" for name in ("enabled", "path", "python", "releases")}
    for key in declared.keys() - own:
        name = re.sub("[A-Z]", r"_\g<0>", key.removeprefix("fim-lsp.")).lower()
        theirs = known[name].get("anyOf", [known[name]])[0]
        for fact in ("minimum", "maximum"):
            assert declared[key].get(fact) == theirs.get(fact), key

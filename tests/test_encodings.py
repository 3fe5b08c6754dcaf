"""Without an encoding, Python on Windows reads and writes text in the ANSI code page."""

import ast
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# Where each call takes its encoding by position.
TEXT_CALLS = {"read_text": 0, "write_text": 1}


def lacks_encoding(call):
    name = getattr(call.func, "attr", None) or getattr(call.func, "id", None)
    options = {keyword.arg: keyword.value for keyword in call.keywords}
    if "encoding" in options:
        return False
    if name in TEXT_CALLS:
        return len(call.args) <= TEXT_CALLS[name]
    if name in ("run", "Popen", "check_output"):
        return bool(options.keys() & {"text", "universal_newlines", "errors"})
    if name == "open":
        given = [*call.args, *options.values()]
        modes = [one.value for one in given if isinstance(one, ast.Constant)]
        # Other classes have such a method too.
        is_file = modes or re.search(r"^open$|path|file", ast.unparse(call.func), re.IGNORECASE)
        return bool(is_file) and not any("b" in str(mode) for mode in modes)
    return False


def offenders(code):
    calls = (node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Call))
    return [call.lineno for call in calls if lacks_encoding(call)]


@pytest.mark.parametrize(
    "call",
    [
        "a.read_text({})",
        "a.write_text(b, {})",
        "open(a, {})",
        "a.open('w', {})",
        "path.open({})",
        "run(text=1, {})",
    ],
)
def test_the_check_finds_such_calls(call):
    assert offenders(call.format("")) == [1]
    assert offenders(call.format("encoding='utf-8'")) == []


def test_the_product_names_every_encoding():
    files = [*ROOT.glob("fim_lsp/**/*.py"), *ROOT.glob("installer/*.py")]
    assert [f"{file}:{line}" for file in files for line in offenders(file.read_bytes())] == []


def test_commands_print_utf8_into_a_pipe():
    command = [sys.executable, "-m", "fim_lsp", "complete", "日本"]
    env = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert "日本" in subprocess.run(command, env=env, capture_output=True).stderr.decode()

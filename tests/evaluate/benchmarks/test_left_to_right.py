import json
from pathlib import Path

import pytest

from tests.evaluate.conftest import figures


@pytest.mark.slow
def test_left_to_right_reads_code_as_the_server_does(tmp_path, starter):
    code = "def area(width, height):\n    return width * height\n\n\n" * 3

    def measure(name, files):
        for path, text in files.items():
            (tmp_path / name / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name / path).write_bytes(text.encode())
        options = ("--model", starter, "--chars", 110, "--runs", tmp_path / "runs")
        return figures("left-to-right", tmp_path / name, *options)

    plain = measure("plain", {"a.py": code})
    others = {"node_modules/b.js": code, "secrets.py": code, "c.py": code, ".gitignore": "c.py"}
    windows = measure("windows", {"a.py": "\ufeff" + code.replace("\n", "\r\n")} | others)
    assert (plain["rows"], plain["data_sha256"]) == (2, windows["data_sha256"])
    results = [json.loads(line) for line in Path(plain["file"]).read_text().splitlines()[2:]]
    assert sum(result["chars"] for result in results) == len(code) - 2 * len("def")
    assert 0.2 < plain["loss_per_token"] < 3

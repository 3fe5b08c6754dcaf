import hashlib
import json
import os
import platform
from importlib.metadata import version
from pathlib import Path

import pytest

from fim_lsp.evaluate.runs import read_header
from tests.platforms import WINDOWS
from tests.released.conftest import COMMANDS, assert_keeps, fim_lsp, read_json
from tests.tools import needs_program

each_kind = pytest.mark.parametrize("kind", COMMANDS["runs"])


@each_kind
def test_the_report_is_the_one_that_the_release_gave(kind):
    report = fim_lsp(f"eval report runs/{kind} --json")
    report = (report.replace("\\\\", "/") if WINDOWS else report).replace(
        f"{Path.cwd().as_posix()}/", ""
    )
    assert_keeps(read_json(f"printed/{kind}.json"), json.loads(report))


def name_for(header):
    digest = hashlib.sha256(header.encode()).hexdigest()
    return f"{json.loads(header)['benchmark']}-{digest[:12]}.jsonl"


def move_to_this_machine(path):
    """A run resumes only with the same machine, versions and weights, so give it today's."""
    line, rest = path.read_text(encoding="utf-8").split("\n", 1)
    assert path.name == name_for(line)
    header = json.loads(line)
    header["machine"] = f"{platform.system()} {platform.machine()}"
    header["versions"] = {name: version(name) for name in header["versions"]}
    if header["model"]:
        header["model"]["sha256"] = hashlib.sha256(Path("tiny.gguf").read_bytes()).hexdigest()
    line = json.dumps(header, separators=(",", ":"))
    moved = path.rename(path.with_name(name_for(line)))
    moved.write_text(f"{line}\n{rest}", encoding="utf-8", newline="")
    return moved


@each_kind
def test_a_larger_sample_goes_on_in_the_same_files(kind, monkeypatch):
    command, folder = COMMANDS["runs"][kind], Path("runs", kind)
    if "humaneval" in command:
        sandbox = Path(needs_program("bwrap", "sandbox"))
        monkeypatch.setenv("PATH", str(sandbox.parent), prepend=os.pathsep)
    paths = [move_to_this_machine(path) for path in list(folder.glob("*.jsonl"))]
    before = [path.read_bytes() for path in paths]
    fim_lsp(f"{command} --sample 3 --runs {folder}")
    # `layouts` now also measures the server's prompt, in runs of its own.
    new = set(folder.glob("*.jsonl")) - set(paths)
    assert len(new) == (len(paths) if kind == "layouts" else 0)
    assert all(read_header(path).settings["served"] for path in new)
    for path, old in zip(paths, before, strict=True):
        assert path.read_bytes().startswith(old)
        goal, _one_result = path.read_bytes().removeprefix(old).splitlines()
        assert json.loads(goal) == {"goal": 3}
    runs = json.loads(fim_lsp(f"eval report {folder} --json"))["runs"]
    assert [run["rows"] for run in runs] == [3] * (len(paths) + len(new))

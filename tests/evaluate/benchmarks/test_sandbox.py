import socket

import pytest

from fim_lsp.errors import UserError
from fim_lsp.evaluate.benchmarks import sandbox as module
from fim_lsp.evaluate.benchmarks.sandbox import Sandbox
from tests.platforms import posix_only

pytestmark = [pytest.mark.slow, pytest.mark.foreground, posix_only]


@pytest.fixture(scope="module")
def sandbox(bubblewrap):
    return Sandbox(1)


@pytest.fixture(scope="module")
def unisolated():
    """Shows that the same programs succeed when nothing stops them."""
    return Sandbox(1, isolated=False)


@pytest.mark.parametrize(
    ("program", "verdict"),
    [
        ("import hashlib, re\nassert hashlib.md5(b'').hexdigest()[0] == 'd'", "passed"),
        ("print('x' * 50_000_000)", "passed"),
        ("assert 1 == 2", "wrong answer"),
        ("def f(:", "syntax error"),
        ("1 / 0", "error"),
        ("input()", "error"),
        ("raise SystemExit(0)\nassert False", "error"),
        ("import os\nos._exit(0)", "error"),
        ("import os\nos.fork()", "error"),
        ("bytearray(2 << 30)", "out of memory"),
        ("while True: pass", "timeout"),
    ],
)
def test_verdicts(sandbox, program, verdict):
    assert sandbox.run(program) == verdict


def test_a_sleeper_is_ended(sandbox, monkeypatch):
    monkeypatch.setattr(module, "WALL_FACTOR", 0.3)
    assert sandbox.run("import time\ntime.sleep(60)") == "timeout"


def test_the_users_files_are_out_of_reach(sandbox, unisolated, tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("mine")
    read, remove = f"open({str(notes)!r}).read()", f"import os\nos.remove({str(notes)!r})"
    assert [sandbox.run(read), sandbox.run(remove), sandbox.run("open('/new', 'w')")] == [
        "error"
    ] * 3
    assert notes.read_text() == "mine"
    assert unisolated.run(read) == "passed"


def test_there_is_no_network(sandbox, unisolated):
    with socket.create_server(("127.0.0.1", 0)) as server:
        program = f"import socket\nsocket.socket().connect({server.getsockname()})"
        assert (sandbox.run(program), unisolated.run(program)) == ("error", "passed")


def test_the_environment_stays_outside(sandbox, monkeypatch):
    monkeypatch.setenv("MY_NOTE", "1")
    assert sandbox.run("import os\nassert 'MY_NOTE' not in os.environ") == "passed"


def test_it_refuses_without_bubblewrap(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UserError, match=r"needs a sandbox.*Install bubblewrap"):
        Sandbox(1)


def test_it_refuses_a_bubblewrap_that_cannot_start(monkeypatch, tmp_path):
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'bwrap: No permissions' >&2\nexit 1\n")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UserError, match="cannot run Python: bwrap: No permissions"):
        Sandbox(1)

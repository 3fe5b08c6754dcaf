"""The commands that download, against a hub on loopback."""

import json
import os
import signal
import subprocess

import pytest

from fim_lsp.catalog.entries import CATALOG, DEFAULT
from tests.cli.test_complete import run
from tests.hub import Hub
from tests.lsp.client import WAIT, until
from tests.tiny_models import byte_model

ENTRY = CATALOG[DEFAULT]
ROUTE = f"{ENTRY.repository}/{ENTRY.file}"


@pytest.fixture
def hub(tmp_path):
    with Hub().running() as hub:
        hub.env = os.environ | hub.environment(tmp_path)
        yield hub


def installed(hub):
    listed = json.loads(run("models", "list", "--json", env=hub.env).stdout)
    return [model["name"] for model in listed["models"] if model["installed"]]


@pytest.mark.slow
@pytest.mark.foreground
def test_pull_use_and_remove_the_default(hub, starter, tmp_path):
    hub.files[ROUTE] = starter.read_bytes()
    assert run("models", "pull", env=hub.env).returncode == 0
    assert installed(hub) == ["qwen2.5-coder-0.5b"]
    requests = list(hub.requests)
    (tmp_path / "a.py").write_text("def add(a, b):\n    retu\n")
    assert run("complete", tmp_path / "a.py:2:9", env=hub.env).stdout.startswith("rn")
    assert run("models", "pull", env=hub.env).returncode == 0
    assert hub.requests == requests
    assert run("models", "remove", "qwen2.5-coder-0.5b", env=hub.env).returncode == 0
    assert installed(hub) == []


@pytest.mark.slow
@pytest.mark.foreground
def test_an_earlier_starter_serves_until_the_new_one_can_be_built(hub, starter, tmp_path):
    earlier = tmp_path / "models/starter/starter-1.gguf"
    earlier.parent.mkdir(parents=True)
    earlier.symlink_to(starter)
    (tmp_path / "a.py").write_text("def add(a, b):\n    retu\n")
    # This hub does not have the base.
    served = run("complete", tmp_path / "a.py:2:9", "--model", "starter", env=hub.env)
    assert served.stdout.startswith("rn")
    assert "Cannot download" in run("models", "pull", "starter", env=hub.env).stderr
    online = os.environ | {"FIM_LSP_MODELS": hub.env["FIM_LSP_MODELS"]}
    assert run("models", "pull", "starter", env=online).returncode == 0
    assert earlier.with_name(starter.name).read_bytes() == starter.read_bytes()
    assert earlier.exists()  # A setting may name it by its path.


@pytest.mark.slow
@pytest.mark.foreground
@pytest.mark.skipif(os.name == "nt", reason="Ctrl-C cannot be sent to one process there")
def test_ctrl_c_stops_a_stalled_download_and_the_next_command_goes_on(hub, tmp_path):
    data = hub.files[ROUTE] = byte_model(tmp_path / "tiny.gguf").read_bytes()
    hub.stall_at, folder = len(data) - 1, tmp_path / "models" / DEFAULT
    # A shell has its background jobs ignore the signal, and a handler is not inherited.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    pull = subprocess.Popen(["fim-lsp", "models", "pull"], env=hub.env, stderr=subprocess.PIPE)
    signal.signal(signal.SIGINT, inherited)
    until(lambda: any(file.stat().st_size for file in folder.glob("*.fim-part")))
    pull.send_signal(signal.SIGINT)
    assert b"Traceback" not in pull.communicate(timeout=WAIT)[1]
    assert pull.returncode == 130
    hub.finish.set()
    (tmp_path / "a.py").write_text("x = \n")
    assert run("complete", tmp_path / "a.py:1:5", "--model", DEFAULT, env=hub.env).returncode == 0
    assert [start > 0 for start in hub.starts] == [False, True]
    assert {file.name: file.read_bytes() for file in folder.iterdir()} == {ENTRY.file: data}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("pull qwen2.5-coder-7b", "Cannot download"),
        ("pull gpt", "Choose from"),
        ("remove ..", "Choose from"),
        ("remove starter", "not installed"),
    ],
)
def test_a_failure_names_its_cause_and_installs_nothing(hub, words, cause):
    done = run("models", *words.split(), env=hub.env)
    assert done.returncode == 1
    assert cause in done.stderr
    assert installed(hub) == []

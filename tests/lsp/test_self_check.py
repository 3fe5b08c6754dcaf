"""A real server and engine, on a tiny model whose losses in the self-check are scripted."""

import json
import os
import re
from pathlib import Path

import pytest

from fim_lsp.engine.interface import SelfCheck
from fim_lsp.prompt.layouts import DEFAULT, PSM, Arrangement
from fim_lsp.settings import Settings
from tests.cli.test_complete import run
from tests.lsp.client import AUTOMATIC, Client, until
from tests.tiny_models import byte_model

TEXT = "one = 1\ntwo = 2\nthree = 3\nfour = ▮\nlast = 5\n"
# It runs as each process starts, and holds the check up until the file `go` exists.
SCRIPT = """
import os, sys, time

def loss(self, reader, encoder, arrangement, hole):
    while not os.path.exists(os.path.join(os.path.dirname(__file__), "go")):
        if reader._abort():
            raise checker.Interrupted
        time.sleep(0.01)
    return checker.Loss(1 if arrangement.layout in {good!r} else 30, 0, 16)

if "fim_lsp.engine.worker" in sys.orig_argv:
    from fim_lsp.engine.llama import checker, model
    checker.Checker._loss, model.measure = loss, lambda *_: None
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    byte_model(tmp_path / "tiny.gguf")
    config = 'model = "tiny.gguf"\nthreads = 1\nmax_tokens = 1\nalternatives = 1\n'
    (tmp_path / "config.toml").write_text(config)
    monkeypatch.setenv("FIM_LSP_CONFIG", str(tmp_path / "config.toml"))
    monkeypatch.setenv("FIM_LSP_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("FIM_LSP_MEASURE_AFTER", "0.01")
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(tmp_path), str(Path.cwd())]))
    return tmp_path


def good_at(folder, *layouts):
    (folder / "sitecustomize.py").write_text(SCRIPT.format(good=layouts))


def wait_for_check(client):
    until(lambda: any(one.get("model", {}).get("self_check") for one in client.heard("fim/status")))


def order(prompt):
    return " ".join(re.findall(r"(?<=fim_)\w+|one|four|last", prompt))


@pytest.mark.slow
def test_a_warm_layout_takes_over_in_each_editor_that_has_set_none(folder):
    good_at(folder, "psm", "spm-2")
    with Client() as client, Client("--layout", "anchored", runtime=client.runtime) as own:
        assert order(client.ready().prompt(TEXT)) == "prefix one suffix last middle four"
        own.ready()
        (folder / "go").touch()
        wait_for_check(client)
        assert order(client.prompt(TEXT, AUTOMATIC)) == "prefix suffix last middle one four"
        (message,) = client.messages()
        assert 'worse in the default layout, so fim-lsp uses layout = "spm-2"' in message
        assert 'uses layout = "spm-2"' in client.call("fim/explain")["message"]
        wait_for_check(own)
        assert order(own.prompt(TEXT)) == "prefix one suffix last middle four"
        assert not own.messages()

        settings = {"fim-lsp": {"layout": "anchored"}}
        client.notify("workspace/didChangeConfiguration", {"settings": settings})
        assert order(client.prompt(TEXT)) == "prefix one suffix last middle four"
        assert "layout" not in client.call("fim/explain")["message"]


@pytest.mark.slow
def test_psm_is_the_last_resort_and_is_remembered_without_another_message(folder):
    good_at(folder, "psm")
    (folder / "go").touch()
    with Client() as client:
        wait_for_check(client)
        assert ["keys will be slower" in one for one in client.messages()] == [True]
    (folder / "go").unlink()
    (folder / "a.py").write_text(TEXT.replace("▮", ""))
    with Client() as client:
        # This request waits for the model to load.
        assert order(client.prompt(TEXT)) == "prefix one four suffix last middle"
        assert not client.messages()
    printed = json.loads(run("complete", f"{folder / 'a.py'}:4:8", "--json").stdout)
    assert order(printed["prompt"]) == "prefix one four suffix last middle"
    assert re.search(r'warning +layout .*uses layout = "psm"', run("doctor").stdout)


@pytest.mark.slow
def test_random_weights_cannot_fill_in(folder):
    with Client() as client:
        wait_for_check(client)
        (message,) = client.messages()
        assert "tiny cannot fill in the middle" in message
        assert "fim-lsp models list" in message
        assert "cannot fill in" in client.call("fim/explain")["message"]


@pytest.mark.parametrize(
    ("own", "found", "served"),
    [
        ({}, Arrangement("anchored", 0), Arrangement("anchored", 0)),
        ({"layout": "anchored"}, Arrangement("anchored", 0), DEFAULT),
        ({"anchor_lines": 2}, Arrangement("anchored", 0), DEFAULT),
        ({"anchor_lines": 4}, PSM, Arrangement("psm", 4)),
        ({"layout": "spm-1"}, PSM, Arrangement("spm-1")),
    ],
)
def test_what_the_user_has_set_wins(own, found, served):
    assert Settings(**own).as_served(SelfCheck(found, True, 12, 9, 9, 0)).arrangement == served

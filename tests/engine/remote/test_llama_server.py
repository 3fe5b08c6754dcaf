"""llama-server's other ways of running: as a router, and with a draft model."""

import pytest

from fim_lsp.engine.interface import Caller, Complete
from fim_lsp.engine.remote import model as remote
from fim_lsp.prompt.hole import Budget, Frame, Hole
from tests.engine.remote import servers
from tests.tools import needs_program

pytestmark = pytest.mark.slow

HOLE = Hole(Frame("def area(width, height):\n", "\n", Budget(50, 50)), "    message = (")


def answer(url):
    return remote.RemoteModel(url, None).run(Complete(HOLE, max_tokens=10), Caller()).candidates[0]


@pytest.fixture(scope="module")
def plain(starter):
    with servers.llama_server(starter) as url:
        return answer(url)


def test_a_router_loads_its_model_and_gets_the_whole_prompt(starter, plain, tmp_path):
    (tmp_path / "models").mkdir()
    (tmp_path / "models" / "a+b&c.gguf").symlink_to(starter)
    program, port = needs_program("llama-server", "llama.cpp"), servers.free_port()
    where = ["--host", "127.0.0.1", "--port", port, "--threads", servers.threads()]
    with servers.running([program, "--models-dir", tmp_path / "models", *where], port) as url:
        assert answer(url).text == plain.text


def test_drafted_tokens_do_not_count_as_certain(starter, plain, monkeypatch):
    monkeypatch.setattr(remote, "REQUEST_MS", 100_000)  # As long requests as a quick server gets.
    draft = ["--model-draft", starter, "--spec-type", "draft-simple", "--spec-draft-p-min", 0]
    with servers.llama_server(starter, *draft) as url:
        body = {"prompt": "def area(", "n_predict": 8, "temperature": 0}
        assert servers.http.post(f"{url}/completion", json=body).json()["timings"]["draft_n"]
        drafted = answer(url)
    assert drafted.text == plain.text
    assert drafted.log_probability == pytest.approx(plain.log_probability, abs=0.5)

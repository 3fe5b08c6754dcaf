"""Cancels, crashes and bad set-ups, with real processes."""

import signal
import socket
import time

import psutil
import pytest

from fim_lsp.engine.client.process import MAX_DEATHS
from fim_lsp.engine.machine import reinstall_command
from tests.lsp.client import AUTOMATIC, CANCELLED, WAIT, Client, until
from tests.platforms import posix_only

ADD = "def add(a, b):\n    retu▮\n"
COLD = "".join(f"value_{i} = compute({i})\n" for i in range(400))


@pytest.fixture(scope="module")
def client(starter):
    options = {"max_tokens": 12, "alternatives": 1, "context_tokens": 640}
    with Client("--model", starter, initializationOptions=options) as running:
        yield running.ready()


def works(client):
    return client.complete(ADD)[0]["insertText"].startswith("rn")


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_each_of_thirty_quick_requests_is_answered_once(client):
    requests = []
    for n in range(30):
        requests.append(client.start(COLD + "x" * n + "▮", uri="untitled:quick"))
        time.sleep(0.02)
    replies = [request.result(WAIT) for request in requests]
    assert replies[0]["error"]["code"] == CANCELLED
    assert all("result" in reply or reply["error"]["code"] == CANCELLED for reply in replies)
    assert "result" in replies[-1]
    client.idle()
    assert len(client.replies) == len(set(client.replies))


@pytest.mark.slow
def test_a_cancel_stops_the_work_and_harms_nothing(client):
    marked = COLD.replace("value", "other") + "▮"
    engine = client.engine()
    request, start = client.start(marked, uri="untitled:cold"), engine.cpu_times().user
    until(lambda: engine.cpu_times().user > start + 0.05)
    client.notify("$/cancelRequest", {"id": request.id})
    assert request.result(WAIT)["error"]["code"] == CANCELLED
    client.idle()
    client.complete(marked, uri="untitled:cold")
    timings = client.call("fim/explain")["timings"]
    assert 0 < timings["prompt_evaluated"] < timings["prompt_tokens"]
    assert works(client)


@pytest.mark.slow
def test_requests_while_loading_lose_no_reply(starter):
    with Client("--model", starter) as client:
        assert client.complete(ADD, AUTOMATIC) == []
        first = client.start(ADD)
        client.notify("$/cancelRequest", {"id": first.id})
        second = client.start(ADD)
        assert works(client)
        assert [r.result(WAIT)["error"]["code"] for r in (first, second)] == [CANCELLED] * 2
        kinds = [progress["value"]["kind"] for progress in client.heard("$/progress")]
        assert (kinds[0], kinds[-1], kinds.count("begin")) == ("begin", "end", 1)


@pytest.mark.slow
@posix_only
@pytest.mark.parametrize(
    ("death", "cause"), [(signal.SIGABRT, "Abort"), (signal.SIGILL, "another processor")]
)
def test_a_dying_engine_is_restarted_a_few_times(starter, death, cause):
    with Client("--model", starter) as client:
        for _ in range(MAX_DEATHS):
            assert works(client)
            client.engine().send_signal(death)
            until(lambda: client.state() != "ready")
        until(lambda: client.state() == "failed")
        assert client.complete(ADD) == []
        (message,) = client.messages()
        assert cause in message
        assert not psutil.Process(client.process.pid).children()


def without_sentinels(starter, path):
    data = starter.read_bytes().replace(b"<|fim_", b"<|fun_").replace(b"ggml.fim_", b"ggml.fun_")
    path.write_bytes(data)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda starter, path: None, "There is no model file"),
        (lambda starter, path: path.write_text("hello"), "whole GGUF file"),
        (
            lambda starter, path: path.write_bytes(starter.read_bytes()[: 50 << 20]),
            "whole GGUF file",
        ),
        (without_sentinels, "no fill-in-the-middle tokens"),
    ],
)
def test_a_bad_model_gets_one_message(starter, tmp_path, make, cause):
    make(starter, tmp_path / "model.gguf")
    with Client("--model", tmp_path / "model.gguf") as client:
        assert client.complete(ADD) == client.complete(ADD, AUTOMATIC) == []
        (message,) = client.messages()
        assert cause in message
        assert cause in client.call("fim/explain")["message"]
        assert "Traceback" not in client.log()
    (tmp_path / "model.gguf").unlink(missing_ok=True)


def test_a_broken_llama_cpp_gets_one_message(starter, tmp_path):
    (tmp_path / "llama_cpp.py").write_text("raise RuntimeError('libllama.so is missing')")
    with Client("--model", starter, env={"PYTHONPATH": tmp_path}) as client:
        assert client.complete(ADD) == []
        (message,) = client.messages()
    assert "libllama.so is missing" in message
    assert reinstall_command() in message


@pytest.mark.slow
def test_a_project_cannot_stand_in_for_our_modules(starter, tmp_path):
    (tmp_path / "llama_cpp.py").write_text("raise RuntimeError")
    with Client("--model", starter, cwd=tmp_path) as client:
        assert works(client)


@pytest.mark.slow
def test_nothing_is_left_running(starter):
    ended = {}
    for ending in ("input closes", "server is killed", "exit"):
        with Client("--model", starter) as client:
            ended[ending] = client, client.ready().engine()
            client.start(COLD + "▮")
            if ending == "server is killed":
                client.process.kill()
            elif ending == "exit":
                client.call("shutdown")
                client.notify("exit", None)
                assert client.process.wait(WAIT) == 0
    # Each engine lingers for some seconds, so they are waited for together.
    until(lambda: all(gone(engine) for _, engine in ended.values()))
    assert not [ending for ending, (client, _) in ended.items() if "Traceback" in client.log()]


@pytest.mark.slow
@pytest.mark.parametrize("model", ["starter", None])
def test_starting_makes_no_request(starter, tmp_path, model):
    with socket.create_server(("127.0.0.1", 0)) as hub:
        env = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.getsockname()[1]}"}
        env |= {} if model else {"FIM_LSP_MODELS": tmp_path}
        with Client(env=env, initializationOptions={"model": model}) as client:
            assert bool(client.complete(ADD)) == bool(model)
            assert model or "fim-lsp models pull" in client.messages()[0]
        hub.setblocking(False)
        with pytest.raises(BlockingIOError):
            hub.accept()

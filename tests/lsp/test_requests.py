"""Every request gets an answer or a true error."""

import pytest

from tests.lsp.client import AUTOMATIC, CANCELLED, INVOKED, WAIT, Client, until

ADD = "def add(a, b):\n    retu▮\n"
# Makes a part of the server raise an exception that quotes the document.
BREAKAGE = """
import sys
if "serve" in sys.orig_argv:
    from fim_lsp.lsp.buffer import Buffer
    from fim_lsp.suggest.suggester import Suggester

    async def suggest(self, snapshot):
        raise KeyError(snapshot.document.text)

    def change(self, change):
        raise IndexError(self.text)

    Suggester.suggest, Buffer.change = suggest, change
"""


def code_of(reply):
    return reply.result(WAIT)["error"]["code"]


def test_requests_at_the_wrong_time_get_the_specifications_errors(starter):
    with Client("--model", starter, initialize=False) as client:
        client.notify("initialized", {})
        assert code_of(client.start(ADD, uri="untitled:early")) == -32002
        assert code_of(client.request("shutdown", None)) == -32002
        client.initialize()
        assert code_of(client.request("initialize", {"capabilities": {}})) == -32600
        assert code_of(client.request("no/such", {})) == -32601
        assert client.complete(ADD, uri="untitled:early") == []
        assert client.call("fim/explain")["reason"] == "not-open"
        assert client.complete(ADD)
        assert not client.messages()
        client.call("shutdown")
        assert code_of(client.start(ADD)) == code_of(client.request("shutdown", None)) == -32600
        client.notify("exit", None)
        assert client.process.wait(WAIT) == 0


def test_an_exception_is_named_without_its_text(starter, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(BREAKAGE)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    with Client("--model", starter) as client:
        error = client.start("canary = ▮").result(WAIT)["error"]
        assert error["code"] == -32603
        assert "KeyError at lsp/session.py:" in error["message"]
        assert client.call("fim/explain")["message"] == error["message"]
        assert client.complete("canary = 1▮") == []
        assert client.call("fim/explain")["reason"] == "out-of-step"
        until(lambda: any("IndexError" in message for message in client.messages()))
        assert "canary" not in f"{error}{client.received}{client.log()}"


@pytest.mark.slow
def test_a_menu_and_ghost_text_do_not_cancel_each_other(starter):
    def menu(marked):
        place = {"textDocument": {"uri": "untitled:a"}, "position": client.show(marked)}
        return client.request("textDocument/completion", place)

    options = {"menu": True, "latency_ms": 10000, "max_tokens": 8}
    with Client("--model", starter, initializationOptions=options) as client:
        client.ready()
        for text, trigger, menu_first in [(ADD, AUTOMATIC, True), ("\n" + ADD, INVOKED, False)]:
            early = menu(text) if menu_first else None
            inline = client.start(text, trigger)
            listed = early or menu(text)
            assert inline.result(WAIT)["result"][0]["insertText"].startswith("rn")
            assert listed.result(WAIT)["result"]["items"][0]["label"].startswith("return")
        cold = "".join(f"value_{i} = compute({i})\n" for i in range(400))
        stale = menu(cold + "▮")
        client.complete(ADD)
        assert code_of(stale) == CANCELLED


@pytest.mark.parametrize(("arguments", "code"), [((), "no-model"), (("--model", "a.gguf"), None)])
def test_only_a_missing_default_model_has_the_code_for_it(tmp_path, arguments, code):
    with Client(*arguments, env={"FIM_LSP_MODELS": tmp_path}) as client:
        until(lambda: client.state() == "failed")
        status = client.heard("fim/status")[-1]
        assert status["code"] == code
        assert client.messages() == [f"fim-lsp: {status['message']}"]

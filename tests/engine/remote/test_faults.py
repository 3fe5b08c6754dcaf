"""An endpoint that stalls, floods or talks nonsense is named as such."""

import asyncio
import ssl
import subprocess
import threading
import time
from contextlib import suppress

import pytest

from fim_lsp.engine.interface import Caller, Complete, Interrupted
from fim_lsp.engine.remote import server as connection
from fim_lsp.engine.remote.model import RemoteModel
from fim_lsp.errors import UserError
from fim_lsp.prompt.hole import Budget, Frame, Hole
from tests.engine.remote.faulty import event, forever, healthy, last, serving, token
from tests.lsp.client import Client, until
from tests.tools import needs_program

PAGE = b"<!doctype html>\n<title>canary</title>\n"
NONSENSE = "something other than"
FAULTS = {
    "silence": (lambda: time.sleep(2), "does not answer in time"),
    "keep-alives": (lambda: forever(b":\n\n", 0.02), "has stalled"),
    "trickling bytes": (lambda: forever(b" ", 0.02), "has stalled"),
    "trickling tokens": (lambda: forever(token(), 0.05), "has stalled"),
    "empty events": (lambda: forever(token("", completion_probabilities=[]), 0.02), "has stalled"),
    "no end": (lambda: forever(token("", completion_probabilities=[]) * 99), "does not stop"),
    "flood": (lambda: forever(b"x" * 65536), "does not stop"),
    "page": (lambda: [PAGE], "a web page"),
    "nothing": (list, "empty answer"),
    "only the end mark": (lambda: [b"data: [DONE]\n\n"], "empty answer"),
    "text": (lambda: [b"canary"], NONSENSE),
    "other JSON": (lambda: [b'{"canary": true}'], NONSENSE),
    "a list": (lambda: [event([1])], NONSENSE),
    "deep JSON": (lambda: [b"[" * 100_000], NONSENSE),
    "an error": (lambda: [event({"error": {"message": "canary"}})], NONSENSE),
    "NaN": (lambda: [token(logprob=float("nan"))], NONSENSE),
    "more than certain": (lambda: [token(logprob=5)], NONSENSE),
    "a number for text": (lambda: [token(content=5)], NONSENSE),
    "text for a number": (lambda: [token(tokens_evaluated="many")], NONSENSE),
    "no probabilities": (lambda: [token(completion_probabilities=None)], "no probabilities"),
}


@pytest.fixture(autouse=True)
def short_limits(monkeypatch):
    monkeypatch.setattr(connection, "REPLY_SECONDS", {"usual": 0.5, "first": 0.8, "loading": 1.5})
    monkeypatch.setattr(connection, "MAX_STREAM_BYTES", 1 << 20)
    monkeypatch.setattr(connection, "MAX_REPLY_BYTES", 1 << 20)


def complete(head="a = 1\n"):
    return Complete(Hole(Frame(head, "\n", Budget(50, 50)), "x = ("), max_tokens=256)


def answer(model, *args):
    return model.run(complete(*args), Caller()).candidates[0].text


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize(
    "at_first", [pytest.param(True, marks=pytest.mark.slow), False], ids=["at first", "later"]
)
def test_a_faulty_completion_is_named(fault, at_first):
    parts, named = FAULTS[fault]
    with serving(parts if at_first else healthy) as server:
        with pytest.raises(UserError, match=named) as error:
            model = RemoteModel(server.url, None)
            assert not at_first
            server.parts = parts
            for n in range(99):  # Tokens that trickle are answers, until their request is overdue.
                hole = Hole(Frame("", "", Budget(9, 9)), f"{n}(")
                model.run(Complete(hole, max_tokens=9), Caller())
        assert server.url in str(error.value) and "canary" not in str(error.value)


@pytest.mark.parametrize(
    "fault", ["silence", "trickling bytes", "flood", "page", "nothing", "text"]
)
def test_a_faulty_list_of_models_is_named(fault):
    parts, named = FAULTS[fault]
    with serving(parts, "/v1/models") as server, pytest.raises(UserError, match=named):
        RemoteModel(server.url, None)


def test_a_context_with_no_room_is_named():
    with serving() as server, pytest.raises(UserError, match="holds 16 tokens"):
        server.meta = {"n_ctx": 16}
        RemoteModel(server.url, None)


def test_streams_without_a_token_are_named_and_the_server_may_recover():
    with serving() as server:
        model = RemoteModel(server.url, None)
        server.parts = lambda: [last("limit")]
        with pytest.raises(UserError, match="empty answer"):
            answer(model)
        server.parts = healthy
        time.sleep(connection.FIRST_PAUSE_SECONDS)
        assert answer(model) == "1"


@pytest.mark.slow
def test_keys_that_cancel_each_request_do_not_hide_a_stall():
    with serving() as server:
        model = RemoteModel(server.url, None)
        server.parts = FAULTS["keep-alives"][0]
        with pytest.raises(UserError, match="in time"):
            for n in range(40):
                next_key = time.monotonic() + 0.1
                with suppress(Interrupted):
                    model.run(
                        complete(f"a = {n}\n"), Caller(lambda at=next_key: time.monotonic() > at)
                    )


@pytest.mark.slow
def test_a_server_that_loads_on_demand_gets_time_and_is_left_to_load_again():
    async def ask(client):
        with client.explained():
            return [one async for one in client.stream("/completion", {"prompt": ""}, True)]

    async def scenario(server):
        client, requests, loaded = connection.Server(server.url), [], threading.Event()
        assert await ask(client)
        server.parts = lambda: requests.append(1) or (loaded.wait(5) and healthy())
        with pytest.raises(UserError, match="loading its model"):
            await ask(client)
        await asyncio.to_thread(until, lambda: len(requests) == 2)
        loaded.set()

    with serving(lambda: time.sleep(0.9)) as server:
        asyncio.run(scenario(server))


def test_the_editor_hears_the_fault_and_not_that_the_model_was_unsure():
    with serving() as server, Client("--endpoint", server.url) as client:
        client.ready()
        server.parts = FAULTS["page"][0]
        assert client.complete("x = (▮") == []
        assert "a web page" in client.messages()[0]
        assert "a web page" in client.call("fim/explain")["message"]


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    """A folder with a self-signed certificate for the loopback address, and its server's side."""
    openssl, folder = needs_program("openssl", "openssl"), tmp_path_factory.mktemp("tls")
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN="
    for words in (
        f"{request}own -addext subjectAltName=IP:127.0.0.1 -keyout own.key -out own.pem",
        f"{request}other -keyout other.key -out other.crt",
        "rehash .",
    ):
        subprocess.run([openssl, *words.split()], cwd=folder, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(folder / "own.pem", folder / "own.key")
    return folder, tls


@pytest.mark.parametrize(
    ("file", "folder", "fault"),
    [
        ("own.pem", None, None),
        (None, ".", None),
        ("other.crt", ".", None),
        (None, None, "is not trusted: self.signed certificate"),
        ("other.crt", None, "is not trusted"),
        ("gone.pem", None, "Cannot read the certificates in SSL_CERT_FILE"),
    ],
)
def test_https_trusts_what_the_environment_names(certificates, monkeypatch, file, folder, fault):
    for name, value in (("SSL_CERT_FILE", file), ("SSL_CERT_DIR", folder)):
        monkeypatch.setenv(name, str(certificates[0] / value) if value else "")
    with serving(tls=certificates[1]) as server, serving() as proxy:
        # This is no proxy, so nothing would come through it.
        for name, value in (("https_proxy", proxy.url), ("no_proxy", ""), ("NO_PROXY", "")):
            monkeypatch.setenv(name, value)
        if fault:
            with pytest.raises(UserError, match=fault):
                RemoteModel(server.url, None)
        else:
            assert answer(RemoteModel(server.url, None)) == "1"


@pytest.mark.parametrize("tag", ["<think>", "</tool_call>"])
def test_a_servers_chat_tag_ends_the_answer(tag):
    with serving(lambda: [token(), token(tag), token("2"), last()]) as server:
        assert answer(RemoteModel(server.url, None)) == "1"

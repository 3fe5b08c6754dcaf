"""What a language server does with a download, against a hub on loopback."""

import asyncio
from unittest.mock import Mock

import pytest

from fim_lsp.catalog.entries import DEFAULT
from fim_lsp.engine.client import process
from fim_lsp.engine.interface import EngineOptions
from fim_lsp.errors import UserError
from tests.hub import Hub
from tests.lsp.client import Client, engines, until
from tests.tiny_models import byte_model

pytestmark = [pytest.mark.slow, pytest.mark.foreground]


@pytest.fixture
def hub(tmp_path):
    with Hub(byte_model(tmp_path / "tiny.gguf")).running() as hub:
        hub.stall_at = len(hub.content) * 3 // 4
        yield hub


def editor(hub, folder, **options):
    settings = {"model": DEFAULT, "threads": 1}
    return Client(env=hub.environment(folder), initializationOptions=settings, **options)


def percents(client):
    return [status["percent"] for status in client.heard("fim/status") if "percent" in status]


def test_a_cancel_ends_a_stalled_download_unless_another_editor_wants_it(hub, tmp_path):
    with editor(hub, tmp_path) as one, editor(hub, tmp_path, runtime=one.runtime) as two:
        until(lambda: any(percents(one)) and any(percents(two)))
        assert hub.starts == [0]
        assert one.heard("fim/status")[-1]["cancellable"] is True
        begin = until(lambda: one.heard("$/progress"))[0]
        assert begin["value"]["cancellable"] is True

        one.notify("window/workDoneProgress/cancel", {"token": "another's"})
        assert (one.messages(), one.state()) == ([], "loading")
        one.notify("window/workDoneProgress/cancel", {"token": begin["token"]})
        until(lambda: len(hub.starts) == 2)
        assert hub.starts[1] > 0
        assert (two.messages(), two.state()) == ([], "loading")
        assert percents(two) == sorted(percents(two))

        two.call("fim/cancelDownload")
        until(lambda: not engines(one.runtime))
        for client in (one, two):
            assert client.complete("x = ▮") == []
            (message,) = client.messages()
            assert f"fim-lsp models pull {DEFAULT}" in message
            status = client.heard("fim/status")[-1]
            assert (status["code"], status["cancelled"]) == ("no-model", True)
            assert client.heard("$/progress")[-1]["value"]["kind"] == "end"

        hub.finish.set()
        one.received.clear()
        one.call("fim/restart")
        one.ready()
        assert percents(one) == sorted(percents(one))
        assert "cancellable" not in one.heard("fim/status")[-2]
        assert len(hub.starts) == 3
        assert hub.starts[2] >= hub.starts[1]
        assert [file.read_bytes() for file in tmp_path.glob("models/*/*")] == [hub.content]
        two.complete("x = 1▮")  # The model is there now, so a key is enough.
        two.ready()


def test_typing_does_not_fetch_a_bad_file_again_and_again(hub, tmp_path, monkeypatch):
    hub.stall_at, hub.damaged = None, bytes(len(hub.content))
    for name, value in hub.environment(tmp_path).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(process, "RETRY_SECONDS", 0)

    async def ask_twice():
        engine = process.EngineProcess(EngineOptions(model=DEFAULT, threads=1), Mock())
        for _ in range(2):
            with pytest.raises(UserError, match="does not match the hub's hash"):
                await engine.ready()
        await asyncio.wait([engine.stop()])

    asyncio.run(ask_twice())
    assert hub.starts == [0]

"""What a language server does with a download, against a hub on loopback."""

import pytest

from fim_lsp.catalog.entries import DEFAULT
from tests.hub import Hub
from tests.lsp.client import WAIT, Client, engines, until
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


def test_cancel(hub, tmp_path):
    with editor(hub, tmp_path) as client:
        assert hub.stalled.wait(WAIT)
        begin = until(lambda: client.heard("$/progress"))[0]
        client.notify("window/workDoneProgress/cancel", {"token": begin["token"]})
        until(lambda: client.state() == "failed" and not engines(client.runtime))
        hub.finish.set()
        client.call("fim/restart")
        client.ready()

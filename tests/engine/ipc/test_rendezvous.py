"""Who may reach an engine, over a socket and, as on Windows, over a loopback port."""

import asyncio
import json
import os
import socket
from pathlib import Path
from tempfile import mkdtemp

import pytest

import fim_lsp
from fim_lsp.engine.interface import EngineOptions
from fim_lsp.engine.ipc import rendezvous
from tests.platforms import WINDOWS, posix_only


@pytest.fixture
def folder(monkeypatch):
    monkeypatch.setattr(rendezvous, "CONNECT_SECONDS", 60)  # These tests try only once.
    return Path(mkdtemp(dir=os.environ["FIM_LSP_RUNTIME"]))


@pytest.mark.parametrize("port", [False, True])
def test_both_sides_must_know_the_passwords(folder, monkeypatch, port):
    monkeypatch.setattr(rendezvous, "USES_PORT", port)
    place, served = rendezvous.Rendezvous(folder / "a"), []

    async def serve(link):
        served.append(link)

    async def joins_with(content):
        place.file("address").write_text(json.dumps(content))
        if link := await place.join():
            link[1].close()
        return bool(link)

    async def check():
        async with await place.host(serve):
            assert WINDOWS or place.file("address").stat().st_mode & 0o077 == 0
            address, client_key, engine_key = json.loads(place.file("address").read_text())
            assert not await joins_with([address, "0" * len(client_key), engine_key])
            assert not served
            assert not await joins_with([address, client_key, "0" * len(engine_key)])
            assert await joins_with([address, client_key, engine_key])
        assert not await place.join()

    asyncio.run(check())


def test_a_port_sends_small_messages_at_once(folder, monkeypatch):
    monkeypatch.setattr(rendezvous, "USES_PORT", True)
    place = rendezvous.Rendezvous(folder / "a")

    def has_no_delay(link):
        return link[1].get_extra_info("socket").getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)

    async def check():
        served = asyncio.Queue()

        async def serve(link):
            served.put_nowait(has_no_delay(link))

        async with await place.host(serve):
            (await place.join())[1].close()
            assert await served.get()

    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:  # As the engine does.
        runner.run(check())


@posix_only
def test_a_folder_that_others_can_enter_is_not_used(folder, monkeypatch):
    monkeypatch.setenv("FIM_LSP_RUNTIME", str(folder))
    assert rendezvous.shared_folder() == folder
    folder.chmod(0o755)
    assert rendezvous.shared_folder() is None
    folder.chmod(0o700)
    monkeypatch.setattr(os, "getuid", lambda: folder.stat().st_uid + 1)
    assert rendezvous.shared_folder() is None


def test_only_the_same_model_and_code_share(starter, tmp_path, monkeypatch):
    def name(model, **more):
        return rendezvous.engine_name(EngineOptions(str(model), **more))

    (other := tmp_path / "other.gguf").touch()
    assert name("starter") == name(starter, idle_minutes=1)
    names = [name(starter), name(starter, threads=3), name(other)]
    os.utime(other, (0, 0))
    names.append(name(other))
    monkeypatch.setattr(rendezvous, "__file__", str(tmp_path / "engine/ipc/rendezvous.py"))
    assert len({*names, name(starter)}) == 5


@pytest.mark.parametrize("file", ["engine/remote/model.py", "catalog/locate.py", "common.py"])
def test_any_source_file_is_part_of_the_name(tmp_path, monkeypatch, file):
    monkeypatch.setattr(rendezvous, "__file__", str(tmp_path / "engine/ipc/rendezvous.py"))
    (model := tmp_path / "a.gguf").touch()
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    names = set()
    for text in ("a = 1", "a = 2"):
        (tmp_path / file).write_text(text)
        names.add(rendezvous.engine_name(EngineOptions(str(model))))
    assert len(names) == 2


def test_the_name_is_made_of_exactly_the_real_package(tmp_path, monkeypatch):
    (model := tmp_path / "a.gguf").touch()
    read = []
    monkeypatch.setattr(Path, "read_bytes", lambda path: read.append(path) or b"")
    rendezvous.engine_name(EngineOptions(str(model)))
    assert sorted(read) == sorted(Path(fim_lsp.__file__).parent.rglob("*.py"))

"""Resuming, checking and cleaning up, in this process and against a hub on loopback."""

import errno
import os
import random
import shutil
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest
from filelock import FileLock
from huggingface_hub import close_session, constants, file_download
from huggingface_hub.utils import _http

from fim_lsp.catalog import checkpoint, starter, storage
from fim_lsp.catalog.entries import CATALOG, DEFAULT, models_folder
from fim_lsp.catalog.hub import cache_folder, cache_root, download_dataset
from fim_lsp.catalog.leftovers import ABANDONED_SECONDS, clear_leftovers, remove_model
from fim_lsp.catalog.locate import locate
from fim_lsp.catalog.remote import CHUNK_BYTES
from fim_lsp.errors import UserError
from tests.hub import COMMIT, Hub
from tests.lsp.client import WAIT

ENTRY, STARTER = CATALOG[DEFAULT], CATALOG["starter"]
DATA = random.Random(0).randbytes(32 * CHUNK_BYTES)
HALF = len(DATA) // 2
ZEROED = DATA[:1000] + bytes(1000) + DATA[2000:]


def point_at(url, monkeypatch):
    """The hub's client has read its variables on import."""
    template = url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "ENDPOINT", url)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with Hub(DATA).running() as hub:
        for name, value in (hub.environment(tmp_path) | {"HF_TOKEN": "made-up"}).items():
            monkeypatch.setenv(name, value)
        point_at(hub.url, monkeypatch)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", os.environ["HF_HUB_CACHE"])
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        monkeypatch.setattr(constants, "HF_HUB_DOWNLOAD_TIMEOUT", WAIT)
        for module in (file_download, _http):  # They pause between tries.
            monkeypatch.setattr(module, "time", SimpleNamespace(sleep=lambda _: None))
        close_session()
        yield hub
        close_session()


@pytest.fixture
def builder(hub, monkeypatch):
    """The starter becomes a copy of its base's weights."""
    monkeypatch.setattr(checkpoint, "Checkpoint", lambda file: file("model.safetensors"))
    monkeypatch.setattr(starter, "build_starter", lambda base, _, to: shutil.copyfile(base, to))
    hub.files = {
        f"{STARTER.repository}/{name}.json": name.encode() for name in ("config", "tokenizer")
    }


def pull(name=DEFAULT, watch=lambda done: None):
    shares = []
    path = locate(name, lambda _, done: (shares.append(done), watch(done)), latest=True)
    assert shares == sorted(shares)
    return path.read_bytes()


def stop_halfway(name=DEFAULT):
    def interrupt(done):
        if done >= 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        pull(name, interrupt)
    (partial,) = partials()
    assert partial.stat().st_size == HALF
    return partial


def partials():
    return list(models_folder().parent.rglob("*.fim-part"))


def stored():
    return sorted(file.name for file in models_folder().rglob("*") if file.is_file())


def write(path, data=b"x"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


@pytest.mark.parametrize("name", [DEFAULT, "starter"])
def test_a_stopped_download_goes_on_and_leaves_only_the_model(hub, builder, name):
    stop_halfway(name)
    assert not CATALOG[name].path.exists()
    assert pull(name) == DATA
    assert hub.starts[-2:] == [0, HALF]
    assert (stored(), partials()) == ([CATALOG[name].file], [])


def test_dropped_connections_lose_next_to_nothing(hub):
    hub.cut_at = [n * CHUNK_BYTES + 10 for n in range(2, 12)]
    assert pull() == DATA
    assert hub.starts == [0, *(n * CHUNK_BYTES for n in range(2, 12))]


def test_a_connection_that_stays_bad_keeps_what_came(hub):
    hub.cut_at = [HALF] * 6
    with pytest.raises(UserError, match="Check the connection"):
        pull()
    assert pull() == DATA
    assert hub.starts[-1] == HALF


def test_a_server_that_ignores_ranges(hub):
    stop_halfway()
    hub.ignores_ranges, hub.cut_at = True, [HALF // 2]
    assert pull() == DATA
    assert hub.starts == [0, 0, 0]


@pytest.mark.parametrize(
    ("partial", "starts"),
    [(ZEROED[:HALF], [HALF, 0]), (ZEROED, [0]), (DATA + b"x", [0]), (DATA, [])],
    ids=["bad half", "bad whole", "too long", "good whole"],
)
def test_a_partial_file_is_not_trusted(hub, partial, starts):
    stop_halfway().write_bytes(partial)
    assert pull() == DATA
    assert hub.starts[1:] == starts


@pytest.mark.parametrize("lfs", [True, False])
def test_a_file_with_zeros_in_it_is_refused_and_removed(hub, lfs):
    hub.lfs, hub.damaged = lfs, ZEROED
    with pytest.raises(UserError, match="does not match the hub's hash"):
        pull()
    assert (stored(), hub.starts) == ([], [0])
    hub.damaged = None
    assert pull() == DATA


def test_a_mirror_without_hashes_serves_but_a_page_that_is_no_hub_does_not(hub):
    hub.etag = lambda _: "../../elsewhere"
    with pytest.raises(UserError, match="not a hub's"):
        pull()
    hub.etag = lambda _: "5f3a-200000"
    assert pull() == DATA


def test_the_part_of_a_file_that_has_changed_is_dropped(hub):
    stop_halfway()
    hub.content = ZEROED
    stop_halfway()
    assert pull() == ZEROED
    assert hub.starts == [0, 0, HALF]


def test_the_token_goes_to_the_hub_only(hub):
    with Hub(DATA).running() as hub.storage:
        hub.storage.cut_at = [HALF]
        assert pull() == DATA
    assert set(hub.tokens) == {"Bearer made-up"}
    assert (hub.storage.tokens, hub.storage.starts) == ([None, None], [0, HALF])


@pytest.mark.parametrize(
    ("status", "cause"), [(401, "HF_TOKEN"), (403, "HF_TOKEN"), (404, "no such"), (503, "later")]
)
@pytest.mark.parametrize("who", ["hub", "storage"])
def test_a_refusal_is_not_blamed_on_the_connection(hub, who, status, cause):
    with Hub(DATA).running() as hub.storage:
        (hub if who == "hub" else hub.storage).status = status
        with pytest.raises(UserError, match=f"HTTP {status}") as raised:
            pull()
    assert cause in str(raised.value)
    assert "connection" not in str(raised.value)
    assert stored() == []


def test_offline_mode_and_a_hub_that_is_down(hub, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(UserError, match="HF_HUB_OFFLINE"):
        patch.setattr(constants, "HF_HUB_OFFLINE", True)
        pull()
    assert hub.requests == []
    with socket.socket() as closed, pytest.raises(UserError, match="Check the connection"):
        closed.bind(("127.0.0.1", 0))
        point_at(f"http://127.0.0.1:{closed.getsockname()[1]}", monkeypatch)
        pull()


def set_free_space(monkeypatch, free):
    monkeypatch.setattr(storage.shutil, "disk_usage", lambda _: SimpleNamespace(free=free))


@pytest.mark.parametrize(("name", "size"), [(DEFAULT, "2 MB"), ("starter", "150 MB")])
def test_a_full_disk_is_named_before_the_download(hub, monkeypatch, name, size):
    set_free_space(monkeypatch, len(DATA) - 1)
    with pytest.raises(UserError, match="The disk is full") as raised:
        pull(name)
    assert f"another {size} in {CATALOG[name].path.parent}." in str(raised.value)
    assert (hub.starts, stored()) == ([], [])


def test_only_the_rest_needs_room(hub, monkeypatch):
    stop_halfway()
    set_free_space(monkeypatch, HALF)
    assert pull() == DATA


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux")
def test_a_disk_that_fills_up_meanwhile(hub):
    (partial := stop_halfway()).unlink()
    partial.symlink_to("/dev/full")
    with pytest.raises(UserError, match="The disk is full"):
        pull()


def test_a_build_that_runs_out_of_room_leaves_nothing(builder, monkeypatch):
    def build(base, adapters, to):
        write(to)
        set_free_space(monkeypatch, 0)
        raise OSError("576 requested and 0 written")  # These are numpy's words.

    monkeypatch.setattr(starter, "build_starter", build)
    with pytest.raises(UserError, match="The disk is full"):
        pull("starter")
    assert stored() == []


@pytest.mark.parametrize("name", [DEFAULT, "starter"])
def test_a_folder_that_cannot_be_written(hub, monkeypatch, name):
    def refuse(*_, **__):  # Permissions would not stop root.
        raise OSError(errno.EACCES, "Permission denied")

    monkeypatch.setattr(FileLock, "acquire", refuse)
    with pytest.raises(UserError, match="Make that folder writable") as raised:
        pull(name)
    assert str(CATALOG[name].path.parent) in str(raised.value)
    assert hub.starts == []


@pytest.mark.parametrize("first_gives_up", [False, True])
def test_two_that_want_one_model_share_its_download(hub, first_gives_up):
    halfway, seen = threading.Event(), threading.Event()

    def lead(done):
        if done == 0.5:
            halfway.set()
            assert seen.wait(WAIT)
            if first_gives_up:
                raise KeyboardInterrupt

    with ThreadPoolExecutor() as threads:
        first = threads.submit(pull, watch=lead)
        assert halfway.wait(WAIT)
        with pytest.raises(UserError, match="is being downloaded"):
            remove_model(ENTRY)
        assert pull(watch=lambda done: done == 0.5 and seen.set()) == DATA
    assert bool(first.exception()) == first_gives_up
    assert hub.starts == ([0, HALF] if first_gives_up else [0])
    assert stored() == [ENTRY.file]


@pytest.mark.parametrize("name", [DEFAULT, "starter"])
def test_a_partial_file_goes_when_it_is_abandoned_or_removed(builder, name):
    partial = stop_halfway(name)
    for days, kept in [(-1, True), (1, False)]:
        os.utime(partial, (then := time.time() - ABANDONED_SECONDS - days * 86400, then))
        clear_leftovers()
        assert partial.exists() == kept
    stop_halfway(name)
    remove_model(CATALOG[name])
    assert (stored(), partials()) == ([], [])


def test_what_the_last_release_stored_opens_and_only_its_leftovers_go(hub):
    downloads, base = ".cache/huggingface/download", cache_folder(STARTER.repository)
    busy = CATALOG["qwen2.5-coder-7b"]
    ours = [
        write(ENTRY.path.parent / downloads / "Zm9v=.abc.0123abcd.incomplete"),
        write(STARTER.half_built),
        write(base / "blobs/abc.0123abcd.incomplete"),
    ]
    others = [
        write(busy.path.parent / downloads / "Zm9v=.abc.0123abcd.incomplete"),
        write(models_folder() / "theirs" / downloads / "Zm9v=.abc.0123abcd.incomplete"),
        write(base / "blobs/def.0123abcd.incomplete"),
        write(base / "blobs/abc.incomplete"),  # An older client can resume this.
        write(cache_folder("some/other") / "blobs/abc.0123abcd.incomplete"),
    ]
    write(ENTRY.path, b"as it was")
    with FileLock(busy.lock), FileLock(cache_root() / ".locks" / base.name / "def.lock"):
        assert pull() == b"as it was"
    assert [file for file in ours + others if file.exists()] == others
    assert hub.requests == []


def test_a_copy_in_the_hubs_cache_saves_the_download_if_it_is_right(hub):
    copy = cache_folder(ENTRY.repository) / "snapshots" / COMMIT / ENTRY.file
    for data, starts in [(DATA, []), (ZEROED, [0])]:
        write(copy, data)
        assert (pull(), hub.starts) == (DATA, starts)
        remove_model(ENTRY)


@pytest.mark.parametrize("links", [True, False])
def test_a_data_set_is_checked_kept_once_and_found_offline(hub, monkeypatch, links):
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_SYMLINKS", not links)

    def fetch():
        return download_dataset("some/set", "add/test.jsonl.gz")

    hub.damaged = ZEROED
    with pytest.raises(UserError, match=r"the data set some/set: .* hash"):
        fetch()
    hub.damaged = None
    fetch().write_bytes(ZEROED)  # The last release may have stored it so.
    assert fetch().read_bytes() == fetch().read_bytes() == DATA
    assert hub.starts == [0, 0, 0]
    assert sum(file.lstat().st_size == len(DATA) for file in cache_root().rglob("*")) == 1
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert fetch().name == "test.jsonl.gz"

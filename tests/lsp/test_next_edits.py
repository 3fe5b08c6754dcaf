"""Next edits through a real server, by the real rules. Its model fails to load."""

import json
from itertools import count

import pytest

from fim_lsp.lsp.buffer import path_of
from tests.lsp.client import WAIT, Client, until

ASK = "textDocument/copilotInlineEdit"
CODE = 'def area(size):\n    print("😀", size)\n    return size * 2\n'
RENAMED = CODE.replace("size", "length▮", 1)
LIBRARY = "def load_rows(path):\n    return open(path).readlines()\n"
CALLER = "from library import load_rows\n\nrows = load_rows('a')\n"
_numbers = count()


def start(root, **hello):
    env = {"FIM_LSP_STATS": root / "stats.json", "FIM_LSP_CONFIG": root / "config.toml"}
    client = Client("--model", "missing.gguf", env=env, rootUri=root.as_uri(), **hello)
    client.root = root
    return client


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with start(tmp_path_factory.mktemp("project")) as running:
        yield running


class File:
    def __init__(self, client, *texts, name=None):
        self.client = client
        self.uri = (client.root / (name or f"{next(_numbers)}.py")).as_uri()
        for text in texts:
            self.write(text)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.notify("textDocument/didClose", {"textDocument": {"uri": self.uri}})

    def write(self, marked):
        self.position = self.client.show(marked, self.uri)

    def request(self, **version):
        place = {"textDocument": {"uri": self.uri, **version}, "position": self.position}
        return self.client.request(ASK, place)

    def edits(self, **version):
        return self.request(**version).result(WAIT)["result"]["edits"]

    def why(self):
        return self.client.call("fim/explain")["nextEdit"]


def span(line, start, end):
    return {"start": {"line": line, "character": start}, "end": {"line": line, "character": end}}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_an_offer_names_its_place_and_version(client, line_end):
    with File(client, *(text.replace("\n", line_end) for text in (CODE, RENAMED))) as file:
        [edit] = file.edits()
        assert (edit["text"], edit["oldText"], edit["range"]) == ("length", "size", span(1, 16, 20))
        assert (
            edit["command"]["command"] in client.capabilities["executeCommandProvider"]["commands"]
        )
        assert f"line 2 of {file.uri.rpartition('/')[2]}" in file.why()["message"]
        version = edit["textDocument"]["version"]
        assert file.edits(version=version) == [edit]
        assert file.edits(version=version - 1) == []


def test_a_request_that_is_overtaken_gets_no_error(client):
    with File(client, CODE, RENAMED) as file:
        replies = [one.result(WAIT) for one in [file.request() for _ in range(5)]]
        assert all("result" in reply for reply in replies) and replies[-1]["result"]["edits"]


def test_bad_parameters_are_refused(client):
    assert (
        client.request(ASK, {"textDocument": {"uri": "a"}}).result(WAIT)["error"]["code"] == -32602
    )
    client.notify("fim/dismissEdit", {"item": {"command": None}})
    place = {"textDocument": {"uri": "untitled:unknown"}, "position": span(0, 0, 0)["end"]}
    assert client.call(ASK, place) == {"edits": []}
    assert "need an item" in client.server_log()


def test_the_setting_switches_it_off(client):
    with File(client, CODE, RENAMED) as file:
        for on in (False, True):
            settings = {"settings": {"fim-lsp": {"next_edit": on}}}
            client.notify("workspace/didChangeConfiguration", settings)
            assert (bool(file.edits()), file.why()["reason"]) == (on, "offered" if on else "off")


def test_another_open_document_gets_an_edit(client):
    renamed = LIBRARY.replace("load_rows", "read_rows▮")
    with File(client, CALLER) as other, File(client, LIBRARY, renamed, name="library.py") as file:
        assert [one["textDocument"] for one in file.edits()] == [{"uri": other.uri, "version": 0}]


def test_neovim_is_offered_only_its_buffer_and_statistics_count_each_offer_once(tmp_path):
    with start(tmp_path, clientInfo={"name": "Neovim"}, encoding="utf-8") as client:
        File(client, CALLER)
        with File(client, LIBRARY, LIBRARY.replace("load", "read"), name="library.py") as file:
            client.notify("textDocument/didFocus", {"textDocument": {"uri": file.uri}})
            assert file.edits() == []

        file = File(client, CODE, RENAMED)
        [first] = file.edits()
        assert (first["range"], file.edits()) == (span(1, 18, 22), [first])
        client.notify("textDocument/didShowInlineEdit", {"item": {"command": first["command"]}})
        file.write(RENAMED.replace("size", "length", 1))
        client.call("workspace/executeCommand", first["command"])
        [second] = file.edits()
        client.notify("fim/dismissEdit", {"item": {"command": second["command"]}})
        assert (file.why()["reason"], file.edits()) == ("dismissed", [])
    [tally] = json.loads((tmp_path / "stats.json").read_text())["models"].values()
    assert tally["next_edits"] == {"offered": 2, "shown": 1, "accepted": 1, "dismissed": 1}


def test_a_client_that_can_show_it_gets_an_edit_in_a_closed_file(tmp_path):
    (caller := tmp_path / "caller.py").write_text(CALLER, "utf-8-sig", newline="\r\n")
    with start(tmp_path, capabilities={"experimental": {"fimEditsElsewhere": True}}) as client:
        file = File(client, LIBRARY, LIBRARY.replace("load_rows", "read_rows▮"), name="library.py")
        [edit] = until(file.edits)  # The index is built in the background.
        named = edit["textDocument"]
        assert (path_of(named["uri"]), named["version"]) == (caller, None)
        assert (edit["range"], edit["oldText"]) == (span(0, 20, 29), "load_rows")

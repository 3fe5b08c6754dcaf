"""What reaches an endpoint, through the real server."""

import json
import time
from itertools import count
from urllib.parse import quote

import pytest

from fim_lsp.suggest.idle import PAUSE_SECONDS
from fim_lsp.text.masks import MASK
from tests.context.test_project import write
from tests.lsp.client import AUTOMATIC, INVOKED, Client, until
from tests.text.fakes import GITHUB, PASSWORD, PEM, PEM_LINES, leaked
from tests.workspace.endpoint import recording

CANARY = "def canary(invoice): return invoice.total\n"
FILLER = "".join(f"v{row} = f({row})\n" for row in range(3000))
OFF = 'disabled_languages = ["typescript"]'
numbers = count()


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    config = tmp_path_factory.mktemp("settings") / "config.toml"
    options = {"alternatives": 1, "latency_ms": 5000}
    with (
        recording() as endpoint,
        Client(
            "--endpoint",
            endpoint.url,
            env={"FIM_LSP_CONFIG": config},
            initializationOptions=options,
        ) as client,
    ):
        client.config = config
        yield client.ready(), endpoint


@pytest.fixture
def endpoint(running):
    return running[1]


@pytest.fixture
def client(running):
    """With no workspace, no open document and no prompt yet."""
    client, endpoint = running
    yield client
    for uri in list(client.texts):
        close(client, uri)
    client.config.unlink(missing_ok=True)
    configure(client)
    switch_off(client)
    assert client.messages() == []
    assert "canary" not in client.log()
    endpoint.line = ""
    endpoint.taken()


@pytest.fixture
def root(client, tmp_path):
    event = {"added": [{"uri": tmp_path.as_uri(), "name": "root"}], "removed": []}
    client.notify("workspace/didChangeWorkspaceFolders", {"event": event})
    return tmp_path


def close(client, uri):
    client.notify("textDocument/didClose", {"textDocument": {"uri": uri}})
    del client.texts[uri]


def configure(client, **values):
    client.notify("workspace/didChangeConfiguration", {"settings": {"fim-lsp": values}})


def switch_off(client, **what):
    client.notify("fim/switchedOff", what)


def rest_at(client, marked, uri):
    place = {"textDocument": {"uri": uri}, "position": client.show(marked, uri)}
    client.notify("fim/cursor", place)


def pause(client):
    """Long enough for idle work to have begun."""
    client.messages()
    time.sleep(2 * PAUSE_SECONDS)


def is_sent(client, endpoint, uri):
    client.complete(f"canary_{next(numbers)} = ▮", uri=uri)
    sent = "canary" in endpoint.taken()
    assert sent != (client.call("fim/explain")["reason"] == "excluded")
    return sent


@pytest.mark.parametrize(
    "uri",
    [
        "file://{top}/real/{name}",
        "file://localhost{top}/real/{name}",
        "file://{top}/link-to-root/{name}",
        "file://{top}/real/other/../{name}",
        "file://{top}/real/{escaped}",
        "file://{top}/link-to-{name}",
        "file://{top}/link-to-link-to-{name}",
        "vscode-notebook-cell:{top}/real/{name}#W0sZmlsZQ%3D%3D",
        "vscode-notebook-cell://wsl%2Bubuntu{top}/real/{name}#W0",
        "vscode-remote://ssh-remote%2Bbox{top}/link-to-root/{name}",
        "git:{top}/real/{name}?%7B%22ref%22%3A%22~%22%7D",
        "git:{top}/real/{name}.git",
        "review:/1?{query}",
        "untitled:{top}/real/{name}",
        "scp://me@box/{top}/real/{name}",
        "oil-ssh://box/{top}/real/{name}",
        "fugitive://{top}/real/.git//0/{name}",
        "diffview://{top}/real/.git/:0:/{name}",
        "gitsigns://{top}/real/.git//:0:{name}",
    ],
)
def test_rules_belong_to_the_file_however_it_is_reached(client, endpoint, tmp_path, uri):
    write(tmp_path / "real", {".fimignore": "/listed.py\n", "other/a": ""})
    (tmp_path / "link-to-root").symlink_to(tmp_path / "real")
    top = "/" + tmp_path.as_posix().lstrip("/")
    for name in ("listed.py", ".env", "plain.py"):
        (path := tmp_path / "real" / name).touch()
        (tmp_path / f"link-to-{name}").symlink_to(path)
        (tmp_path / f"link-to-link-to-{name}").symlink_to(f"link-to-{name}")
        escaped = "".join(f"%{byte:02X}" for byte in name.encode())
        query = quote(json.dumps({"path": str(path)}))
        filled = uri.format(top=top, name=name, escaped=escaped, query=query)
        assert is_sent(client, endpoint, filled) == (name == "plain.py")


def test_a_cell_is_judged_by_its_notebook(client, endpoint, tmp_path):
    write(tmp_path, {".fimignore": "*.ipynb\n"})
    notebook = {"uri": (tmp_path / "a.ipynb").as_uri(), "version": 0, "notebookType": "jupyter"}
    cell = {"uri": "cell:1", "languageId": "python", "version": 0, "text": ""}
    notebook["cells"] = [{"kind": 2, "document": "cell:1"}]
    opened = {"notebookDocument": notebook, "cellTextDocuments": [cell]}
    client.notify("notebookDocument/didOpen", opened)
    client.texts["cell:1"] = ""
    assert not is_sent(client, endpoint, "cell:1")


def test_files_that_hold_secrets_are_excluded(client, endpoint):
    names = """.env-prod .env~ .env_local %23.env%23 .dev.vars a.crt AuthKey.p8 tls.key.bak
        a.tfstate.backup .docker/config.json .my.cnf dev/shm/pass.Xq3Zr81LmPa0b/aB3xYz-mail.txt
        home/me/.ansible/tmp/ansible-local-4242x8/tmpq1w2e3.yml"""
    uris = [f"file:///nowhere/{name}" for name in names.split()]
    uris += ["scp://box/.env", "scp://box/a#b/.env", "untitled:.env", "zipfile:///a.zip::.env"]
    assert [uri for uri in uris if is_sent(client, endpoint, uri)] == []
    for name in ("environment.py", "env/a.py", "config.json", "keys.py", "pass.d/a.py", "a%00b"):
        assert is_sent(client, endpoint, f"file:///nowhere/{name}")


def test_nothing_is_sent_of_a_file_that_is_only_opened(client, endpoint):
    client.complete("typed = ▮", uri="untitled:typed")
    client.show(CANARY, "untitled:opened")
    pause(client)
    rest_at(client, CANARY + "▮", "untitled:opened")
    pause(client)
    assert "canary" not in endpoint.taken()
    rest_at(client, CANARY + "x▮", "untitled:opened")
    until(lambda: "canary" in endpoint.taken())


def test_sending_the_whole_text_counts_as_typing(client, endpoint):
    client.show("", "untitled:whole")
    change = {"textDocument": {"uri": "untitled:whole", "version": 1}}
    client.notify("textDocument/didChange", change | {"contentChanges": [{"text": CANARY}]})
    client.texts["untitled:whole"] = CANARY
    rest_at(client, CANARY + "▮", "untitled:whole")
    until(lambda: "canary" in endpoint.taken())


def test_asking_counts_until_the_file_is_closed(client, endpoint):
    client.complete(f"▮\n{FILLER}{CANARY}", uri="untitled:long")
    rest_at(client, f"\n{FILLER}{CANARY}▮", "untitled:long")
    until(lambda: "canary" in endpoint.taken())
    close(client, "untitled:long")
    rest_at(client, f"\n{FILLER}{CANARY}other = ▮", "untitled:long")
    pause(client)
    assert "other" not in endpoint.taken()


@pytest.mark.parametrize("trigger", [INVOKED, AUTOMATIC])
@pytest.mark.parametrize(
    ("text", "language", "secret"),
    [
        (f'DB_PASS = "{PASSWORD}"\nx = ▮', "python", PASSWORD),
        (f'x = ▮\nsend("{GITHUB}")\n', "python", GITHUB),
        (f'send("{GITHUB[:9]}▮{GITHUB[9:]}")\n', "python", GITHUB),
        (f'password = ▮"{PASSWORD}"\n', "python", PASSWORD),
        (f'pass▮word = "{PASSWORD}"\n', "python", PASSWORD),
        (f'secret = (\n    "{PASSWORD}"\n)\nx = ▮', "python", PASSWORD),
        (f'KEY = """{PEM[:1500]}▮{PEM[1500:]}"""\n', "python", "".join(PEM_LINES)),
        (f'bill(invoice, password="{PASSWORD}")\n{FILLER}bill(invoice, ▮', "python", PASSWORD),
        (f'bill(invoice, ▮)\n{FILLER}bill(invoice, "{GITHUB}")\n', "python", GITHUB),
        (f"db:\r\n  password: {PASSWORD}\r\n  host: ▮", "yaml", PASSWORD),
        (f"export DB_PASS={PASSWORD[:5]}▮{PASSWORD[5:]}\n", "shellscript", PASSWORD),
    ],
    ids=range(11),
)
def test_secrets_of_the_edited_file_are_masked(client, endpoint, text, language, secret, trigger):
    number = f"# {next(numbers)}\n"  # No answer is remembered for a new text.
    client.complete(number + text + number, trigger, "untitled:a", language)
    client.complete(number + text + number, INVOKED, "untitled:a", language)
    sent = endpoint.taken() + client.call("fim/lastPrompt")["prompt"]
    assert not leaked(secret, sent)
    assert MASK in sent


def test_a_git_ignored_file_gets_suggestions_and_keeps_its_secrets(client, endpoint, root):
    write(root, {".gitignore": "secrets.yaml\n"})
    endpoint.line = "host: example.org"
    uri = (root / "secrets.yaml").as_uri()
    (item,) = client.complete(f"password: {PASSWORD}\nhost: ▮", uri=uri, language="yaml")
    assert item["insertText"] == "example.org"
    assert not leaked(PASSWORD, endpoint.taken())


def test_typing_a_password_sends_one_prompt_and_typing_on_only_appends(client, endpoint):
    for length in range(1, len(PASSWORD) + 1):
        client.complete(f'a = 1\npassword = "{PASSWORD[:length]}▮"\nb = 2\n', AUTOMATIC)
    assert MASK in endpoint.prompts[-1]
    for length in range(1, 6):
        client.complete(f'a = 1\npassword = "{PASSWORD}"\n{"other"[:length]}▮\nb = 2\n', AUTOMATIC)
    frames, tails = zip(*(one.split("<|fim_middle|>") for one in endpoint.prompts), strict=True)
    assert len(set(frames)) == 1
    assert all(f'a = 1\npassword = "{MASK}"\nother'.startswith(tail) for tail in tails)


@pytest.mark.parametrize("trigger", [INVOKED, AUTOMATIC])
def test_a_mask_does_not_come_back(client, endpoint, trigger):
    endpoint.line = f'login(name, "{MASK}")'
    items = client.complete(f'password = "{PASSWORD}"\nlogin(▮)\n{next(numbers)}', trigger)
    assert items[0]["insertText"].startswith("name")
    assert MASK not in json.dumps(items, ensure_ascii=False)
    # Where nothing was masked, it is the user's own character.
    items = client.complete(f"login(▮)\n{next(numbers)}", trigger, "untitled:b")
    assert MASK in items[0]["insertText"]


WITHDRAWALS = {
    "fimignore": lambda client, root: write(root, {".fimignore": "b.ts\n"}),
    "gitignore": lambda client, root: write(root, {".gitignore": "b.ts\n"}),
    "language": lambda client, root: configure(client, disabled_languages=["typescript"]),
    "settings file": lambda client, root: client.config.write_text(OFF),
    "buffer": lambda client, root: switch_off(client, uris=[(root / "b.ts").as_uri()]),
    "project_context": lambda client, root: configure(client, project_context=False),
}


@pytest.mark.parametrize("is_open", [True, False])
@pytest.mark.parametrize("how", WITHDRAWALS)
def test_context_that_is_withdrawn_is_gone_from_the_next_prompt(
    client, endpoint, root, how, is_open
):
    source, uri = "export function canary(invoice) {}\n", (root / "a.js").as_uri()
    write(root, {"b.ts": source, "c.js": "export function visible(invoice) {}\n"})
    if is_open:
        client.show(source, (root / "b.ts").as_uri(), "typescript")
    start = f'import * as b from "./b";\nimport * as c from "./c";\ninvoice{next(numbers)} = '
    assert "canary" in client.prompt(start + "▮", INVOKED, uri, "javascript")
    assert "canary" in endpoint.taken()
    WITHDRAWALS[how](client, root)
    assert "canary" not in client.call("fim/lastPrompt")["prompt"]
    client.complete(start + "1 + ▮", AUTOMATIC, uri, "javascript")
    client.complete(start + "1 + 2 + ▮", INVOKED, uri, "javascript")
    sent = endpoint.taken()
    assert "canary" not in sent
    assert ("visible" in sent) == (how != "project_context")


def test_a_document_that_is_out_of_step_is_no_context(running, tmp_path):
    root, uri = tmp_path.as_uri(), (tmp_path / "b.py").as_uri()
    with Client("--endpoint", running[1].url, rootUri=root) as client:
        client.show(CANARY, uri)
        assert "canary" in client.prompt("invoice = ▮", uri=f"{root}/a.py")
        client.notify("textDocument/didChange", {"textDocument": {"uri": uri}})
        prompt = client.prompt("invoice = 1 + ▮", uri=f"{root}/a.py")
    running[1].taken()
    assert "invoice = 1 +" in prompt
    assert "canary" not in prompt


def test_a_language_that_the_editor_switched_off_is_not_read_from_disk(client, root):
    write(root, {"b.tsx": "export function canary() {}\n"})
    for off in (["typescriptreact"], ["python"]):
        switch_off(client, languages=off)
        prompt = client.prompt('import "./b";\n▮', uri=(root / "a.ts").as_uri(), language="ts")
        assert ("canary" in prompt) == (off == ["python"])

"""Context from other files, judged by what reaches the prompt."""

import os
import subprocess
from dataclasses import replace

import pytest

from fim_lsp.context.project import Project
from fim_lsp.workspace.files import read_document
from tests.platforms import posix_only
from tests.suggest.scripted import Scripted, ask, ask_each, snapshot

CANARY = "def canary_7f3a(): pass\n"


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def context(root, name, marked, opened=(), source=None, **settings):
    """Everything that the engine was sent, or the passages from one source."""
    documents = [replace(read_document(root / other), edited_at=0) for other in opened]
    engine, project = Scripted(""), Project([root], lambda: documents)
    ask(engine, snapshot(marked, root / name, invoked=True), project=project, **settings)
    if source:
        return repr([one for one in engine.asked[0].hole.frame.passages if one.source == source])
    return repr(engine.tasks)


@pytest.mark.parametrize(
    ("name", "marked", "files", "signature"),
    [
        (
            "app/main.py",
            "from .geo import area\n▮",
            {"app/geo.py": "@cache\ndef area(w, h):\n    return BODY\n"},
            "def area(w, h):",
        ),
        (
            "tests/test_a.py",
            "import app.geo as g\n▮",
            {"src/app/geo.py": "class Box:\n    def grow(self, by):\n        BODY\n"},
            "class Box:\\n    def grow(self, by):",
        ),
        (
            "src/a.ts",
            'import { area } from "../lib/geo.js";\n▮',
            {"lib/geo.ts": "export function area(w: number): number { return BODY; }\n"},
            "function area(w: number): number",
        ),
        (
            "a.js",
            'const { area } = require("./geo");\n▮',
            {"geo/index.js": "const area = (w, h) => { return BODY; };\n"},
            "const area = (w, h) =>",
        ),
        (
            "main.go",
            'package main\n\nimport "example.org/m/geo"\n▮',
            {
                "go.mod": "module example.org/m\n",
                "geo/a.go": "package geo\nfunc Area(w int) int { return BODY }\n",
            },
            "func Area(w int) int",
        ),
        (
            "src/ui/view.rs",
            "use crate::geo::{area, Box};\n▮",
            {"src/geo.rs": "pub fn area(w: u32) -> u32 { BODY }\n"},
            "pub fn area(w: u32) -> u32",
        ),
    ],
)
def test_imported_definitions_come_without_their_bodies(tmp_path, name, marked, files, signature):
    write(tmp_path, files)
    sent = context(tmp_path, name, marked, source="imported")
    assert signature in sent
    assert "BODY" not in sent
    assert signature not in context(tmp_path, name, marked, project_context=False)


def test_similar_passages_of_open_files(tmp_path):
    filler = "".join(f"other_{i} = {i}\n" for i in range(60))
    write(tmp_path, {"b.py": f"{filler}invoice.total = invoice.net + invoice.tax\n"})
    sent = context(tmp_path, "a.py", "invoice.net = 1\ninvoice.tax = 2\ninvoice.total▮", ["b.py"])
    assert "invoice.net + invoice.tax" in sent
    assert "other_30" not in sent


def test_earlier_cells_of_the_same_notebook_only():
    def cell(notebook, n, text):
        return replace(snapshot(text + "▮").document, uri=f"{notebook}#{n}", notebook=notebook)

    cells = [
        cell("b", 0, "foreign = 0"),
        cell("a", 0, "earlier = 1"),
        cell("a", 1, "x"),
        cell("a", 2, "later = 3"),
    ]
    engine = Scripted("")
    shot = replace(snapshot("x▮", invoked=True), document=cells[2])
    ask(engine, shot, project=Project([], lambda: cells))
    assert [passage.text for passage in engine.asked[0].hole.frame.passages] == ["earlier = 1"]


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("local.py", {".gitignore": "local.py\n"}),
        ("local.py", {".gitignore": "\ufefflocal.py\r\n"}),
        ("local.py", {".gitignore": "local.py\r\n".encode("utf-16")}),
        ("local.py", {".gitignore": "!\nodd\\\n*.py\n"}),
        ("local.py", {".gitignore": "[z-a]\n*.py\n"}),
        ("local.py", {".fimignore": "loc*\n"}),
        ("gen/local.py", {".gitignore": "gen/\n!gen/local.py\n"}),
        ("gen/local.py", {"gen/.gitignore": "/local.py\n"}),
        ("secrets.py", {}),
        ("aws_credentials.py", {}),
        ("credentials/local.py", {}),
        ("appSecrets.py", {}),
        ("dbCredentials.py", {}),
        ("AWSCredentialsProd.py", {}),
        ("apiKeys.py", {}),
        ("clones/lib/local.py", {".git/HEAD": "", ".gitignore": "clones/", "clones/lib/.git": ""}),
        ("lib/local.py", {".git/HEAD": "", ".git/info/exclude": "lib", "lib/.git/HEAD": ""}),
    ],
)
def test_an_ignored_or_secret_file_is_no_context(tmp_path, name, rules):
    write(tmp_path, {name: CANARY, "plain.py": "def visible(): pass\n", **rules})
    (tmp_path / "link.py").symlink_to(tmp_path / name)
    module = name.removesuffix(".py").replace("/", ".")
    sent = context(tmp_path, "a.py", f"import {module}, link, plain\n▮", [name, "link.py"])
    assert "canary" not in sent
    assert ("visible" in sent) == ("*.py" not in str(rules))


@pytest.mark.parametrize(
    "target", ["project/.env", "project/id_rsa", "project/tls.key", "project/a.yaml", "outside.py"]
)
def test_a_link_does_not_let_a_secret_in(tmp_path, target):
    write(tmp_path, {target: CANARY, "project/a.py": ""})
    (tmp_path / "project/link.py").symlink_to(tmp_path / target)
    opened = ["link.py", f"../{target}"]
    assert "canary" not in context(tmp_path / "project", "a.py", "import link\n▮", opened)


def test_what_git_is_told_to_ignore_elsewhere(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    subprocess.run(["git", "-C", tmp_path, "config", "core.excludesFile", "mine"], check=True)
    write(
        tmp_path, {".git/info/exclude": "b.py\n", "mine": "c.py\n", "b.py": CANARY, "c.py": CANARY}
    )
    write(tmp_path, {"d.py": "def visible(): pass\n"})
    sent = context(tmp_path, "a.py", "import b, c, d\n▮")
    assert "canary" not in sent
    assert "visible" in sent


def test_a_passage_that_holds_a_password_is_left_out(tmp_path):
    write(tmp_path, {"b.py": 'DB_PASSWORD = "canary-7f3a"\n'})
    assert "canary" not in context(tmp_path, "a.py", "x = ▮", ["b.py"])


@pytest.mark.parametrize("name", [".env", ".env.local", "tls.pem", "private/a.py"])
def test_no_suggestions_inside_secret_files(tmp_path, name):
    write(tmp_path, {".fimignore": "private/\n"})
    engine = Scripted("42")
    assert (
        ask(engine, snapshot("x = ▮", tmp_path / name), project=Project([tmp_path])).reason
        == "excluded"
    )
    assert not engine.tasks


@posix_only
def test_a_list_that_is_a_pipe_is_not_waited_for(tmp_path):
    write(tmp_path, {"b.py": "def visible(): pass\n"})
    for name in (".gitignore", ".fimignore"):
        os.mkfifo(tmp_path / name)
    assert "visible" in context(tmp_path, "a.py", "import b\n▮")


def test_the_workspace_is_never_walked(tmp_path, monkeypatch):
    write(tmp_path, {"b.py": "def visible(): pass\n"})
    for walker in ("scandir", "listdir"):
        monkeypatch.setattr(os, walker, lambda *_: pytest.fail("a folder was listed"))
    assert "visible" in context(tmp_path, "a.py", "import b\n▮")


def test_without_a_root_no_other_file_is_context(tmp_path):
    write(tmp_path, {"b.py": CANARY})
    shot, engine = snapshot("import b\nx = ▮", tmp_path / "a.py", invoked=True), Scripted("42")
    assert ask(engine, shot).edits
    assert "canary" not in repr(engine.tasks)


def test_an_imported_file_that_was_just_edited_is_shown_once(tmp_path):
    old = "def area(width, height):\n    return width * height\n"
    new = old.replace("height):", "height, unit):")
    write(tmp_path, {"geo.py": old})
    documents = [read_document(tmp_path / "geo.py")]
    engine, project = Scripted(""), Project([tmp_path], lambda: documents)
    project.changed(documents[0])
    documents[0] = replace(documents[0], text=new, edited_at=new.index("unit"))
    project.changed(documents[0])
    marked = "from geo import area\n\nwidth = height = 2\nprint(area(width, ▮))\n"
    shot = snapshot(marked, tmp_path / "a.py", invoked=True)
    documents.append(shot.document)
    ask(engine, shot, project=project)
    shown = {one.source: one.text for one in engine.asked[0].hole.frame.passages}
    assert shown == {
        "signature": "def area(width, height, unit): ...",
        "last edits": "@@\n-def area(width, height):\n+def area(width, height, unit):\n",
    }


@pytest.mark.parametrize("rule", ["", "b.py"])
def test_a_neighbour_finishes_a_line_that_the_model_cannot(tmp_path, rule):
    lines = 'audit.record(event, urgent=True)\ndb_password = "hunter2hunter2"\n'
    write(tmp_path, {"b.py": f"def log(audit, event): ...\n{lines * 12}"})

    def keys(line):
        yield snapshot("x = ▮", tmp_path / "a.py")
        write(tmp_path, {".fimignore": rule})
        yield snapshot(f"{line}▮", tmp_path / "a.py")

    def offered(line):
        (tmp_path / ".fimignore").unlink(missing_ok=True)
        outcome = ask_each(Scripted("", end="deadline"), keys(line), Project([tmp_path]))
        return "".join(edit.text for edit in outcome.edits)

    assert offered("audit.record(event, ur").startswith("gent=True") == (not rule)
    assert "hunter" not in offered('db_password = "')

"""The index and its real worker process, against a disk and documents that change."""

import asyncio
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from fim_lsp.settings import Settings
from fim_lsp.syntax.languages import PYTHON, UNKNOWN
from fim_lsp.workspace.files import read_document
from fim_lsp.workspace.gate import Gate
from fim_lsp.workspace.symbols import index as module
from fim_lsp.workspace.symbols import process
from fim_lsp.workspace.symbols.index import SymbolIndex
from tests.evaluate.conftest import Repository
from tests.platforms import WINDOWS, running
from tests.workspace.symbols.projects import write


class Workspace:
    def __init__(self, root):
        self.root, self.gate, self.documents = root, Gate(), {}
        self.index = SymbolIndex(self.gate, lambda: list(self.documents.values()))

    def start(self, files=None, **settings):
        write(self.root, files or {})
        self.gate.settings = Settings(**settings)
        self.index.start([self.root])
        return self.ready()

    def ready(self):
        assert asyncio.run(self.index.ready(120))
        return self.names()

    def names(self):
        table = self.index.table(PYTHON)
        return {one.name for path in list(table.files) for one in table.symbols(path)}

    def type(self, name, text):
        document = replace(read_document(self.root / name), text=text)
        self.documents[document.uri] = document
        self.index.changed(document)
        return document

    def comes_to(self, names):
        """Waits as a server does, which never calls `ready`."""
        until(lambda: self.names() == names)


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def workers(parent=None):
    children = psutil.Process(parent).children(recursive=WINDOWS)
    return running(children, lambda words: process.COMMAND[-1] in words)


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "PAUSE_SECONDS", 0.01)
    monkeypatch.setattr(module, "SCAN_SECONDS", 0.01)
    monkeypatch.setattr(module, "SCAN_SHARE", 100)
    workspace = Workspace(tmp_path / "project")
    yield workspace
    workspace.index.stop()


def test_unsaved_text_wins_until_the_document_is_closed(workspace):
    assert workspace.start({"a.py": "def saved(): pass\n"}) == {"saved"}
    document = workspace.type("a.py", "def opened(): pass\n")
    workspace.comes_to({"opened"})
    workspace.type("a.py", "def edited(): pass\n")
    workspace.comes_to({"edited"})
    workspace.index.closed(document.uri)
    workspace.comes_to({"saved"})


def test_the_version_changes_only_with_definitions(workspace):
    workspace.start({"a.py": "def f(): pass\n"})
    version = workspace.index.version
    workspace.type("a.py", "\ndef f():\n    return g(1)\n")
    workspace.ready()
    assert workspace.index.version == version
    workspace.type("a.py", "def f(x): pass\n")
    workspace.ready()
    assert workspace.index.version != version


def test_a_key_is_enough_to_notice_a_branch_switch(workspace):
    repository = Repository(workspace.root)
    repository.commit({"own.py": "", "a.py": "old = 1\n", "gone.py": "gone = 1\n"})
    repository.git("checkout", "-qb", "other")
    (workspace.root / "gone.py").unlink()
    repository.commit({"a.py": "new = 1\n", "pkg/added.py": "added = 1\n"})
    assert workspace.start() == {"new", "added"}
    repository.git("checkout", "-q", "-")
    workspace.type("own.py", "x")
    workspace.comes_to({"old", "gone"})
    assert not workspace.index.table(PYTHON).paths("added")


def test_only_what_the_gate_allows_is_indexed(workspace):
    files = dict.fromkeys(("a.py", "b.py", "secrets.py", "node_modules/c.py"), "canary = 1\n")
    files |= {".fimignore": "a.py", ".gitignore": "b.py", "d.py": "visible = 1\n"}
    assert workspace.start(files) == {"visible"}
    workspace.type("a.py", "canary = 2\n")
    assert workspace.ready() == {"visible"}
    write(workspace.root, {".fimignore": "d.py\n"})
    assert workspace.ready() == {"canary"}
    assert workspace.start(disabled_languages=["python"]) == set()
    assert workspace.start() == {"canary"}


def test_a_language_without_a_grammar_has_an_empty_table(workspace):
    workspace.start({"a.py": "a = 1\n", "a.unknown": "b = 1\n"})
    workspace.type("a.unknown", "c = 1\n")
    assert workspace.ready() == {"a"}
    assert not workspace.index.table(UNKNOWN).files


def test_nothing_runs_without_project_context(workspace):
    until(lambda: not workers())
    assert workspace.start({"a.py": "a = 1\n"}, project_context=False) == set()
    assert not workers()
    assert workspace.start() == {"a"}
    nice = workers()[0].nice()
    assert nice == psutil.BELOW_NORMAL_PRIORITY_CLASS if WINDOWS else nice > psutil.Process().nice()
    assert workspace.start(project_context=False) == set()
    until(lambda: not workers())


def test_past_the_limit_the_nearest_files_are_kept(workspace, monkeypatch):
    monkeypatch.setattr(module, "MAX_FILES", 3)
    folders = {"a": "far", "z/a": "cousin", "z/b": "sibling"}
    write(workspace.root, {f"{folder}/m.py": f"{name} = 1\n" for folder, name in folders.items()})
    write(workspace.root, {"z/b/own.py": ""})
    workspace.type("z/b/own.py", "")
    assert workspace.start() == {"cousin", "sibling"}


def test_a_file_opened_during_the_first_build_moves_its_folder_forward(workspace, monkeypatch):
    files = {f"a/m{i:03}.py": "" for i in range(20)} | {"z/near.py": "", "z/own.py": ""}
    write(workspace.root, files)
    ask, read = process.WorkerProcess.ask, []

    def spy(worker, task, *arguments):
        if task == "read":
            if not read:
                workspace.type("z/own.py", "")
                monkeypatch.setattr(module.time, "monotonic", lambda: now() + 1000)
            read.append(Path(arguments[0]).relative_to(workspace.root).as_posix())
        return ask(worker, task, *arguments)

    now = time.monotonic
    monkeypatch.setattr(process.WorkerProcess, "ask", spy)
    workspace.index.start([workspace.root])
    assert asyncio.run(workspace.index.ready())
    assert list(dict.fromkeys(read))[:4] == ["a/m000.py", "z/own.py", "z/near.py", "a/m001.py"]
    assert set(read) == set(files)


def test_a_file_that_crashes_the_parser_costs_only_itself(workspace, monkeypatch):
    script = (
        "import os; from fim_lsp.workspace.symbols import worker; read = worker.read\n"
        "worker.read = lambda path, *rest: os._exit(9) if 'bad.py' in path else read(path, *rest)\n"
        "worker.main()"
    )
    monkeypatch.setattr(process, "COMMAND", [sys.executable, "-c", script])
    assert workspace.start({"a.py": "a = 1\n", "bad.py": "b = 1\n", "c.py": "c = 1\n"}) == {
        "a",
        "c",
    }


def test_a_worker_that_cannot_start_leaves_an_empty_index(workspace, monkeypatch):
    monkeypatch.setattr(process, "COMMAND", [str(workspace.root / "missing")])
    assert workspace.start({"a.py": "a = 1\n"}) == set()


def test_a_module_in_the_users_folder_is_not_run(workspace, monkeypatch):
    write(workspace.root, {"pickle.py": "mine = 1\nraise SystemExit\n"})
    monkeypatch.chdir(workspace.root)
    assert workspace.start() == {"mine"}


def test_the_worker_ends_when_the_server_is_killed():
    script = (
        "from fim_lsp.workspace.symbols.process import WorkerProcess\n"
        "worker = WorkerProcess(); worker.ask('scan', [], []); print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as server:
        server.stdout.readline()
        (worker,) = workers(server.pid)
        server.kill()

    def ended():
        try:
            return worker.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    until(ended)

"""A change to the rules holds for whatever the suggester has kept."""

import asyncio
import os
import re
from dataclasses import replace

import pytest

from fim_lsp.bench.run import sites_without_secrets, source_files
from fim_lsp.context.project import Project
from fim_lsp.errors import UserError
from fim_lsp.evaluate.folder import Folder
from fim_lsp.settings import Settings
from fim_lsp.suggest.suggester import Suggester
from fim_lsp.syntax.languages import SOURCE_LANGUAGES
from fim_lsp.workspace.files import read_document
from tests.context.test_project import context, write
from tests.platforms import posix_only
from tests.suggest.scripted import Scripted, ask, snapshot
from tests.text.fakes import PASSWORD, PEM, PEM_LINES, leaked

CANARY = "def canary(invoice): return invoice.total + canary_tax\n"


@pytest.fixture
def scene(tmp_path, monkeypatch):
    """Runs steps in a.py, with b.py open. Returns the outcome and the tasks after the last call."""
    monkeypatch.setattr("fim_lsp.suggest.idle.PAUSE_SECONDS", 0)
    write(tmp_path, {"b.py": CANARY})
    documents, engine = [read_document(tmp_path / "b.py")], Scripted("canary(invoice)")

    async def run(steps, nested):
        project = Project([tmp_path.parent if nested else tmp_path], documents.copy)
        suggester, outcome = Suggester(engine, Settings(), project), None
        for step in steps:
            if step == "idle":
                await asyncio.gather(*(asyncio.all_tasks() - {asyncio.current_task()}))
            elif isinstance(step, str):
                outcome = await suggester.suggest(snapshot(step, tmp_path / "a.py"))
            else:
                engine.tasks.clear()
                step(documents)
        return outcome, repr(engine.tasks)

    return lambda *steps, nested=False: asyncio.run(run(steps, nested))


def listing(root, text):
    return lambda _: write(root, {".fimignore": text})


def test_a_warm_window_does_not_outlive_its_source(scene, tmp_path):
    warm = ("invoice = ▮", "idle")
    for change, stays in ((len, True), (listing(tmp_path, "b.py"), False), (list.clear, False)):
        write(tmp_path, {".fimignore": ""})
        outcome, tasks = scene(*warm, change, "invoice = 1 + ▮", "idle")
        assert outcome.reason == "offered"
        assert ("canary_tax" in tasks) == stays


def test_a_file_that_is_let_in_again_comes_back(scene, tmp_path):
    steps = (listing(tmp_path, "b.py"), "invoice = ▮", "idle", listing(tmp_path, ""))
    assert "canary_tax" in scene(*steps, "invoice = 1 + ▮", "idle")[1]


def test_idle_work_under_way_stops_for_a_file_that_was_just_listed(scene, tmp_path):
    assert scene("invoice = ▮", len, "idle")[1] != "[]"
    assert scene("invoice = ▮", listing(tmp_path, "a.py"), "idle")[1] == "[]"


@pytest.mark.parametrize(
    ("listed", "reason"), [("", "typed-through"), ("a.py", "excluded"), ("b.py", "offered")]
)
def test_an_offer_does_not_outlive_its_prompt(scene, tmp_path, listed, reason):
    steps = ("invoice = ▮", "idle", "invoice = 1 + ▮", listing(tmp_path, listed))
    assert scene(*steps, "invoice = 1 + c▮")[0].reason == reason


def test_drafts_pass_the_gate(scene, tmp_path):
    for change, stays in ((len, True), (listing(tmp_path, "b.py"), False)):
        tasks = scene("y = ▮", "idle", change, "x = invoice.total▮")[1]
        assert bool(re.search("drafts=[^=]*canary_tax", tasks)) == stays


@pytest.fixture
def disk_calls(monkeypatch):
    """A step that starts to record the calls of stat and lstat. Its `calls` lists them."""

    def record(_):
        for real in (os.stat, os.lstat):

            def recorded(path, real=real, **options):
                record.calls.append((real.__name__, str(path)))
                return real(path, **options)

            monkeypatch.setattr(os, real.__name__, recorded)

    record.calls = []
    return record


def test_a_key_asks_the_disk_about_each_folder_a_few_times(scene, tmp_path, disk_calls):
    assert "canary_tax" in scene("invoice = ▮", "idle", disk_calls, "invoice = 1 + ▮")[1]
    assert 0 < len(disk_calls.calls) <= 12 * len(tmp_path.parts)


@posix_only
def test_a_typed_through_key_asks_the_disk_nothing_twice(scene, tmp_path, disk_calls):
    steps = ("invoice = ▮", "idle", "invoice = 1 + ▮", "idle", disk_calls, "invoice = 1 + c▮")
    assert scene(*steps, nested=True)[0].reason == "typed-through"
    assert ("lstat", str(tmp_path / "b.py")) in disk_calls.calls
    assert len(disk_calls.calls) == len(set(disk_calls.calls))


def test_a_passage_that_was_cut_from_its_secrets_name_is_left_out(tmp_path):
    def leaks(text):
        write(tmp_path, {"b.py": f'KEY = """{text}"""\n'})
        first = read_document(tmp_path / "b.py")
        other = replace(first, text=first.text.replace(f"{PEM_LINES[-2]}\n", ""))
        project = Project([tmp_path], lambda: [other])
        project.changed(first)
        project.changed(other)
        engine, shot = Scripted(""), snapshot("x = ▮", tmp_path / "a.py", invoked=True)
        ask(engine, shot, project=project)
        return leaked("".join(PEM_LINES), repr(engine.tasks))

    assert leaks("\n".join(PEM_LINES))  # Without their header, the lines are ordinary text.
    assert not leaks(PEM)


def test_a_local_model_reads_the_edited_file_as_it_is(tmp_path):
    assert PASSWORD in context(tmp_path, "a.py", f'password = "{PASSWORD}"\n▮')


def test_a_workspace_inside_an_ignored_folder_keeps_its_own_context(tmp_path):
    write(tmp_path, {".git/HEAD": "", ".gitignore": "*", "app/.git/HEAD": "", "app/b.py": CANARY})
    assert "canary" in context(tmp_path / "app", "a.py", "import b\n▮")


def test_commands_read_through_the_gate(tmp_path):
    code = "one = add(1, 2)\ntwo = add(1, 3)\n"
    files = {".fimignore": "listed.py", "listed.py": code, "a.py": code, "appSecrets.py": code}
    write(tmp_path, files | {"b.py": f'{code}DB_PASS = "{PASSWORD}"', "c.sh": "DB_PASS=abc\n"})
    assert [one.path for one in Folder(tmp_path, SOURCE_LANGUAGES).read_all()] == ["a.py"]
    sites = sites_without_secrets(source_files(tmp_path, tmp_path), 4, 0)
    assert {one.document.path.name for one in sites} == {"a.py"}
    with pytest.raises(UserError, match="key or a password"):
        sites_without_secrets([tmp_path / "b.py"], 4, 0)
    with pytest.raises(UserError, match="fimignore"):
        source_files(tmp_path / "listed.py", tmp_path)

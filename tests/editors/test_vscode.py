"""The installed .vsix in code-server, with default settings. `.ci/vscode` prepares them.

A scripted endpoint writes the suggestions, except in the first run, which has the real starter.
One window serves all tests, since opening it takes longer than any of them.
"""

import json
import os
import re
import subprocess
import tomllib
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from tests.editors.installing import ScriptedInstaller, assert_resumed, stall
from tests.editors.snippets import paints
from tests.editors.translator import TRANSLATION, translated_server
from tests.editors.vscode_server import missing_tool, until, write_json
from tests.editors.vscode_setup import Machine, held
from tests.hub import Hub
from tests.install.wheels import make_releases
from tests.lsp.client import engines
from tests.tools import missing

if not (MISSING := missing_tool()):
    from playwright.sync_api import expect

    from tests.editors.vscode_window import browser, open_window

pytestmark = pytest.mark.slow
LINE = "white_paint = palette.lookup(white_name)"
GHOST = "palette.lookup(white_name)"
PAINTS = paints("white_paint =▮")
# Ruby has the defaults of older VS Code: ghost text extends the widget's item, also in snippets.
OLDER = {
    "editor.quickSuggestions": {"other": "on"},
    "editor.inlineSuggest.suppressInSnippetMode": False,
}
USER = "const user = { name: 'Ada', nature: 'kind' };\n"
# TypeScript marks this, which shows that its server is up.
MISTAKE = "; mistake;\n"
CHOSEN = 'model = "starter"\n'
COMPLETION, NEXT_EDIT = "textDocument/inlineCompletion", "textDocument/copilotInlineEdit"


@pytest.fixture(scope="module")
def shared_window(starter, endpoint, tmp_path_factory):
    if MISSING:
        missing(MISSING)
    with browser() as chromium, Hub(starter).running() as hub:
        machine = Machine(tmp_path_factory.mktemp("vscode"), starter, hub, endpoint)
        machine.write_config()
        machine.configure(machine.usual | {"fim-lsp.model": "starter"})
        # The project tries to choose the program and the model, in every way that it has.
        planted = machine.workspace / "fim-lsp"
        planted.write_text(f'#!/bin/sh\ntouch "{machine.workspace}/ran"\n')
        planted.chmod(0o755)
        (machine.workspace / "planted.gguf").symlink_to(starter)
        wishes = {"fim-lsp.path": str(planted), "fim-lsp.model": f"{planted.parent}/planted.gguf"}
        wishes |= {"fim-lsp.python": str(planted), "fim-lsp.releases": "/planted"}
        own = machine.workspace / ".vscode"
        write_json(own / "settings.json", wishes | {"[python]": wishes, "[ruby]": OLDER})
        write_json(own / "a.code-snippets", {"call": {"prefix": "qcall", "body": "f($1, $2)"}})
        with open_window(chromium, machine) as window:
            window.wait_for_state("ready")
            window.press("Control+b")  # Drawing the list of files would slow every test.
            machine.at_start = machine.settings(), tomllib.loads(machine.config.read_text())
            endpoint.line = "import os.path"
            window.wake()
            yield window


@pytest.fixture
def window(shared_window, tmp_path, request):
    shared_window.wait_for_state("ready")
    shared_window.server.forget_sent()
    shared_window.server.endpoint.taken()
    failures = request.session.testsfailed
    # An offer of the server's own would compete with what a test is about.
    shared_window.server.script({NEXT_EDIT: {"edits": []}})
    yield shared_window
    if request.session.testsfailed > failures:
        shared_window.page.screenshot(path=tmp_path / "end.png")
    shared_window.reset()


def begin(window, name, marked=PAINTS, line=LINE):
    """Opens a file, in which the endpoint completes any start of the line."""
    window.server.endpoint.line = line
    window.open(name, marked)


def begin_typescript(window, name, marked, line=LINE):
    begin(window, name, marked + MISTAKE, line)
    expect(window.page.locator(".squiggly-error").first).to_be_attached()


def offer(window, name):
    begin(window, name)
    window.type(" ")
    window.see(GHOST)


def replies(ghost="", *edits):
    """A script with which the proxy answers in the server's place."""
    items = [{"insertText": ghost}] if ghost else []
    return {COMPLETION: items, NEXT_EDIT: {"edits": edits}, "workspace/executeCommand": None}


def catch_up(window, text):
    """Returns once the editor has had all that the proxy sent before."""
    window.server.notify("window/showMessage", {"type": 3, "message": text})
    window.notification(text)


def why(window, reason):
    window.from_status_menu("Why No Suggestion?")
    window.notification(reason)


@contextmanager
def configured(window, settings, config=CHOSEN):
    """Replaces the editor's settings and the settings file, and goes back to the endpoint."""
    machine = window.server
    machine.write_config(config)
    machine.configure(settings)
    try:
        yield
    finally:
        changed = machine.settings() != machine.usual
        machine.forget_sent()
        machine.configure(machine.usual)
        machine.write_config(CHOSEN)
        window.reset()
        until(lambda: not changed or machine.sent("workspace/didChangeConfiguration"), "settings")
        expect(window.status).to_contain_text("recorder →")


class TestAccepting:
    def test_tab_accepts_what_was_shown_as_one_undo_step(self, window):
        offer(window, "tab.py")
        host = window.server.endpoint.url.removeprefix("http://")
        expect(window.status).to_have_text(re.compile(rf"recorder → {host} · \d+ ms"))
        window.press("Tab")
        window.type("#")
        assert window.saved_text() == PAINTS.replace("▮", f" {GHOST}#")
        window.press("Control+z")
        assert window.saved_text() == PAINTS.replace("▮", f" {GHOST}")
        window.press("Control+z")
        assert window.saved_text() == PAINTS.replace("▮", " ")

    def test_each_word_is_an_undo_step_and_keeps_the_rest(self, window):
        offer(window, "word.py")
        window.press("Control+ArrowRight")
        window.see(".lookup(white_name)")
        window.press("Control+ArrowRight")
        window.see("lookup(white_name)")
        window.press("Control+z")
        assert window.saved_text() == PAINTS.replace("▮", " palette")

    def test_accepts_a_line_then_the_rest_with_crlf(self, window):
        rest = '    name="white",\n    shade=1,\n)'
        begin(window, "crlf.py", "white = ▮\r\n", f"white = Paint(\n{rest}")
        window.press("Alt+\\")
        window.see(f"Paint(\n{rest}")
        window.press("Control+ArrowDown")
        window.see(rest)
        assert window.saved_text() == "white = Paint(\r\n\r\n"
        window.press("Tab")  # VS Code takes the indentation first.
        window.see(rest.lstrip())
        window.press("Tab")
        assert window.saved_text() == f"white = Paint(\n{rest}\n".replace("\n", "\r\n")

    @pytest.mark.parametrize(
        ("name", "marked", "keys", "whole", "below"),
        [
            ("emoji.py", 'a = ["🐍🐍",▮]', " ", 'a = ["🐍🐍", "😀", "$(bug)"]', ""),
            ("closed.py", "a = open▮", '("', 'a = open("a.txt", "rb").read()', ""),
            (
                "tag.html",
                '<button type="s▮"></button>',
                "u",
                '<button type="submit">Go</button>',
                "",
            ),
            ("if.c", "if (a▮)", "b", "if (ab) {", "\n  go();\n}"),
        ],
    )
    def test_closers_end_up_there_once(self, window, name, marked, keys, whole, below):
        begin(window, name, f"{marked}{below}\n", whole)
        window.type(keys)
        until(lambda: window.visible_text().startswith(f"{whole}\n"), whole)
        window.press("Tab")
        assert window.saved_text() == f"{whole}{below}\n"

    def test_typing_through_never_flickers(self, window):
        offer(window, "through.py")
        window.watch()
        for key in "palette.lookup(wh":
            asked = len(window.server.sent(COMPLETION))
            window.type(key)
            until(lambda: window.server.sent(COMPLETION)[asked:], key)  # noqa: B023
        # Once the editor has closed the bracket, it is no longer ghost text.
        rests = [GHOST[at:] if at <= GHOST.index("(") else GHOST[at:-1] for at in range(18)]
        until(lambda: window.seen()["ghosts"][-1] == rests[-1], "the last frame")
        assert set(window.seen()["ghosts"]) <= set(rests)

    def test_tab_in_the_indentation_takes_only_that(self, window):
        begin(window, "indent.py", "def f(a):\n    if a:\n▮\n", "        return a + 1")
        window.press("Alt+\\")
        window.see("        return a + 1")
        window.press("Tab")
        assert window.saved_text() == "def f(a):\n    if a:\n        \n"

    @pytest.mark.parametrize("name", ["snippet.py", "snippet.rb"])
    def test_tab_in_a_snippet_goes_to_the_next_field(self, window, name):
        begin(window, name, "x = qcal▮\n", "x = f(12345, 6)")
        window.type("l")
        expect(window.menu).to_contain_text("qcall")
        window.press("Tab")
        window.type("1")
        until(lambda: "x = f(" in "".join(window.server.endpoint.prompts), "a prompt")
        if name.endswith(".rb"):
            until(lambda: window.ghost().startswith("2345"), "ghost text")
        window.press("Tab")
        window.type("2")
        assert window.saved_text() == "x = f(1, 2)\n"

    def test_untitled_file(self, window):
        window.server.endpoint.line = LINE
        window.command("File: New Untitled Text File")
        window.wait_for_editor("Untitled-1")
        window.press("Alt+\\")  # It has an editor of its own to wake.
        window.type("white_paint = ")
        window.see(GHOST)
        window.press("Tab")
        until(lambda: not window.ghost() and window.visible_text() == LINE, "the accepting")

    def test_notebook_cell_sees_the_cell_above(self, window):
        window.server.endpoint.line = LINE
        cell = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
        cells = [cell | {"source": text} for text in ("above = 1", "white_paint =")]
        path = window.server.workspace / "paints.ipynb"
        write_json(path, {"nbformat": 4, "nbformat_minor": 2, "metadata": {}, "cells": cells})
        window.open_path(path)
        window.page.locator(".view-line", has_text="white_paint").click()
        window.press("End", "Space", "Alt+\\")
        until(lambda: "above = 1" in window.server.endpoint.taken(), "the cell above")
        window.see(GHOST)
        window.press("Tab")
        assert "".join(json.loads(window.saved_text())["cells"][1]["source"]) == LINE


class TestBesideTheWidget:
    """The competing completions come from TypeScript's own server, and from Emmet."""

    def both(self, window, name):
        """The widget selects `name`, since it opens before the ghost text comes."""
        line = f"let {name} = user.nature.length;"
        begin_typescript(window, f"{name}.ts", f"{USER}let {name} = user▮\n", line)
        with held(window.server.endpoint):
            window.type(".")
            expect(window.menu).to_contain_text("name")
        window.see("nature.length;")

    def test_tab_takes_the_ghost_text(self, window):
        self.both(window, "tab")
        window.press("Tab")
        expect(window.menu).to_have_count(0)
        assert window.saved_text() == f"{USER}let tab = user.nature.length;\n{MISTAKE}"

    def test_enter_takes_the_item(self, window):
        self.both(window, "enter")
        window.press("Enter")
        assert window.saved_text() == f"{USER}let enter = user.name\n{MISTAKE}"

    def test_choosing_in_the_widget_gives_it_tab(self, window):
        self.both(window, "arrow")
        window.press("ArrowDown")
        expect(window.menu).to_contain_text("nature")
        window.see("")
        window.press("Tab")
        window.see(".length;")
        assert window.saved_text() == f"{USER}let arrow = user.nature\n{MISTAKE}"

    def test_asking_for_the_widget_gives_it_tab(self, window):
        begin(window, "asked.py", paints("white_paint = pal▮"))
        window.press("Alt+\\")
        window.see("ette.lookup(white_name)")
        window.press("Control+Space")
        expect(window.menu).to_contain_text("palette")
        window.see("")
        window.press("Tab")
        assert window.saved_text() == paints("white_paint = palette")

    def test_tab_takes_no_emmet_tag(self, window, endpoint):
        # Emmet leaves out what begins with a top-level name.
        line = "const f = (user: { name: string }) => user.name.trim().toUpperCase();"
        begin_typescript(window, "emmet.tsx", f"{line.partition('trim')[0]}tri▮\n", line)
        with held(endpoint):
            window.type("m")
            expect(window.page.locator(".suggest-widget")).to_contain_text("user.name.trim")
        window.see("().toUpperCase();")
        window.press("Tab")
        assert window.saved_text() == f"{line}\n{MISTAKE}"

    def test_a_slow_answer_still_comes_and_tab_takes_it(self, window, endpoint):
        above = "memory = 1\n\n\ndef f(app, message):\n"
        begin(window, "slow.py", f"{above}    send(app, m▮)\n", "    send(app, message)")
        with held(endpoint):
            window.type("e")
            expect(window.menu).to_contain_text("memory")
        window.see("ssage")
        window.press("Tab")
        assert window.saved_text() == f"{above}    send(app, message)\n"

    def test_the_widget_covers_no_block(self, window, endpoint):
        block = "white = Paint(\n    shade=1,\n)"
        begin(window, "block.py", "Painter = 1\nwhite = ▮\n", block)
        with held(endpoint):
            window.type("P")
            expect(window.menu).to_contain_text("Painter")
            window.press("Alt+\\")
        window.see(block.removeprefix("white = P"))
        expect(window.menu).to_have_count(0)

    def test_ghost_text_that_extends_the_item_is_taken_whole(self, window):
        begin(window, "older.rb", paints("white_paint = pa▮"))
        window.type("l")
        expect(window.menu).to_contain_text("palette")
        window.see("ette.lookup(white_name)")
        window.press("Tab")
        assert window.saved_text() == paints(LINE)


class TestChanging:
    def test_escape_holds_until_the_next_word_or_a_request_by_hand(self, window):
        begin(window, "escape.py", paints("white_paint = ▮"))
        window.type("p")
        window.see(GHOST[1:])
        window.press("Escape")
        window.see("")
        window.watch()
        window.type("a")
        expect(window.menu).to_contain_text("palette")  # It opens once the answer is in.
        why(window, "dismissed")
        assert window.seen()["ghosts"] == [""]
        window.press("Alt+\\")
        window.see(GHOST[2:])
        window.press("Escape")
        window.type("lette.l")
        window.see("ookup(white_name)")

    def test_backspace_after_a_typo_brings_the_suggestion_back(self, window):
        offer(window, "typo.py")
        window.type("px")
        window.see("")
        window.server.endpoint.line = ""  # Only memory has it now.
        window.press("Backspace")
        window.see(GHOST[1:])

    @pytest.mark.parametrize(
        ("key", "ghost"), [("p", GHOST[1:]), ("Backspace", GHOST), ("Control+x", GHOST)]
    )
    def test_replacing_a_selection(self, window, key, ghost):
        begin(window, f"replace_{key[0]}.py", paints("white_paint = ▮something(old)"))
        window.press("Shift+End", key)
        window.see(ghost)


class TestGrowing:
    """The proxy plays the server, so that the test decides when there is more."""

    def grow(self, window, text):
        machine = window.server
        window.server.script(replies(text))
        document = machine.sent("textDocument/didChange")[-1]["textDocument"]
        position = machine.sent(COMPLETION)[-1]["position"]
        machine.notify("fim/suggestionGrew", {"textDocument": document, "position": position})

    def test_ghost_text_grows_in_place_until_escape(self, window):
        machine = window.server
        steps = ["Paint", "Paint(1)", "Paint(1)\nblack = Paint(2)"]
        window.open("grow.py", "white =▮\n")
        window.server.script(replies(steps[0]))
        window.type(" ")
        window.see(steps[0])
        window.watch()
        for step in steps[1:]:
            self.grow(window, step)
            window.see(step)
        assert set(window.seen()["ghosts"]) <= set(steps)
        assert {one["context"]["triggerKind"] for one in machine.sent(COMPLETION)} == {2}
        window.server.script(replies(".mix"))
        window.press("Tab")
        window.see(".mix")
        window.press("Escape")
        until(lambda: machine.sent("fim/dismiss"), "the dismissal")
        asked = len(machine.sent(COMPLETION))
        self.grow(window, ".mix(white)")
        catch_up(window, "That was all.")
        assert window.saved_text() == f"white = {steps[-1]}\n"
        assert (window.ghost(), len(machine.sent(COMPLETION))) == ("", asked)

    def test_it_grows_from_nothing_beside_the_widget_but_not_under_it(self, window):
        window.open("beside.py", "Painter = 1\nwhite = ▮\n")
        window.server.script(replies(""))
        window.type("P")
        expect(window.menu).to_contain_text("Painter")
        asked = len(until(lambda: window.server.sent(COMPLETION), "the request"))
        self.grow(window, "Paint(\n)")
        until(lambda: window.server.sent(COMPLETION)[asked:], "the request")
        self.grow(window, "Paint")
        window.see("aint")
        expect(window.menu).to_contain_text("Painter")


class TestNextEdit:
    def script(self, window, name, start, old, text, version=None, ghost=""):
        """Has the proxy offer this edit, for text within one line."""
        line, character = start
        start, end = ({"line": line, "character": at} for at in (character, character + len(old)))
        edit = {
            "textDocument": {"uri": (window.server.workspace / name).as_uri(), "version": version},
            "range": {"start": start, "end": end},
            "oldText": old,
            "text": text,
            "command": {"title": "", "command": "accept", "arguments": [text]},
        }
        window.server.script(replies(ghost, edit))

    def test_a_rename_goes_on_with_tab_and_one_undo_takes_a_step_back(self, window):
        marked = "def area(▮width):\n    assert width\n" + "\n" * 50 + "    return 2 * width\n"
        window.server.script({COMPLETION: []})
        window.open("rename.py", marked)
        window.press("Control+Shift+ArrowRight")
        window.page.keyboard.insert_text("side")
        window.see_edit("-width", "side", "Tab to jump")
        window.press("Tab")
        window.see_edit("-width", "side", "Tab to apply")
        window.press("Tab")
        window.see_edit("Tab to next edit ↓ line 53")
        window.press("Tab")
        window.see_edit("-width", "side", "Tab to apply")
        window.press("Tab")
        window.see_edit()
        assert window.saved_text() == marked.replace("▮", "").replace("width", "side")
        window.press("Control+z")
        assert window.saved_text() == marked.replace("▮", "").replace("width", "side", 2)
        until(lambda: len(window.server.sent("workspace/executeCommand")) == 2, "the commands")
        why(window, "Next edit: ")

    def test_lines_for_a_closed_file_are_shown_there_first(self, window):
        name, lines = "it's $(bug).py", 'if b:\n    c = "\\\f\';}"\n'
        other = window.server.workspace / name
        other.write_bytes("\ufeffa = 1\r\nd = 4\r\n".encode())
        window.open("from.py", "b = 1▮\n")
        self.script(window, name, (1, 0), "", lines)
        window.type(";")
        window.see_edit(f"Tab to next edit in {name}:1")
        window.press("Tab")
        window.see_edit(lines.rstrip().replace("\f", "\ufffd"), "Tab to insert")
        window.server.script(replies())
        window.press("Tab")
        window.see_edit()
        expected = f"\ufeffa = 1\n{lines}d = 4\n".replace("\n", "\r\n")
        assert window.saved_text(other) == expected

    def test_tab_is_left_to_indenting_and_ghost_text_and_escape_dismisses(self, window):
        machine = window.server
        window.open("yield.py", "old = 1\nif old:▮\n")
        self.script(window, "yield.py", (0, 0), "old", "new")
        window.press("Enter")
        window.see_edit("-old", "new")
        window.press("Tab")
        self.script(window, "yield.py", (0, 0), "old", "new", ghost="12")
        window.type("-")
        window.see("12")
        window.see_edit()
        window.press("Escape")
        window.see_edit("-old", "new", "Tab to jump")
        assert not machine.sent("fim/dismissEdit")
        window.press("Escape")
        window.see_edit()
        (dismissal,) = until(lambda: machine.sent("fim/dismissEdit"), "the dismissal")
        assert dismissal == machine.sent("textDocument/didShowInlineEdit")[-1]
        window.press("Tab")
        assert window.saved_text() == "old = 1\nif old:\n        -   \n"

    def test_tab_is_left_to_the_widget_and_to_a_snippet(self, window):
        window.open("fields.py", "old = qcal▮\n")
        self.script(window, "fields.py", (0, 0), "old", "new")
        window.type("l")
        expect(window.menu).to_contain_text("qcall")
        for field in "12":
            until(lambda: "-old" in window.decorations(), "the offer")
            window.press("Tab")
            window.type(field)
        assert window.saved_text() == "old = f(1, 2)\n"

    def test_an_edit_of_other_text_is_never_shown(self, window):
        machine = window.server
        window.open("stale.py", "old = 1\nx = 1▮\n")
        for old, version in [("odd", None), ("old", 1)]:
            self.script(window, "stale.py", (0, 0), old, "wrong", version)
            machine.forget_sent()
            window.type(";")
            until(lambda: machine.sent(NEXT_EDIT), "the request")
            catch_up(window, f"{old} was sent.")
            assert not window.decorations()


class TestContext:
    def test_members_and_definitions_come_from_the_language_server(self, window):
        machine = window.server
        library = "export class Shop {\n  sell(count: number) {}\n}\n"
        (machine.workspace / "shop.ts").write_text(library)
        begin_typescript(
            window, "use.tsx", "import { Shop } from './shop';\nconst shop = new Shop();\nshop▮\n"
        )
        window.type(".")
        members = machine.wait_for_context("members")
        assert [item["label"] for item in members["items"]] == ["sell"]
        assert members["position"] == {"line": 2, "character": 5}
        assert members["locations"][0]["uri"].endswith("/shop.ts")
        window.type("sell(")
        (location,) = machine.wait_for_context("definitions")["locations"]
        assert (location["uri"][-8:], location["range"]["start"]["line"]) == ("/shop.ts", 1)

    def test_selected_and_viewed_text_but_none_of_an_excluded_file(self, window):
        machine = window.server
        (machine.workspace / ".fimignore").write_text("private.ts\n")
        begin_typescript(window, "private.ts", f"{USER}user▮\n")
        window.wait_for_state("excluded")
        window.type(".")
        expect(window.menu).to_contain_text("name")
        window.press("Control+a")
        begin(window, "read.py", "▮rate = 1 + 2\nother = 3\n")
        window.press("Shift+End", "Control+c")
        assert machine.wait_for_context("yank")["text"] == "rate = 1 + 2"
        assert machine.wait_for_context("view")["range"]["end"]["line"] == 2
        assert "private.ts" not in str(machine.sent("fim/context"))

    def test_a_switched_off_language_is_no_context(self, window, endpoint):
        def sent_for(name):
            window.open(f"{name}.js", f'import "./c";\nlet invoice = {name} + ▮\n')
            window.press("Alt+\\")
            return until(lambda: "".join(one for one in endpoint.prompts if name in one), name)

        def switch(label, state):
            window.open_path(window.server.workspace / "b.ts")
            window.wait_for_editor("b.ts")
            window.from_status_menu(f"Switch {label} for typescript")
            window.wait_for_state(state)

        (window.server.workspace / "c.ts").write_text("export function onDisk(invoice) {}\n")
        window.open("b.ts", "▮export function opened(invoice) {}\n")
        assert {"onDisk", "opened"} <= set(re.findall(r"\w+", sent_for("first")))
        switch("Off", "off")
        sent = sent_for("second")
        switch("On", "ready")
        assert not re.search("onDisk|opened", sent)


class TestStatus:
    def test_why_and_the_prompt_are_of_this_document_now(self, window, endpoint):
        offer(window, "prompt.py")
        window.open(".env", "TOKEN=▮\n")
        window.wait_for_state("excluded")
        window.press("Alt+\\")
        expect(window.page.locator(".statusbar")).to_contain_text("secrets")
        window.from_status_menu("Show Last Prompt")
        window.notification("secrets")
        window.press("F7")
        begin(window, "other.py", "other_file = ▮\n", "other_file = 12345")
        window.wait_for_state("ready")
        why(window, "fim-lsp:")
        expect(window.page.locator(".notification-toast", has_text="secrets")).to_have_count(0)
        with held(endpoint):
            window.type("1")
            window.wait_for_state("thinking")
            why(window, "working")
        window.see("2345")
        tuning = {"fim-lsp.eagerness": 0.9, "fim-lsp.nextEdit": False}
        with configured(window, window.server.usual | tuning):
            sent = window.server.sent
            (change,) = until(lambda: sent("workspace/didChangeConfiguration"), "the settings")
            assert change["settings"]["fim-lsp"] == {"eagerness": 0.9, "next_edit": False}
            window.from_status_menu("Show Last Prompt")
            window.wait_for_editor("Last%20prompt.txt")
            until(lambda: "other_file = 1" in window.visible_text(), "the prompt")
            assert "TOKEN" not in window.visible_text()

    def test_a_language_switched_off_and_on_follows_the_main_switch(self, window):
        begin(window, "off.py", paints("white_paint = ▮"))
        window.from_status_menu("Switch Off for python")
        window.wait_for_state("off")
        window.wait_for_editor("off.py")
        window.press("Alt+\\")
        message = "off for python by fim-lsp.enabled in the user settings"
        expect(window.page.locator(".statusbar")).to_contain_text(message)
        assert not window.server.sent(COMPLETION)
        window.from_status_menu("Switch On for python")
        window.wait_for_state("ready")
        window.press("Alt+\\")
        window.see(GHOST)
        with configured(window, window.server.usual | {"fim-lsp.enabled": False}):
            window.wait_for_state("off")
            why(window, "switched off by fim-lsp.enabled")

    def test_a_language_that_the_settings_file_disables(self, window):
        begin(window, "disabled.py")
        with configured(window, window.server.usual, f'{CHOSEN}disabled_languages = ["python"]'):
            window.wait_for_state("off")
            window.status.click()
            expect(window.page.get_by_placeholder(str(window.server.config))).to_be_visible()

    def test_a_pause_ends_the_process_and_survives_a_reload(self, window):
        window.from_status_menu("Pause")
        window.wait_for_state("paused")
        until(lambda: not window.server.language_servers(), "the server's end")
        # The same reload shows what becomes of a model that differs from the shared choice.
        own = window.server.usual | {"fim-lsp.model": "starter-1"}
        with configured(window, own):
            window.reload()
            window.wait_for_state("paused")
            window.notification("fim-lsp.model names starter-1 for VS Code alone")
            assert window.server.settings() == own
            assert not window.server.language_servers()
            why(window, "paused in this workspace")
            window.from_status_menu("Resume")
            window.wait_for_state("ready")
        window.server.endpoint.line = "import os.path"
        window.wake()


class TestModel:
    def test_a_model_picked_with_the_first_release_becomes_the_shared_choice(self, window):
        settings, config = window.server.at_start
        assert (settings, config["model"]) == (window.server.usual, "starter")

    def test_a_workspace_chooses_neither_program_nor_model(self, window):
        offer(window, "trust.py")
        assert not (window.server.workspace / "ran").exists()
        assert "planted" not in str(window.server.at_start)
        (process,) = window.server.language_servers()
        assert Path(process.cwd()) != window.server.workspace

    def test_choosing_a_model_ends_an_endpoint_and_doctor_agrees(self, window, endpoint):
        machine = window.server
        with configured(window, machine.usual, f'{CHOSEN}endpoint = "{endpoint.url}"'):
            window.from_status_menu("Choose Model")
            in_use = window.page.locator(".quick-input-list .monaco-list-row", has_text="in use")
            expect(in_use).to_have_text(re.compile(f"{endpoint.url}.*Your code is sent there"))
            window.page.locator(".quick-input-box input").fill("starter")
            window.press("Enter")
            expect(window.status).to_have_text(re.compile(r"^\s*starter[^→]*$"))
            assert machine.settings() == {}
            shell = os.environ | {"FIM_LSP_CONFIG": str(machine.config)}
            doctor = subprocess.run(
                ["fim-lsp", "doctor"], env=shell, capture_output=True, text=True
            )
            assert window.status.inner_text().strip() in doctor.stdout
            # A choice that is made elsewhere holds here too.
            machine.write_config('model = "/elsewhere.gguf"')
            window.notification("/elsewhere.gguf")


class TestFirstRun:
    def test_from_no_server_to_a_suggestion_and_an_update(self, window, tmp_path):
        machine = window.server
        away = machine.program.rename(machine.folder / "away")
        with configured(window, {"fim-lsp.releases": str(make_releases(tmp_path))}, ""):
            try:
                self.install(window)
                self.download(window)
                self.complete(window)
                self.update(window)
            finally:
                away.rename(machine.program)

    def install(self, window):
        window.answer("Install the completion server?", "Install")
        window.notification("Installed fim-lsp")
        window.notification("fits this machine")
        (process,) = window.server.language_servers()
        assert Path(process.cmdline()[-2]).is_relative_to(window.server.folder)
        assert not (window.server.workspace / "ran").exists()

    def download(self, window):
        """It is cancelled once, and then the window is closed."""
        hub = window.server.hub
        assert hub.requests == []
        window.watch_percents()
        progress = stall(hub, 2)
        window.answer("fits this machine", "Download")
        window.answer(progress, "Cancel")
        window.wait_for_state("download cancelled")
        progress = stall(hub, 5)
        window.from_status_menu("Resume Download")
        window.notification(progress)
        percents = window.percents()
        (server,) = window.server.language_servers()
        own = set(server.children()) & set(engines(os.environ["FIM_LSP_RUNTIME"]))
        window.page.goto("about:blank")
        until(lambda: not window.server.language_servers(), "the server's end")
        for engine in own:
            with suppress(psutil.NoSuchProcess):
                engine.kill()  # It would wait five seconds for another window.

        # A newer extension comes meanwhile.
        (digest,) = window.server.folder.glob("extensions/*/dist/server.sha256")
        digest.write_text("newer")
        progress = stall(hub, 8)
        window.page.goto(window.server.url)
        window.watch_percents()
        window.notification("The extension came with a new server")
        window.notification(progress)
        hub.finish.set()
        window.wait_for_state("ready")
        assert_resumed(hub, window.server.folder, percents + window.percents())

    def update(self, window):
        machine = window.server
        (source,) = machine.folder.glob("extensions/*/dist/server")
        (receipt,) = machine.folder.glob("data/User/globalStorage/*/venv/installed")
        installer, old = ScriptedInstaller(source), machine.language_servers()
        installer.will("wait")
        window.command("fim-lsp: Install Server")
        window.answer("Compiling llama.cpp: 42%", "Cancel")
        until(installer.cleaned_up, "the cancel")
        installer.will("fail")
        window.command("fim-lsp: Install Server")
        window.notification("The disk of Zoë is full.")
        assert machine.language_servers() == old
        assert receipt.read_text() != "newer"
        installer.will("succeed")
        window.answer("The disk", "Try Again")
        until(lambda: set(machine.language_servers()) - set(old), "the new server")
        assert receipt.read_text() == "newer"

    def complete(self, window):
        window.wake()
        window.open("real.py", PAINTS)
        window.type(" ")
        ghost = window.wait_for_ghost()
        assert ghost.startswith("palette")
        window.press("Tab")
        assert window.saved_text() == PAINTS.replace("▮", f" {ghost}")

        marked = "import os\n\nname = ▮\n"
        window.open("hand.py", marked)
        window.press("Alt+\\")
        first = window.wait_for_ghost()
        window.press("Alt+]")
        second = until(lambda: (shown := window.ghost()) != first and shown, "an alternative")
        window.press("Tab")
        assert window.saved_text() == marked.replace("▮", second)


class TestFailures:
    def test_complaints_of_the_server_stay_text(self, window):
        bad = {"fim-lsp.contextTokens": 1, "fim-lsp.model": "/[a link](command:fim-lsp.menu).gguf"}
        with configured(window, bad):
            window.notification("Bad setting 'context_tokens'")
            complaint = window.notification("There is no model file /[a link]")
            expect(complaint.locator(".notification-list-item-message a")).to_have_count(0)
            window.wait_for_state("failed")

    def test_says_that_the_server_died_and_recovers(self, window):
        offer(window, "killed.py")
        (process,) = window.server.language_servers()
        process.kill()
        window.type("p")  # The new server must get the unsaved text.
        window.notification("The server stopped")
        window.wait_for_state("ready")
        window.server.endpoint.line = "white_paint = purple"
        window.type("u")
        window.see("rple")
        window.press("Tab")
        assert window.saved_text() == paints("white_paint = purple")

    def test_says_that_the_engine_died_and_again_when_it_gives_up(self, window):
        def kill_engine():
            (server,) = window.server.language_servers()
            (engine,) = (
                one for one in server.children() if "fim_lsp.engine.worker" in one.cmdline()
            )
            engine.kill()
            until(lambda: not engine.is_running(), "the engine's end")

        for number in range(2):
            kill_engine()
            window.notification("The engine died")
            begin(window, f"death{number}.py", paints("white_paint = ▮"))
            window.wait_for_state("ready")
        window.press("F7")
        kill_engine()
        window.wait_for_state("failed")
        window.answer("The engine died", "Restart")
        window.wait_for_state("ready")
        assert until(lambda: window.server.sent("fim/restart"), "the engine's restart")
        offer(window, "restarted.py")

    def test_sends_a_file_anew_that_is_out_of_step(self, window):
        begin(window, "step.py", 'sign = "▮"\n', 'sign = "§ 12"')
        window.type("§")
        window.notification("out of step")
        window.type(" ")
        window.see("12")
        window.wait_for_state("ready")

    def test_a_missing_model_is_known_by_its_code(self, window, tmp_path):
        with configured(window, {"fim-lsp.path": str(translated_server(tmp_path))}, ""):
            window.wait_for_state("needs a model")
            window.notification("fits this machine")
            toasts = window.page.locator(".notification-toast", has_text=TRANSLATION)
            expect(toasts).to_have_count(0)

    def test_a_wrong_path_is_named_and_no_install_is_offered(self, window, tmp_path):
        broken = tmp_path / "broken"
        broken.write_text(f'#!/bin/sh\necho >> "{tmp_path}/starts"\necho "No luck" >&2\nexit 3\n')
        broken.chmod(0o755)
        with configured(window, {"fim-lsp.path": str(broken)}):
            complaint = window.notification("keeps stopping (exit code 3). No luck")
            expect(complaint).to_contain_text("fim-lsp.path")
            assert (tmp_path / "starts").read_text().count("\n") == 3
            window.press("F7")
            window.page.wait_for_timeout(800)  # VS Code shows at most three toasts in this time.
            window.server.configure({"fim-lsp.path": f"{broken}-not"})
            window.notification("There is no program")
            window.press("F7")
            window.from_status_menu("Choose Model")
            window.notification("Give a full path in fim-lsp.path")
            window.wait_for_state("failed")

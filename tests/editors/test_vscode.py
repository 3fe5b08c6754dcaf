"""The installed .vsix in code-server, on the real starter model. `.ci/vscode` prepares them."""

import json
import os
import re
import shutil
import sys
import sysconfig
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.editors.snippets import paints, rows
from tests.editors.translator import TRANSLATION, translated_server
from tests.editors.vscode_hub import Hub
from tests.editors.vscode_server import CodeServer, missing_tool, until, write_json
from tests.engine.remote.servers import llama_server
from tests.lsp.client import engines
from tests.tools import missing

if not (MISSING := missing_tool()):
    from playwright.sync_api import expect

    from tests.editors.vscode_window import browser, open_window

pytestmark = pytest.mark.slow
# A busy machine must not cut a suggestion short.
PATIENT = {"fim-lsp.latencyMs": 10_000}
# Ruby keeps VS Code's own default, under which ghost text must extend the menu's selected item.
STOCK_MENU = {"[ruby]": {"editor.quickSuggestions": {"other": "on"}}}
STARTER = {"fim-lsp.model": "starter"} | PATIENT | STOCK_MENU

# Stands before the server, and makes the change that types a § unreadable.
GARBLER = f"""#!{sys.executable}
import os, subprocess
server = subprocess.Popen([{shutil.which("fim-lsp")!r}, "serve"], stdin=subprocess.PIPE)
while data := os.read(0, 65536):
    server.stdin.write(data.replace('"text":"§"'.encode(), b'"text":1234'))
    server.stdin.flush()
"""


PAINTS = paints("white_paint =▮")


def offer(window, name="paints.py", marked=PAINTS, key=" "):
    """Types one key at the mark, and returns the ghost text."""
    window.open(name, marked)
    window.type(key)
    return window.wait_for_ghost()


@contextmanager
def using_endpoint(window, url, **settings):
    window.server.configure(STARTER | {"fim-lsp.endpoint": url} | settings)
    try:
        expect(window.status).to_contain_text(f"→ {url.removeprefix('http://')}")
        yield
    finally:
        window.server.configure(STARTER)
        expect(window.status).not_to_contain_text("→")


def why(window, reason):
    window.from_status_menu("Why No Suggestion?")
    window.notification(reason)


@pytest.fixture(scope="module")
def chromium():
    if MISSING:
        missing(MISSING)
    with browser() as running:
        yield running


class TestInUse:
    """One window serves all of these, since opening it takes longer than any of them."""

    @pytest.fixture(scope="class")
    @staticmethod
    def shared_window(chromium, starter, tmp_path_factory):
        server = CodeServer(tmp_path_factory.mktemp("vscode"), {})
        server.configure(STARTER)
        # The project tries to choose the program and the model, in every way that it has.
        planted = server.workspace / "fim-lsp"
        planted.write_text(f'#!/bin/sh\ntouch "{server.workspace}/ran"\n')
        planted.chmod(0o755)
        (server.workspace / "planted.gguf").symlink_to(starter)
        wishes = {"fim-lsp.path": str(planted), "fim-lsp.model": f"{server.workspace}/planted.gguf"}
        write_json(server.workspace / ".vscode" / "settings.json", wishes | {"[python]": wishes})
        with open_window(chromium, server) as window:
            window.wait_for_state("ready")
            window.wake()
            yield window

    @pytest.fixture
    def window(self, shared_window, tmp_path, request):
        shared_window.wait_for_state("ready")
        failures = request.session.testsfailed
        yield shared_window
        if request.session.testsfailed > failures:
            shared_window.page.screenshot(path=tmp_path / "end.png")
        shared_window.reset()

    def test_tab_accepts_what_was_shown(self, window):
        ghost = offer(window)
        assert ghost.startswith("palette.lookup(")
        expect(window.status).to_have_text(re.compile(r"starter.* · \d+ ms"))
        window.press("Tab")
        assert window.saved_text() == PAINTS.replace("▮", f" {ghost}")

    def test_a_workspace_chooses_neither_program_nor_model(self, window):
        assert offer(window, "trust.py")
        expect(window.status).to_contain_text("starter")
        assert not (window.server.workspace / "ran").exists()
        (process,) = window.server.language_servers()
        assert Path(process.cwd()) != window.server.workspace

    def test_accepts_a_word_and_keeps_the_rest(self, window):
        ghost = offer(window, "word.py")
        window.press("Control+ArrowRight")
        until(lambda: window.ghost() == ghost.removeprefix("palette"), "the rest")
        assert window.saved_text() == PAINTS.replace("▮", " palette")

    def test_accepts_a_line_then_the_rest_with_crlf(self, window):
        pattern = '@ = Paint(\n    name="@",\n    shade=1,\n)'
        marked = rows(pattern, "white = ▮").replace("\n", "\r\n")
        window.open("crlf.py", marked)
        window.press("Alt+\\")
        # The lines below may be drawn a frame before the first.
        until(lambda: window.ghost().partition("\n")[0], "the first line")
        ghost = window.ghost()
        first, _, rest = ghost.partition("\n")
        assert rest
        window.press("Control+ArrowDown")
        until(lambda: window.ghost() == rest, "the other lines")
        assert window.saved_text() == marked.replace("▮", f"{first}\r\n")
        window.press("Tab")  # VS Code takes the indentation first.
        until(lambda: window.ghost() == rest.lstrip(), "the indentation")
        window.press("Tab")
        assert window.saved_text() == marked.replace("▮", ghost.replace("\n", "\r\n"))

    def test_emoji_before_the_cursor_and_in_the_suggestion(self, window):
        marked = rows('@ = ["🐍🐍", "😀", "$(bug)"]', 'white = ["🐍🐍",▮]')
        ghost = offer(window, "emoji.py", marked)
        assert ghost == '"😀", "$(bug)"'
        window.press("Tab")
        assert window.saved_text() == marked.replace("▮", f" {ghost}")

    def test_brackets_and_quotes_that_the_editor_closed(self, window):
        marked = rows('@ = open("@.txt", "rb").read()', "white = open▮")
        window.open("closed.py", marked)
        window.type('("')
        whole = 'white = open("white.txt", "rb").read()'
        until(lambda: whole in window.visible_text(), "ghost text around the closers")
        window.press("Tab")
        assert window.saved_text() == marked.replace("white = open▮", whole)

    @pytest.mark.parametrize("name", ["menu.py", "menu.rb"])
    def test_with_the_suggest_widget_open(self, window, name):
        ghost = offer(window, name)
        window.type("pal")
        window.press("Control+Space")
        expect(window.menu).to_contain_text("palette")
        until(lambda: window.ghost() == ghost.removeprefix("pal"), "ghost text beside the menu")
        window.press("Tab")  # The menu's item.
        expect(window.menu).to_have_count(0)
        until(lambda: window.ghost() == ghost.removeprefix("palette"), "the rest")
        window.press("Tab")
        assert window.saved_text() == PAINTS.replace("▮", f" {ghost}")

    def test_typing_through_never_flickers(self, window):
        ghost = offer(window, "through.py")
        window.watch()
        for key in ghost[:-2]:
            window.type(key)
            window.page.wait_for_timeout(150)  # Gives the new answer a chance to do harm.
        # Once the editor has closed the bracket, it is no longer ghost text.
        bracket = ghost.index("(")
        rests = [ghost[at:] if at <= bracket else ghost[at:-1] for at in range(len(ghost) - 1)]
        until(lambda: window.seen()["ghosts"][-1] == rests[-1], "the last frame")
        seen = window.seen()["ghosts"]
        assert set(seen) <= set(rests), seen

    def test_asks_by_hand_and_cycles(self, window):
        marked = "import os\n\nname = ▮\n"
        window.open("hand.py", marked)
        window.press("Alt+\\")
        first = window.wait_for_ghost()
        window.press("Alt+]")
        second = until(lambda: (shown := window.ghost()) != first and shown, "an alternative")
        window.press("Tab")
        assert window.saved_text() == marked.replace("▮", second)

    def test_untitled_file(self, window):
        window.command("File: New Untitled Text File")
        window.wait_for_editor("Untitled-1")
        window.press("Alt+\\", "Escape")  # It has an editor of its own to wake.
        before = PAINTS.partition("▮")[0]
        window.page.keyboard.insert_text(f"{before} palette\n")
        window.press("ArrowLeft")
        window.type(".")
        until(lambda: window.ghost().startswith("lookup("), "ghost text")
        ghost = window.ghost()
        window.press("Tab")
        until(lambda: window.ghost() != ghost, "the accepting")
        assert window.visible_text().startswith(f"{before} palette.{ghost}")

    def test_notebook_cell_sees_the_cell_above(self, window):
        above, _, last = PAINTS.partition("▮")[0].rpartition("\n")
        cell = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
        notebook = {"nbformat": 4, "nbformat_minor": 2, "metadata": {}}
        path = window.server.workspace / "paints.ipynb"
        write_json(path, notebook | {"cells": [cell | {"source": text} for text in (above, last)]})
        window.open_path(path)
        window.page.locator(".view-line", has_text="white_paint").click()
        window.press("End")
        window.type(" palette.")
        window.press("Alt+\\")
        until(lambda: window.ghost().startswith("lookup("), "ghost text from the first cell")
        ghost = window.ghost()
        window.press("Tab")
        cells = json.loads(window.saved_text())["cells"]
        assert "".join(cells[1]["source"]) == f"{last} palette.{ghost}"

    def test_explains_silence_and_shows_the_prompt(self, window):
        offer(window, "prompt.py")
        window.open(".env", "TOKEN=▮\n")
        window.press("Alt+\\")
        expect(window.page.locator(".statusbar")).to_contain_text("secrets")
        why(window, "secrets")
        window.from_status_menu("Show Last Prompt")
        window.wait_for_editor("Last%20prompt.txt")
        until(lambda: "black_paint" in window.visible_text(), "the prompt")
        assert "TOKEN" not in window.visible_text()

    def test_a_language_can_be_switched_off(self, window):
        window.open("off.py", PAINTS)
        window.from_status_menu("Switch Off for python")
        window.wait_for_state("off")
        window.wait_for_editor("off.py")
        window.type(" ")
        window.press("Alt+\\")
        expect(window.page.locator(".statusbar")).to_contain_text("switched off for python")
        assert window.ghost() == ""
        window.from_status_menu("Switch On for python")
        window.wait_for_state("ready")
        window.press("Alt+\\")
        assert window.wait_for_ghost()

    def test_settings_reach_the_server_and_its_complaints_stay_text(self, window):
        window.server.configure(STARTER | {"fim-lsp.maxTokens": 0})
        window.notification("Bad setting 'max_tokens'")
        window.server.configure({"fim-lsp.model": "/[a link](command:fim-lsp.menu).gguf"})
        complaint = window.notification("There is no model file /[a link]")
        expect(complaint.locator(".notification-list-item-message a")).to_have_count(0)
        window.wait_for_state("failed")
        window.server.configure(STARTER)
        window.wait_for_state("ready")

    def test_pausing_ends_the_process(self, window):
        window.from_status_menu("Pause")
        window.wait_for_state("paused")
        until(lambda: not window.server.language_servers(), "the server's end")
        why(window, "paused")
        window.from_status_menu("Resume")
        window.wait_for_state("ready")
        assert offer(window, "resumed.py")

    def test_says_that_the_server_died_and_recovers(self, window):
        offer(window, "killed.py")
        (process,) = window.server.language_servers()
        process.kill()
        window.type("p")  # The new server must get the unsaved text.
        window.notification("The server stopped")
        window.wait_for_state("ready")
        window.press("Escape", "Escape")
        until(lambda: not window.ghost(), "the old suggestion's end")
        window.type("alette.")
        until(lambda: window.ghost().startswith("lookup("), "ghost text")
        ghost = window.ghost()
        window.press("Tab")
        assert window.saved_text() == PAINTS.replace("▮", f" palette.{ghost}")

    def test_says_that_the_engine_died_and_recovers(self, window):
        assert offer(window, "before.py")
        for engine in engines(os.environ["FIM_LSP_RUNTIME"]):
            engine.kill()
        window.notification("The engine died")
        window.wait_for_state("ready")
        assert offer(window, "engine.py")

    def test_restart_server_replaces_the_engine_too(self, window):
        old = set(engines(os.environ["FIM_LSP_RUNTIME"]))
        window.from_status_menu("Restart Server")
        until(lambda: not old & set(engines(os.environ["FIM_LSP_RUNTIME"])), "the engine's end")
        window.wait_for_state("ready")
        assert old
        assert offer(window, "restarted.py")

    def test_shows_that_code_goes_to_an_endpoint(self, window, starter):
        with llama_server(starter) as url, using_endpoint(window, url):
            ghost = offer(window, "remote.py")
            window.press("Tab")
            assert window.saved_text() == PAINTS.replace("▮", f" {ghost}")

    def test_covers_end_tags_and_brackets(self, window, endpoint):
        cases = [
            ("tag.html", '<button type="s▮"></button>', '<button type="submit">Save</button>', ""),
            ("if.c", "if (a▮)", "if (ab) {", "\n  go();\n}"),
        ]
        with using_endpoint(window, endpoint.url):
            for name, marked, whole, below in cases:
                endpoint.line = whole
                window.open(name, f"{marked}{below}\n")
                window.type(whole[marked.index("▮")])
                until(lambda: window.visible_text().startswith(f"{whole}\n"), whole)  # noqa: B023
                window.press("Tab")
                assert window.saved_text() == f"{whole}{below}\n"

    def test_sends_a_file_anew_that_is_out_of_step(self, window, endpoint, tmp_path):
        garbler = tmp_path / "garbler"
        garbler.write_text(GARBLER)
        garbler.chmod(0o755)
        with using_endpoint(window, endpoint.url, **{"fim-lsp.path": str(garbler)}):
            endpoint.line = 'sign = "§ 12"'
            window.open("step.py", 'sign = "▮"\n')
            window.type("§")
            window.notification("out of step")
            window.type(" ")
            until(lambda: window.ghost() == "12", "ghost text")

    def test_a_switched_off_language_is_no_context(self, window, endpoint):
        def sent_for(name):
            window.open(f"{name}.js", f'import "./c";\nlet invoice = {name} + ▮\n')

            def asked():
                window.press("Alt+\\")  # A new editor may miss the first.
                return "".join(prompt for prompt in endpoint.prompts if name in prompt)

            return until(asked, "a prompt")

        def switch(label, state):
            window.open_path(window.server.workspace / "b.ts")
            window.wait_for_editor("b.ts")
            window.from_status_menu(f"Switch {label} for typescript")
            window.wait_for_state(state)

        (window.server.workspace / "c.ts").write_text("export function onDisk(invoice) {}\n")
        with using_endpoint(window, endpoint.url):
            window.open("b.ts", "▮export function opened(invoice) {}\n")
            sent = sent_for("first")
            assert "onDisk" in sent
            assert "opened" in sent
            switch("Off", "off")
            sent = sent_for("second")
            switch("On", "ready")
            assert "onDisk" not in sent
            assert "opened" not in sent

    def test_a_missing_model_is_known_by_its_code(self, window, tmp_path):
        window.server.configure({"fim-lsp.path": str(translated_server(tmp_path))})
        window.wait_for_state("needs a model")
        window.notification("fits this machine")
        expect(window.page.locator(".notification-toast", has_text=TRANSLATION)).to_have_count(0)
        window.server.configure(STARTER)
        window.wait_for_state("ready")

    def test_gives_up_on_a_server_that_cannot_start(self, window, tmp_path):
        broken = tmp_path / "broken"
        broken.write_text(f'#!/bin/sh\necho >> "{tmp_path}/starts"\necho "No luck" >&2\nexit 3\n')
        broken.chmod(0o755)
        window.server.configure(STARTER | {"fim-lsp.path": str(broken)})
        window.notification("keeps stopping (exit code 3). No luck")
        window.wait_for_state("failed")
        assert (tmp_path / "starts").read_text().count("\n") == 3
        window.server.configure(STARTER)
        window.wait_for_state("ready")


def test_first_run_installs_the_server_and_downloads_a_model(chromium, starter, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "python3").symlink_to(Path(sys.executable).resolve())
    folders = [one for one in os.get_exec_path() if not shutil.which("fim-lsp", path=one)]
    with Hub(starter).running() as hub:
        environment = {
            "PATH": os.pathsep.join([str(tmp_path / "bin"), *folders]),
            "HOME": str(tmp_path),
            "FIM_LSP_MODELS": str(tmp_path / "models"),
            "HF_HOME": str(tmp_path / "hub"),
            "HF_ENDPOINT": hub.url,
            # pip installs only the bundled server; llama.cpp would take minutes to compile.
            "PIP_NO_DEPS": "1",
            "PIP_IGNORE_INSTALLED": "1",
            "PYTHONPATH": sysconfig.get_path("purelib"),
        }
        server = CodeServer(tmp_path, environment)
        server.configure(PATIENT)
        with open_window(chromium, server) as window:
            window.answer("Install the completion server?", "Install")
            window.notification("fits this machine")
            assert hub.requests == []
            window.answer("fits this machine", "Download")
            expect(window.status).to_have_text(re.compile(r"loading [1-9]\d?%"))
            hub.finish.set()
            window.wait_for_state("ready")
            window.wake()
            ghost = offer(window)
            window.press("Tab")
            assert window.saved_text() == PAINTS.replace("▮", f" {ghost}")
            (process,) = server.language_servers()
            assert Path(process.cmdline()[-2]).is_relative_to(tmp_path)

            window.from_status_menu("Choose Model")
            window.pick("qwen2.5-coder-3b")
            expect(window.status).to_contain_text("qwen2.5-coder-3b")

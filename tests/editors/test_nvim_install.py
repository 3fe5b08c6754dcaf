"""Installing and updating the server from Neovim, and downloading a model."""

import json
import shutil

import pytest

from tests.editors.installing import ScriptedInstaller, assert_resumed, new_machine, stall
from tests.editors.nvim_editor import ROOT, neovim, options_for
from tests.editors.snippets import LOOKUP, paints
from tests.hub import Hub
from tests.tiny_models import byte_model

pytestmark = pytest.mark.slow
OUTDATED = "The plugin came with a new server"
CLIENT = "return require('fim-lsp.server').client().id"
WATCH_PERCENTS = """
Percents = {}
vim.api.nvim_create_autocmd("User", { pattern = "FimLspStatus", callback = function()
  vim.list_extend(Percents, { tonumber(require("fim-lsp").status():match("(%d+)%%") or "") })
end })
"""


@pytest.fixture
def installer(tmp_path):
    """In a copy of the plugin, whose path has a space."""
    for part in ("plugin", "lua", "editors/nvim", "installer"):
        shutil.copytree(ROOT / part, tmp_path / "the plugin" / part)
    shutil.copy(ROOT / "requirements.lock", tmp_path / "the plugin")
    return ScriptedInstaller(tmp_path / "the plugin")


def loading(installer, options):
    setup = f"require('fim-lsp').setup({options})"
    return f"vim.opt.rtp:append([[{installer.folder}]]) {setup} {WATCH_PERCENTS}"


def test_from_no_server_through_an_interrupted_download(installer, tmp_path):
    installer.will("succeed")
    (tmp_path / "config.toml").write_text("threads = 1\n")
    config = loading(installer, "{ releases = '/our builds' }")
    # The padding makes it many of the downloader's pieces long.
    model = byte_model(tmp_path / "tiny.gguf").read_bytes() + bytes(8 << 20)
    with Hub(model).running() as hub:
        variables = new_machine(tmp_path) | hub.environment(tmp_path)
        variables["FIM_LSP_CONFIG"] = tmp_path / "config.toml"
        with neovim("0.10", tmp_path, config, **variables) as editor:
            path = editor.open("▮\n")
            editor.wait(lambda: "Run :FimLsp install" in editor.messages)
            editor.lua("vim.cmd.cd(...)", str(path.parent))
            editor.lua("vim.ui.select = function(models, _, choose) choose(models[1]) end")
            progress = stall(hub, 2)
            editor.command("FimLsp model")
            editor.wait(lambda: progress.search(editor.shown))
            editor.command("FimLsp cancel")
            editor.wait(lambda: ":FimLsp restart resumes it" in editor.messages)
            progress = stall(hub, 5)
            editor.command("FimLsp restart")
            editor.wait(lambda: progress.search(editor.shown))
            assert "No model" not in editor.messages
            percents = editor.lua("return Percents")
        progress = stall(hub, 8)
        with neovim("0.12", tmp_path, config, **variables) as editor:
            editor.lua("vim.cmd.edit(...)", str(path))
            editor.wait(lambda: progress.search(editor.shown))
            hub.finish.set()
            editor.wait(lambda: "is ready" in editor.messages)
            assert "(:FimLsp cancel)" not in editor.shown
            assert OUTDATED not in editor.messages
            assert_resumed(hub, tmp_path, percents + editor.lua("return Percents"))
    options = json.loads((installer.folder / "options").read_text())
    assert options["into"] == str(tmp_path / "DATA/nvim/fim-lsp/venv")
    assert (options["releases"], options["cwd"]) == ("/our builds", str(tmp_path))


def test_an_update_that_is_cancelled_or_fails_leaves_the_old_server(installer, endpoint, tmp_path):
    # The first release left no receipt.
    (folder := tmp_path / "DATA/nvim/fim-lsp/venv/bin").mkdir(parents=True)
    (folder / "fim-lsp").symlink_to(shutil.which("fim-lsp"))
    config = loading(installer, options_for(endpoint))
    with neovim("0.12", tmp_path, config, **new_machine(tmp_path)) as editor:
        editor.endpoint = endpoint
        editor.open("▮\n")
        editor.ready()
        old = editor.lua(CLIENT)
        for count, keys in enumerate([":q<CR>", "<C-c>", "i<C-c>"], start=1):
            installer.will("wait")
            editor.command("FimLsp install")
            editor.read("Compiling llama.cpp: 42%")
            for key in keys.partition("<C-c>"):
                editor.keys(key)  # CTRL-C would drop the keys that wait before it.
            editor.wait(lambda count=count: editor.messages.count("is cancelled") == count)
            assert installer.cleaned_up()
            editor.keys("<C-\\><C-n>")
            editor.lua("vim.cmd('1wincmd w | silent only')")
        installer.will("fail")
        editor.command("FimLsp install")
        editor.wait(lambda: "The disk of Zoë is full." in editor.messages)
        editor.keys("q")
        editor.offer(paints("white_paint = ▮"), f"white_paint = {LOOKUP}")
        assert editor.lua(CLIENT) == old

        installer.will("succeed")
        editor.command("FimLsp install")
        editor.wait(lambda: "Installed fim-lsp." in editor.messages)
        editor.ready()
        assert editor.lua(CLIENT) != old
        assert editor.messages.count(OUTDATED) == 1
        outdated = "return require('fim-lsp.installer').is_outdated()"
        assert not editor.lua(outdated)
        (installer.folder / "fim_lsp/lsp").mkdir(parents=True)
        (installer.folder / "fim_lsp/lsp/new.py").touch()
        assert editor.lua(outdated)

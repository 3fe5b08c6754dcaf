"""From installing the plugin to a first suggestion, and what can go wrong on the way."""

import os
import shutil
import subprocess

import pytest

from tests.editors.nvim_editor import (
    ROOT,
    VERSIONS,
    neovim,
    options_for,
    other_plugin,
    plugin,
    scripted,
)
from tests.editors.snippets import LOOKUP, paints
from tests.editors.translator import TRANSLATION, translated_server
from tests.lsp.client import engines

pytestmark = pytest.mark.slow
PACK = "vim.pack.add({{ '{url}' }}, {{ confirm = false }}) require('fim-lsp').setup({options})"
LAZY = """
require("lazy").setup({{ {{ url = "{url}", opts = {options} }} }})
vim.schedule(function() require("lazy.view").view:close() end)
"""


@pytest.fixture
def repository(tmp_path):
    """The plugin's files as they are now, committed or not."""
    folder = tmp_path / "fim-lsp"
    for part in ("plugin", "lua", "editors/nvim"):
        shutil.copytree(ROOT / part, folder / part)
    identity = ["-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    for step in (["init"], ["add", "."], [*identity, "commit", "-m", "Plugin"]):
        subprocess.run(["git", *step], cwd=folder, check=True, capture_output=True)
    return folder.as_uri()


def completes(editor):
    editor.open(paints("white_paint = palette.lookup(white_▮"))
    editor.keys("n")
    editor.wait(lambda: editor.ghost.startswith("ame"))
    editor.keys("<M-Right>")
    editor.expect(paints("white_paint = palette.lookup(white_name▮"))


@pytest.mark.parametrize(("manager", "version"), [("pack", "0.12"), ("lazy", "0.10")])
def test_a_plugin_manager_installs_it(endpoint, tmp_path, repository, manager, version):
    config = PACK if manager == "pack" else other_plugin("FIM_LSP_LAZY_NVIM") + LAZY
    endpoint.line = f"white_paint = {LOOKUP}"
    with neovim(
        version, tmp_path, config.format(url=repository, options=options_for(endpoint))
    ) as editor:
        completes(editor)
        editor.command("help :FimLsp")
        editor.read("Say why there is no suggestion here")


def cycles(editor):
    editor.open("import os\nimport ▮\n")
    editor.keys("<M-\\>")
    editor.read("(1/")
    first = editor.ghost
    editor.keys("<M-]>")
    editor.read("(2/")
    second = editor.ghost
    assert second != first
    editor.keys("<M-[>")
    editor.see(first)
    editor.keys("<M-]>" + second[0])
    editor.see(second[1:])
    editor.ready()
    editor.keys("<Tab>")
    editor.expect(f"import os\nimport {second}▮\n")


def test_from_no_setup_and_no_model_to_suggestions_of_the_real_model(starter, tmp_path):
    models = tmp_path / "models"
    shutil.copytree(starter.parent, models / "starter")
    (tmp_path / "config.toml").write_text("latency_ms = 10000\nthreads = 1\n")
    variables = {"FIM_LSP_MODELS": models, "FIM_LSP_CONFIG": tmp_path / "config.toml"}
    config = f"""
        vim.opt.rtp:append([[{ROOT}]])
        vim.ui.select = function(models, options, choose)
          vim.g.choices = vim.tbl_map(options.format_item, models)
          choose(vim.iter(models):find(function(model) return model.name == "starter" end))
        end
    """
    with neovim("0.12", tmp_path, config, **variables) as editor:
        editor.open("▮\n")
        editor.wait(lambda: "Run :FimLsp model" in editor.messages)
        assert editor.status == "fim failed"
        editor.command("FimLsp model")
        assert "recommended" in editor.wait(lambda: editor.lua("return vim.g.choices"))[0]
        completes(editor)
        cycles(editor)
        old = set(engines(os.environ["FIM_LSP_RUNTIME"]))
        editor.command("FimLsp restart")
        editor.wait(lambda: old - set(engines(os.environ["FIM_LSP_RUNTIME"])))
        completes(editor)
    assert 'model = "starter"' in (tmp_path / "config.toml").read_text()


def test_a_missing_model_is_known_by_its_code(tmp_path):
    options = f"{{ cmd = {{ '{translated_server(tmp_path)}' }} }}"
    with neovim("0.10", tmp_path, plugin(options)) as editor:
        editor.open("▮\n")
        editor.wait(lambda: "Run :FimLsp model" in editor.messages)
        editor.command("FimLsp log")
        assert TRANSLATION not in editor.text
        editor.command("silent checkhealth fim-lsp")
        editor.wait(lambda: "ERROR No model is installed yet" in editor.text)


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize(
    ("options", "warning"),
    [
        ("{ cmd = { 'no-such-program' } }", "Cannot run no-such-program"),
        ("{ cmd = { 'false' } }", "The server keeps stopping"),
        ("{ settings = { model = '/no/100%d.gguf' } }", "no model file /no/100%d.gguf"),
        ("{ cmd = { 'false' }, keys = { acept = 'x' } }", "Bad option keys.acept"),
    ],
)
def test_a_fault_is_named_once_and_typing_goes_on(tmp_path, version, options, warning):
    with neovim(version, tmp_path, plugin(options)) as editor:
        editor.open("▮\n")
        editor.wait(lambda: editor.status == "fim failed" and warning in editor.messages)
        editor.keys("<Tab>x")
        editor.expect("    x▮\n")
        assert editor.messages.count(warning) == 1


def test_options_for_asking_only_by_hand_with_other_keys(tmp_path):
    with scripted("0.12", tmp_path, options="auto = false, keys = { accept = '<C-l>' }") as editor:
        editor.endpoint.line = f"white_paint = {LOOKUP}"
        editor.open(paints("white_paint = ▮"))
        editor.keys("pa")
        editor.ready()
        assert not editor.ghost
        editor.keys("<M-\\>")
        editor.see("lette.lookup(white_name)")
        assert not editor.lua("return vim.fn.maparg('<Tab>', 'i', false, true).buffer == 1")
        editor.keys("<C-l>")
        editor.expect(paints("white_paint = palette.lookup(white_name)▮"))


def test_the_status_line_keeps_its_percent_sign(tmp_path):
    with neovim("0.12", tmp_path, plugin()) as editor:
        editor.lua("""
            vim.cmd("noautocmd set filetype=python")
            vim.o.statusline = "[%{v:lua.require'fim-lsp'.status()}]"
              .. "[%{%v:lua.require'fim-lsp'.statusline()%}]"
            require("fim-lsp.status").update({ server = { state = "loading", percent = 40 } })
        """)
        editor.read("[fim loading 40%][fim loading 40%]")


def test_the_committed_help_tags_are_current(tmp_path):
    """Plugin managers make tags only for a repository's root."""
    shutil.copy(ROOT / "editors/nvim/doc/fim-lsp.txt", tmp_path)
    with neovim("0.12", tmp_path, "") as editor:
        editor.lua("vim.cmd.helptags('.')")
    assert (tmp_path / "tags").read_text() == (ROOT / "editors/nvim/doc/tags").read_text()

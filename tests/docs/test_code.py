"""The Python and Lua examples."""

import os
import re
import subprocess

import pytest

from tests.docs.pages import ROOT, blocks, each, spans
from tests.editors.nvim_editor import find_neovim
from tests.tiny_models import byte_model

# Stand-ins take the place of the plugin manager and of other people's plugins.
BEFORE = f"""
vim.opt.rtp:append([[{ROOT}]])
vim.cmd.runtime("plugin/fim-lsp.lua")
local function ignore() end
vim.pack.add = ignore
package.loaded.cmp = {{ setup = ignore, register_source = ignore }}
package.loaded["blink.cmp"] = {{
  setup = function(options) require(options.sources.providers.fim.module) end,
}}
"""
# The plugin's warnings are scheduled, and the status line is evaluated only when it is drawn.
AFTER = """
vim.api.nvim_eval_statusline(vim.o.statusline, {})
vim.wait(20)
assert(vim.v.errmsg == "", vim.v.errmsg)
"""


@pytest.fixture(scope="module")
def run_lua(tmp_path_factory):
    program, home = find_neovim("0.12"), tmp_path_factory.mktemp("lua")
    folders = {f"XDG_{kind}_HOME": str(home) for kind in ("CONFIG", "DATA", "STATE", "CACHE")}

    def run(code):
        done = subprocess.run(
            [program, "--clean", "-l", "-"],
            input=BEFORE + code + AFTER,
            env=os.environ | folders,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    return run


@each(blocks("python"))
def test_a_python_example_runs(page, text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in re.findall(r"\w+\.gguf", text):
        byte_model(tmp_path / name)
    exec(compile(text, page.name, "exec"), {})


@each(blocks("lua"))
def test_a_lua_example_loads_without_a_warning(page, text, run_lua):
    # A bare table is an entry for lazy.nvim's list, and no statement.
    run_lua(re.sub(r"^\{", "local entry = {", text, flags=re.MULTILINE))


def test_each_neovim_command_exists(run_lua):
    named = {one[1] for _, text in spans() if (one := re.match(r":FimLsp (\w+)", text))}
    known = run_lua("""
        require("fim-lsp").setup()
        io.write(table.concat(vim.fn.getcompletion("FimLsp ", "cmdline"), " "))
    """)
    assert named
    assert named <= set(known.split())

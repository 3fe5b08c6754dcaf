"""Typing and accepting with the plugin."""

import os

import pytest

from tests.editors.nvim_editor import FIRST_STARTER, VERSIONS, neovim, plugin
from tests.editors.snippets import getters, icons, loads, paints
from tests.lsp.client import engines

pytestmark = pytest.mark.slow
WHOLE = "white_paint = palette.lookup(white_name)"
PAIRS = "vim.keymap.set('i', '(', '()<Left>', { buffer = true })"


@pytest.fixture(scope="module", params=VERSIONS)
def editor(request, starter, tmp_path_factory):
    with neovim(request.param, tmp_path_factory.mktemp("plugin"), plugin()) as editor:
        editor.open("▮\n")
        editor.ready()
        yield editor


@pytest.fixture
def offered(offered):
    offered.ready()
    return offered


def test_accepting_is_one_undo_step_of_its_own(offered):
    offered.keys("<Tab>")
    offered.expect(paints(WHOLE + "▮"))
    offered.keys("  # ok<Esc>u")
    assert offered.text.replace("▮", "") == paints(WHOLE)
    offered.keys("u")
    assert offered.text.replace("▮", "") == paints("white_paint = pa")
    offered.keys("<C-r><C-r>")
    assert offered.text.replace("▮", "") == paints(WHOLE + "  # ok")


def test_accepts_word_by_word(offered):
    for line in ("palette", "palette.lookup", "palette.lookup(white_name"):
        offered.keys("<M-Right>")
        offered.expect(paints(f"white_paint = {line}▮"))
    offered.see(")")


def test_typed_through_keys_never_make_it_flicker(offered):
    rest = "lette.lookup(white_name)"
    first = len(offered.screen.frames)
    for key in rest[:-2]:
        offered.keys(key)
        offered.ready()
    frames = offered.screen.frames[first:]
    assert {frame.lines[4] for frame in frames} == {WHOLE}
    assert {frame.ghost for frame in frames} >= {rest[n:] for n in range(1, len(rest) - 1)}


@pytest.mark.parametrize(
    ("keys", "line"),
    [
        ("le", WHOLE + "▮"),
        ("lette.lookup(", "white_paint = palette.lookup(white_name▮)"),
        ("x", "white_paint = pax\t▮"),
        ("<BS>", "white_paint = p\t▮"),
        ("<BS>x", "white_paint = px\t▮"),
        ("<Left>", "white_paint = p\t▮a"),
        ("<CR>", "white_paint = pa\n\t▮"),
        ("<C-]>", "white_paint = pa\t▮"),
    ],
)
def test_tab_right_after_other_keys(offered, keys, line):
    offered.lua(f"vim.bo.expandtab, vim.bo.softtabstop = false, 0 {PAIRS}")
    offered.keys(keys + "<Tab>")
    offered.expect(paints(line))


@pytest.mark.parametrize("key", ["<Esc>", "<C-c>", "<C-]>", "<Left>"])
def test_ghost_text_goes_away(offered, key):
    offered.keys(key)
    offered.see("")
    assert offered.text.replace("▮", "") == paints("white_paint = pa")
    assert not offered.lua("return vim.fn.maparg('<M-Right>', 'i')")


@pytest.mark.parametrize("keys", ["<Tab>", "<M-Right>" * 4, "<M-Right><M-Right><Tab>"])
def test_closed_brackets_are_not_doubled(editor, keys):
    whole = 'white = load("white.txt", "utf-8")'
    editor.open(loads('white = load("w▮")'))
    editor.wait(lambda: editor.ghost and editor.screen.frames[-1].lines[4] == whole)
    editor.keys(keys)
    editor.wait(lambda: "utf-8" in editor.text.splitlines()[4])
    assert editor.text.replace("▮", "") == loads(whole)


def test_emoji_and_key_codes_stay_text(editor):
    editor.open(icons('white = ["🐍", ▮'))
    editor.see('"😀", "<Esc>", "100%"]')
    editor.keys('"😀')
    editor.see('", "<Esc>", "100%"]')
    editor.keys("<Tab>")
    editor.expect(icons('white = ["🐍", "😀", "<Esc>", "100%"]▮'))


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_block_by_line_and_then_whole(editor, line_end):
    path = editor.open(getters("def get_white(self):▮"), line_end=line_end)
    editor.ready()
    editor.keys("<M-\\>")  # Unasked, the starter is sure of the first line only.
    editor.see("    value = self.white\n    return value")
    editor.keys("<M-Down>")
    editor.expect(getters("def get_white(self):\n    value = self.white▮"))
    editor.keys("<Tab>")
    whole = "def get_white(self):\n    value = self.white\n    return value"
    editor.expect(getters(whole + "▮"))
    editor.command("silent write")
    assert path.read_bytes() == getters(whole).replace("\n", line_end).encode()


@pytest.mark.parametrize("version", VERSIONS)
def test_a_block_comes_unasked(first_starter, tmp_path, version):
    with neovim(version, tmp_path, plugin(FIRST_STARTER)) as editor:
        editor.open(getters("def get_white(self):▮"))
        editor.see("    value = self.white\n    return value")
        editor.keys("<Tab>")
        editor.expect(getters("def get_white(self):\n    value = self.white\n    return value▮"))


def test_asks_by_hand_inside_a_word(editor):
    editor.open(paints("white_paint = pal▮up(white_name)"))
    editor.ready()
    assert not editor.ghost
    editor.keys("<M-\\>")
    editor.see("ette.look")
    editor.keys("<Tab>")
    editor.expect(paints("white_paint = palette.look▮up(white_name)"))


def test_cycles_and_accepts_the_alternative_shown(editor):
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


def test_tab_indents(editor):
    editor.open("▮pass\n")
    editor.keys("<Tab>")
    editor.expect("    ▮pass\n")


def test_the_users_tab_mapping_still_walks_the_menu(editor):
    editor.open(paints("white_paint = ▮"))
    editor.lua("vim.cmd(...)", "imap <buffer><expr> <Tab> pumvisible() ? '<C-n>' : '<Tab>'")
    editor.keys("p")
    editor.see("alette.lookup(white_name)")
    editor.lua("vim.fn.complete(vim.fn.col('.') - 1, { 'pen', 'pencil' })")
    editor.see("")
    editor.keys("<Tab>")
    editor.expect(paints("white_paint = pencil▮"))


def test_accepts_during_a_completion_that_has_no_menu(editor):
    editor.open(paints("white_paint = p▮"))
    editor.keys("<C-n>")
    editor.see(".lookup(white_name)")
    editor.keys("<Tab><C-e>")
    editor.expect(paints(WHOLE + "▮"))


def test_a_menus_source_gets_the_suggestion_when_it_comes(editor):
    """The real menus are tested only where their plugins are at hand."""
    editor.open(paints("white_paint = ▮"))
    editor.lua("""
        vim.api.nvim_put({ "pa" }, "c", false, true)
        require("fim-lsp.cmp"):complete({ offset = 15 }, function(list)
          vim.g.label = list.items[1] and list.items[1].label
        end)
    """)
    assert editor.wait(lambda: editor.lua("return vim.g.label")) == "palette.lookup(white_name)"


def test_buffers_without_a_name(editor):
    for colour in ("white", "brown"):
        editor.command("enew! | set filetype=python")
        editor.lua("vim.fn.setline(1, ...)", paints(f"{colour}_paint = ").splitlines())
        editor.keys("GApa")
        editor.see(f"lette.lookup({colour}_name)")
        editor.command("new")
    editor.command("only!")


def test_projects_share_one_server(editor):
    roots = []
    for _ in range(2):
        roots.append(editor.open("▮\n").parent)
        (roots[-1] / ".git").mkdir()
        editor.command(f"silent edit {roots[-1]}/other.py")
        editor.wait(
            lambda: str(roots[-1]) in editor.lua("return vim.lsp.buf.list_workspace_folders()")
        )
    assert editor.lua("return #vim.lsp.get_clients()") == 1


def test_cursor_moves_are_sent_to_warm_the_cache(editor):
    editor.open(paints("▮"))
    editor.keys("<Esc>")
    editor.lua("""
        local server = require("fim-lsp.server")
        local call = server.call
        server.call = function(kind, method, params, ...)
          if method == "fim/cursor" and params.position.line == 1 then
            vim.g.warmed, server.call = params.position, call
          end
          return call(kind, method, params, ...)
        end
    """)
    editor.keys("2G")
    assert editor.wait(lambda: editor.lua("return vim.g.warmed")) == {"line": 1, "character": 0}


@pytest.mark.parametrize(
    ("name", "keys", "reason"),
    [
        ("example.py", "<BS>", "You were deleting."),
        (".env.sh", "p", "holds secrets"),
        ("notes", "p", "no filetype"),
    ],
)
def test_why_names_the_cause(editor, name, keys, reason):
    editor.open(paints("white_paint = ▮"), name)
    editor.keys(keys)
    editor.ready()
    editor.command("FimLsp why")
    editor.read(reason)


def test_shows_the_last_prompt(offered):
    offered.command("FimLsp prompt")
    offered.wait(lambda: offered.lua("return vim.bo.buftype") == "nofile")
    assert "fim_middle" in offered.text
    assert "black_paint" in offered.text


def test_pauses(editor):
    editor.open(paints("white_paint = ▮"))
    editor.command("FimLsp toggle")
    editor.keys("Ap")
    assert (editor.status, editor.ghost) == ("fim off", "")
    editor.command("FimLsp toggle")
    editor.keys("Aa")
    editor.see("lette.lookup(white_name)")


def test_health_and_help(editor):
    editor.command("silent checkhealth fim-lsp")
    editor.wait(lambda: "is loaded" in editor.text)
    editor.command("help fim-lsp-keys")
    editor.read("accept_word")


def test_a_restart_by_hand_leaves_one_server(offered):
    (old,) = offered.process.children()
    offered.command(
        "lsp restart" if offered.lua("return vim.lsp.config ~= nil") else "FimLsp restart"
    )
    offered.wait(lambda: not old.is_running())
    offered.keys("ciwpa")
    offered.see("lette.lookup(white_name)")
    offered.wait(lambda: len(offered.process.children()) == 1)


def test_says_so_and_recovers_when_the_server_is_killed(offered):
    (server,) = offered.process.children()
    server.kill()
    offered.read("The server stopped")
    offered.ready()
    offered.keys("<C-w>pa")
    offered.see("lette.lookup(white_name)")
    offered.keys("<Tab>")
    offered.expect(paints(WHOLE + "▮"))


def test_a_restart_by_hand_replaces_the_engine_too(offered):
    old = set(engines(os.environ["FIM_LSP_RUNTIME"]))
    offered.command("FimLsp restart")
    offered.wait(lambda: not old & set(engines(os.environ["FIM_LSP_RUNTIME"])))
    assert old
    offered.ready()
    offered.keys("ciwpa")
    offered.see("lette.lookup(white_name)")

"""What the plugin lets through to an endpoint."""

import time

import pytest

from fim_lsp.suggest.idle import PAUSE_SECONDS
from tests.context.test_project import write
from tests.editors.nvim_editor import VERSIONS, neovim, plugin
from tests.workspace.endpoint import recording

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("version", VERSIONS)
def test_a_switched_off_buffer_is_no_context(version, tmp_path):
    files = {"a.py": "import b\ninvoice = 1\n", "b.py": "def canary(invoice): pass\n"}
    write(tmp_path, files)
    with (
        recording() as endpoint,
        neovim(
            version, tmp_path, plugin(f"{{ settings = {{ endpoint = '{endpoint.url}' }} }}")
        ) as editor,
    ):

        def sent_for(word):
            editor.keys(f"<Esc>Go{word} = <M-\\>")
            editor.wait(lambda: any(prompt.endswith(f"{word} =") for prompt in endpoint.prompts))
            editor.wait(lambda: not editor.lua("return require('fim-lsp.request').is_pending()"))
            return "".join(prompt for prompt in endpoint.prompts if word in prompt)

        editor.command("edit b.py")
        editor.wait(lambda: editor.status.startswith("fim recorder"))
        editor.command("edit a.py")
        editor.wait(lambda: editor.lua("return #vim.lsp.get_clients({ bufnr = 0 })"))
        time.sleep(2 * PAUSE_SECONDS)  # Reading ahead would have begun by now.
        assert not endpoint.prompts
        assert "canary" in sent_for("first")
        editor.lua("vim.b[vim.fn.bufnr('b.py')].fim_lsp = false")
        assert "canary" not in sent_for("second")
        editor.lua("vim.b[vim.fn.bufnr('b.py')].fim_lsp = nil")
        assert "canary" in sent_for("third")

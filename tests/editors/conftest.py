import pytest

from tests.editors.snippets import paints
from tests.workspace.endpoint import recording


@pytest.fixture(scope="module")
def endpoint():
    with recording() as running:
        yield running


@pytest.fixture
def offered(editor):
    """The module's Neovim, with a suggestion on show."""
    editor.open(paints("white_paint = ▮"))
    editor.keys("pa")
    editor.see("lette.lookup(white_name)")
    return editor

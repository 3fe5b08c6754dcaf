import subprocess
import sys


def test_serving_loads_none_of_this():
    script = (
        "import sys, fim_lsp.cli, fim_lsp.lsp.server\n"
        "print([m for m in sys.modules if m.startswith(('fim_lsp.evaluate', 'matplotlib'))])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"

import os
import subprocess
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from installer.project import ROOT


@pytest.fixture(autouse=True)
def own_sources(monkeypatch):
    """Nothing is fetched from llama-cpp-python's real index."""
    monkeypatch.setenv("FIM_LSP_WHEEL_INDEX", "")
    for name in ("CMAKE_ARGS", "CXX", "FIM_LSP_RELEASES"):
        monkeypatch.delenv(name, raising=False)


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture
def served(tmp_path):
    """The URL of tmp_path."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=tmp_path)) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def install(venv, *arguments, **env):
    """Runs install.py where only Python and uv are on PATH, so there is no compiler."""
    env = os.environ | {"PATH": os.path.dirname(sys.executable), "FIM_LSP_WHEEL_INDEX": ""} | env
    command = [sys.executable, "-I", ROOT / "install.py", "--into", venv, *arguments]
    return subprocess.run(command, env=env, capture_output=True, encoding="utf-8", timeout=600)

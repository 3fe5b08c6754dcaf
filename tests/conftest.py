import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import pytest
from hypothesis import HealthCheck, settings

from fim_lsp.catalog.entries import models_folder
from fim_lsp.catalog.locate import locate

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")

PRIVILEGE_NOT_HELD = 1314

# The tests here only compute, so they can be starved of CPU time without harm. One that waits for a
# clock is marked `foreground`. So is one that works for seconds in a session of its own, as an
# engine with the starter does, since that escapes the low priority.
BACKGROUND = tuple(
    f"tests/{name}"
    for name in (
        *("bench/", "catalog/", "cli/", "docs/", "evaluate/", "released/", "train/"),
        *("engine/decode/", "engine/llama/", "prompt/", "syntax/", "text/"),
        *("suggest/postprocess/", "suggest/test_restores", "suggest/test_survival"),
        *("suggest/test_suggester", "suggest/test_calibration", "workspace/test_history"),
    )
)


def pytest_itemcollected(item):
    if item.nodeid.startswith(BACKGROUND) and not item.get_closest_marker("foreground"):
        item.add_marker("background")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    except OSError as error:
        if getattr(error, "winerror", None) == PRIVILEGE_NOT_HELD:
            pytest.skip("symbolic links need Windows's developer mode")
        raise


@pytest.fixture(scope="session", autouse=True)
def own_home(tmp_path_factory):
    """Tests neither read the user's settings nor touch their statistics and their engine."""
    home = tmp_path_factory.mktemp("home")
    os.environ.setdefault("FIM_LSP_CONFIG", str(home / "config.toml"))
    os.environ["FIM_LSP_STATS"] = str(home / "stats.json")
    os.environ["FIM_LSP_STATE"] = str(home / "state")
    os.environ["FIM_LSP_CACHE"] = str(home / "cache")
    # An engine must not begin to measure itself because a slow machine made a test pause.
    os.environ["FIM_LSP_MEASURE_AFTER"] = "86400"
    # The models are shared, but not the choice that Neovim may keep in the data folder.
    os.environ |= {"FIM_LSP_MODELS": str(models_folder()), "XDG_DATA_HOME": str(home)}
    os.environ["WIN_PD_OVERRIDE_LOCAL_APPDATA"] = str(home)  # This is platformdirs's, for Windows.
    # Editors start `fim-lsp` by name.
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    # Not under `home`, whose path may be too long for a socket.
    # On Windows an engine that lingers keeps its files from being deleted.
    with TemporaryDirectory(ignore_cleanup_errors=True) as runtime:
        os.environ["FIM_LSP_RUNTIME"] = runtime
        yield


@pytest.fixture(autouse=True)
def own_state(monkeypatch):
    """What a server learns in one test must not change the offers in the next."""
    monkeypatch.setenv("FIM_LSP_STATE", f"{os.environ['FIM_LSP_STATE']}/{uuid4()}")


@pytest.fixture(scope="session")
def starter():
    """The path of the real starter model; built on first use."""
    return locate("starter", lambda step, done: None)


@pytest.fixture(scope="session")
def first_starter():
    """Unasked, only this one is sure of a whole block."""
    return locate("starter-1", lambda step, done: None)

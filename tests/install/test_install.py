"""install.py as a user runs it. These need the package registry."""

import json
import re
import subprocess

import pytest

from installer.environment import python_in
from installer.project import ROOT, locked_version
from installer.releases import write_checksums
from tests.install.conftest import install
from tests.install.wheels import make_releases, make_wheel
from tests.platforms import posix_only

pytestmark = [pytest.mark.slow, posix_only]


def files(folder):
    return {path: path.lstat().st_mtime_ns for path in folder.rglob("*") if not path.is_dir()}


def shell(script, venv):
    command = ["sh", "-c", f'. "$0/bin/activate" && {script}', venv]
    return subprocess.run(command, cwd=venv, capture_output=True, text=True, check=True).stdout


def test_install_update_and_fail_to_update(tmp_path, served, starter):
    venv = tmp_path / "Zoë's editor" / "venv"
    make_releases(tmp_path / "v1")
    done = install(venv, "--releases", f"{served}/v1")
    assert done.stdout.endswith("from the releases.\n"), done.stdout + done.stderr
    assert list(venv.parent.iterdir()) == [venv]
    line = f'fim-lsp complete "{ROOT}/examples/shapes.py:7:26" --model "{starter}"'
    assert shell(f'test "$(command -v fim-lsp)" = "$0/bin/fim-lsp" && {line}', venv).startswith(
        " *"
    )
    lock = (ROOT / "requirements.lock").read_text(encoding="utf-8").lower().replace("_", "-")
    installed = {
        "==".join(found.name.removesuffix(".dist-info").split("-")).lower().replace("_", "-")
        for found in venv.glob("lib/*/site-packages/*.dist-info")
    }
    assert installed - set(lock.split()) == {"fim-lsp==0.1.0"}
    assert f"numpy=={locked_version('numpy')}" in installed

    # An update keeps the user's own packages and the working llama.cpp, and mends the rest.
    [packages] = venv.glob("lib/*/site-packages")
    (packages / "mine.py").write_text("print('kept')")
    (packages / "pygls" / "__init__.py").unlink()
    (packages / "pygls" / "__init__.py").write_text("raise ImportError")
    done = install(venv)
    assert done.stdout.endswith("as it was installed before.\n"), done.stdout + done.stderr
    advice = "from fim_lsp.engine.machine import *; print(reinstall_command(gpu='CUDA'))"
    printed = shell(f'python -c "import mine, pygls; {advice}"', venv)
    assert re.fullmatch(r"kept\n.*install\.py'? --into '.*/venv' --backend cuda\n", printed)

    make_wheel(tmp_path / "v2", code="import os, signal; os.kill(os.getpid(), signal.SIGILL)")
    write_checksums(tmp_path / "v2")
    before = files(venv.parent)
    done = install(venv, "--backend", "cpu", "--releases", tmp_path / "v2")
    assert "it needs instructions that this processor lacks" in done.stdout
    assert done.returncode == 1 and "there is no C++ compiler" in done.stderr.splitlines()[-1]
    assert files(venv.parent) == before
    assert json.loads((venv / "fim-lsp-install.json").read_bytes())["backend"] == "auto"
    assert python_in(venv).exists()


def test_an_unreachable_registry_is_named(tmp_path, served):
    done = install(tmp_path / "venv", UV_DEFAULT_INDEX=f"{served}/simple", UV_NO_CACHE="1")
    assert done.returncode == 1
    assert done.stderr.startswith("Cannot install the server's packages: ")
    assert not list(tmp_path.iterdir())

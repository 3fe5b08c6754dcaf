import shlex
import sys
from types import SimpleNamespace

import pytest

from fim_lsp.engine import machine
from installer.receipt import Receipt
from tests.platforms import posix_only


@pytest.fixture(autouse=True)
def own_environment(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "prefix", str(tmp_path))


def test_building_again_with_pip_keeps_the_gpu(tmp_path, monkeypatch):
    monkeypatch.setattr(machine, "find_spec", lambda _: SimpleNamespace(origin=tmp_path / "a.py"))
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "libggml-cpu.so").touch()
    assert "GGML" not in machine.reinstall_command()
    assert machine.reinstall_command(gpu="VULKAN").endswith("cmake.define.GGML_VULKAN=ON")
    (tmp_path / "lib" / "libggml-cuda.so").touch()
    assert machine.reinstall_command().endswith(" --config-settings=cmake.define.GGML_CUDA=ON")


@posix_only
def test_the_installer_is_advised_while_it_is_there(tmp_path):
    (script := tmp_path / "my plugin.py").touch()
    Receipt(command := [sys.executable, str(script), "--into", "venv"]).write(tmp_path)
    assert shlex.split(machine.reinstall_command()) == command
    assert shlex.split(machine.reinstall_command(native=True)) == [*command, "--compile"]
    assert shlex.split(machine.reinstall_command(gpu="CUDA")) == [*command, "--backend", "cuda"]
    script.unlink()
    assert " -m pip install " in machine.reinstall_command()

"""What the installer makes of the machine, the user's settings and the last install."""

import ast
import os
import sys
from argparse import Namespace

import pytest

from installer import hardware, uv
from installer.interpreter import Interpreter
from installer.main import _wishes
from installer.processes import Runner
from installer.project import ROOT
from installer.receipt import Receipt

LINUX = Interpreter((3, 11), "manylinux", "x86_64")
WINDOWS = Interpreter((3, 11), "win", "amd64")


@pytest.mark.parametrize(
    ("python", "has", "variants"),
    [
        (LINUX, {}, "cpu"),
        (LINUX, {"vulkan": "libvulkan.so.1"}, "vulkan cpu"),
        # A driver alone cannot run the CUDA wheels.
        (LINUX, {"nvidia-smi": "/", "vulkan": "libvulkan.so.1"}, "vulkan cpu"),
        (LINUX, {"nvidia-smi": "/", "cublas": "libcublas.so.13"}, "cu130 cpu"),
        (LINUX, {"cublas": "libcublas.so.12"}, "cpu"),
        (WINDOWS, {"nvidia-smi": "/", "cublas64_12": "/", "vulkan-1": "/"}, "cu124 vulkan cpu"),
        (Interpreter((3, 11), "macosx", "arm64"), {}, "metal"),
        (Interpreter((3, 11), "macosx", "x86_64"), {"vulkan": "/"}, "cpu"),
    ],
)
def test_the_builds_that_are_tried(monkeypatch, python, has, variants):
    monkeypatch.setattr(hardware, "find_library", has.get)
    monkeypatch.setattr(hardware, "find_program", has.get)
    assert [one.variant for one in hardware.suitable_backends(python)] == variants.split()


@pytest.mark.parametrize(
    ("backend", "compile", "cmake_args", "wanted"),
    [
        (None, False, "", ("cuda", "-DA=1", True)),
        (None, False, "-DA=1", ("cuda", "-DA=1", True)),
        (None, True, "", ("cuda", "-DA=1", False)),
        (None, False, "-DB=1", ("auto", "-DB=1", False)),
        ("auto", False, "", ("auto", "", False)),
    ],
)
def test_an_update_goes_by_the_last_wishes(monkeypatch, backend, compile, cmake_args, wanted):
    monkeypatch.setenv("CMAKE_ARGS", cmake_args)
    options = Namespace(backend=backend, compile=compile, releases=None)
    wishes = _wishes(options, Receipt(backend="cuda", cmake_args="-DA=1"))
    assert (wishes.backend, wishes.cmake_args, wishes.keep) == wanted


def test_pips_mirror_is_used_and_its_password_is_not_logged(tmp_path, capfd):
    mirror = "https://me:s3cret@mirror.invalid/simple"
    (tmp_path / "pip.conf").write_text(f"[global]\nindex-url = {mirror}\n")
    env = {name: value for name, value in os.environ.items() if not name.startswith("PIP_")}
    runner = Runner(verbose=True, env=env | {"PIP_CONFIG_FILE": str(tmp_path / "pip.conf")})
    assert uv._pip_settings(runner)["UV_DEFAULT_INDEX"] == mirror
    assert "s3cret" not in "".join(capfd.readouterr())


def test_the_installer_needs_only_the_standard_library_and_old_syntax():
    imported = set()
    for file in [ROOT / "install.py", *ROOT.glob("installer/*.py")]:
        for node in ast.walk(ast.parse(file.read_bytes(), feature_version=(3, 9))):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module)
    outside = {name.partition(".")[0] for name in imported} - sys.stdlib_module_names
    assert outside == {"installer"}

"""The choice of a llama.cpp, with the real uv, wheels on a loopback server, and scripted probes."""

import json
import os
import subprocess
import sys
import tarfile
from dataclasses import replace
from shutil import copy

import pytest

from installer import llama
from installer.compiling import compile_into
from installer.environment import python_in
from installer.hardware import CPU, CUDA, VULKAN
from installer.interpreter import this_interpreter
from installer.llama import LlamaInstaller, Wishes
from installer.output import InstallError
from installer.processes import Runner
from installer.project import LLAMA_VERSION
from installer.releases import write_checksums
from installer.uv import Uv
from tests.install.wheels import make_wheel
from tests.platforms import posix_only

CARD = {"name": "Card", "integrated": False}
CHIP = {"name": "Chip", "integrated": True}
ILLEGAL = "import os, signal; os.kill(os.getpid(), signal.SIGILL)"
# A source archive whose build prints what Ninja and a compiler would.
FAILING_BUILD = """
import os, sys
def build_wheel(folder, settings, metadata_directory=None):
    print("[1/4] c++ a.cpp", flush=True)
    print("[3/4] c++ b.cpp", flush=True)
    sys.exit(f"b.cpp:1:1: error: {settings['cmake.args'][-1]} {os.environ['CMAKE_ARGS']}")
"""


def works(*gpus):
    return f"print({json.dumps({'gpus': gpus})!r})"


class Machine:
    """An environment whose probe only imports llama_cpp, and the places that builds come from."""

    def __init__(self, folder, url, monkeypatch):
        self.folder, self.url, self.venv = folder, url, folder / "venv"
        self.backends, self.programs, self.compiled = [CPU], set(), []
        monkeypatch.setenv("FIM_LSP_WHEEL_INDEX", f"{url}/whl")
        monkeypatch.setattr(llama, "suitable_backends", lambda _: self.backends)
        monkeypatch.setattr(llama, "installed_cuda", lambda: None)
        monkeypatch.setattr(llama, "find_program", lambda name: name in self.programs)
        monkeypatch.setattr(llama, "compile_into", self._compile)
        monkeypatch.setattr("installer.uv._pip_settings", lambda _: {})
        env = {"UV_DEFAULT_INDEX": f"{url}/simple", "UV_CACHE_DIR": str(folder / "cache")}
        self.runner = Runner(env=os.environ | env)
        self.uv = Uv(self.runner, folder)
        self.uv.check("venv", "--no-project", "--python", sys.executable, self.venv)
        [packages] = self.venv.glob("**/site-packages")
        (packages / "fim_lsp" / "engine").mkdir(parents=True)
        (packages / "fim_lsp" / "engine" / "probe.py").write_text("import llama_cpp")

    def release(self, code, variant="cpu"):
        wheel = make_wheel(self.folder / "releases", variant, code)
        write_checksums(wheel.parent)
        return wheel

    def upstream(self, code, variant="cpu"):
        return make_wheel(self.folder / "whl" / variant / "llama-cpp-python", variant, code)

    def install(self, **changes):
        wishes = replace(Wishes("auto", False, "", f"{self.url}/releases", keep=True), **changes)
        return LlamaInstaller(self.venv, this_interpreter(), self.uv, self.runner, wishes).install()

    def _compile(self, venv, uv, backend):
        self.compiled.append(backend.name)
        wheel = make_wheel(self.folder / "built", code=works(*[CARD] * (backend != CPU)))
        assert uv.install(venv, "--reinstall", wheel).ok


@pytest.fixture
def machine(tmp_path, served, monkeypatch):
    return Machine(tmp_path, served, monkeypatch)


def test_our_build_comes_first_and_is_kept_by_an_update(machine):
    machine.release(works())
    machine.upstream(works())
    assert machine.install() == "llama.cpp for the CPU, from the releases"
    assert machine.install() == "llama.cpp for the CPU, as it was installed before"
    assert machine.install(keep=False, releases=None).endswith("from llama-cpp-python's wheels")
    assert not machine.compiled


def changed_after_listing(machine):
    wheel = machine.release(works())
    copy(make_wheel(machine.folder, code=works(CARD)), wheel)


def cut_short(wheel):
    wheel.write_bytes(wheel.read_bytes()[:200])


def for_another_system(machine):
    wheel = machine.release(works())
    wheel.rename(wheel.with_name(wheel.name.partition("-none-")[0] + "-none-aix_7_ppc64.whl"))
    write_checksums(wheel.parent)


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda machine: None, "releases: cannot read SHA256SUMS"),
        (lambda machine: None, f"wheels: there is none of version {LLAMA_VERSION}"),
        (for_another_system, "releases: there is none for this system"),
        (changed_after_listing, "releases: its hash is wrong"),
        (lambda machine: machine.release(works()).unlink(), "releases: there is none of version"),
        (lambda machine: cut_short(machine.upstream(works())), "wheels: its archive is corrupt"),
        (lambda machine: machine.upstream("raise OSError('no libgomp')"), "OSError: no libgomp"),
        pytest.param(lambda m: m.upstream(ILLEGAL), "processor lacks", marks=posix_only),
        pytest.param(lambda m: m.release("import os; os.abort()"), "(Abort", marks=posix_only),
    ],
)
def test_a_build_that_cannot_be_used_is_explained_and_compiled(machine, capsys, damage, reason):
    damage(machine)
    assert machine.install() == "llama.cpp for the CPU, compiled here"
    said = capsys.readouterr().out
    assert reason in said, said
    assert "No prebuilt llama.cpp works here" in said


def test_a_build_that_hangs_is_given_up(machine, capsys, monkeypatch):
    monkeypatch.setattr(llama, "PROBE_SECONDS", 0.3)
    machine.release("import time; time.sleep(600)")
    machine.backends = [VULKAN._replace(variant="cpu")]
    with pytest.raises(InstallError):
        machine.install()
    assert "did not run a tiny model" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("cuda", "vulkan", "backend", "chosen"),
    [
        ([CARD], [CHIP], "auto", "Card"),
        ([], [CHIP, CARD], "auto", "Chip, Card"),
        ([], [CHIP], "auto", "the CPU"),
        ([CARD], [CHIP], "vulkan", "Chip"),
        ([CARD], [CARD], "cpu", "the CPU"),
    ],
)
def test_a_gpu_build_must_find_its_gpu(machine, cuda, vulkan, backend, chosen):
    machine.backends = [CUDA, VULKAN, CPU]
    machine.upstream(works(*cuda), CUDA.variant)
    machine.upstream(works(*vulkan), "vulkan")
    machine.release(works())
    assert machine.install(backend=backend).startswith(f"llama.cpp for {chosen}, from")


@pytest.mark.parametrize(
    ("programs", "wishes", "compiled"),
    [
        ({"nvcc", "glslc"}, {"compile": True}, "cuda"),
        ({"glslc"}, {"compile": True}, "cpu"),
        (set(), {"backend": "vulkan"}, "vulkan"),
        # The user's options alone say which backend it is.
        ({"nvcc"}, {"cmake_args": "-DGGML_HIP=ON"}, "cpu"),
    ],
)
def test_what_is_compiled(machine, programs, wishes, compiled):
    machine.backends, machine.programs = [CUDA, VULKAN, CPU], programs
    machine.release(works())
    assert machine.install(**wishes).endswith("compiled here")
    assert machine.compiled == [compiled]


def test_a_compile_shows_its_progress_and_its_first_error(machine, capsys, monkeypatch):
    source = machine.folder / f"llama_cpp_python-{LLAMA_VERSION}"
    source.mkdir()
    (source / "backend.py").write_text(FAILING_BUILD)
    (source / "pyproject.toml").write_text(
        f'project = {{name = "llama-cpp-python", version = "{LLAMA_VERSION}"}}\n'
        'build-system = {requires = [], build-backend = "backend", backend-path = ["."]}'
    )
    (index := machine.folder / "simple" / "llama-cpp-python").mkdir(parents=True)
    with tarfile.open(index / f"{source.name}.tar.gz", "w:gz") as archive:
        archive.add(source, source.name)
    monkeypatch.setenv("CXX", "a compiler")
    machine.runner.env["CMAKE_ARGS"] = "-DMINE=1"
    with pytest.raises(InstallError, match=r"^error: -DGGML_CUDA=ON -DMINE=1$"):
        compile_into(machine.venv, machine.uv, CUDA)
    assert capsys.readouterr().out.endswith("llama.cpp: 25%\nCompiling llama.cpp: 75%\n")
    assert subprocess.run([python_in(machine.venv), "-c", "import llama_cpp"]).returncode

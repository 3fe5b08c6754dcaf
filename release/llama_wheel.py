"""A wheel of llama-cpp-python that runs on every processor of this platform."""

import os
import shutil
import sys
from pathlib import Path

from installer.compiling import compile_into
from installer.environment import python_in
from installer.hardware import Backend
from installer.releases import build_tag
from installer.uv import Uv

PORTABLE = {
    "GGML_NATIVE": "OFF",
    # Each kind of CPU gets a library of its own, and fim_lsp/engine/ggml.py loads the best.
    "GGML_BACKEND_DL": "ON",
    "GGML_CPU_ALL_VARIANTS": "ON",
    "CMAKE_INSTALL_BINDIR": "llama_cpp/lib",
    "CMAKE_INSTALL_RPATH": "@loader_path" if sys.platform == "darwin" else "$ORIGIN",
}
# These come with the GPU's driver or toolkit.
_GPU_LIBRARIES = ("libvulkan.so.*", "libcuda.so.*", "libcudart.so.*", "libcublas*")
# Neither Python nor a fresh Windows has the C++ and OpenMP runtimes.
_WINDOWS_RUNTIMES = ("msvcp140.dll", "vcomp140.dll")


def build_llama_wheel(tools: Path, uv: Uv, backend: Backend, scratch: Path, out: Path) -> None:
    """`tools` is an environment with wheel and, on Linux, auditwheel."""
    compile_into(tools, uv, backend, **PORTABLE)
    # The build also installs headers and second copies of the libraries, which stay behind.
    packages = next(tools.glob("**/site-packages"))
    for folder in (packages / "llama_cpp", *packages.glob("llama_cpp_python-*.dist-info")):
        left_out = shutil.ignore_patterns("*.lib", "INSTALLER", "REQUESTED", "uv_*.json")
        shutil.copytree(folder, scratch / "wheel" / folder.name, ignore=left_out)
    if sys.platform == "win32":
        # Not by delvewheel, since llama-cpp-python searches no folder but its own.
        for name in _WINDOWS_RUNTIMES:
            runtime = Path(os.environ["SYSTEMROOT"], "System32", name)
            shutil.copy(runtime, scratch / "wheel/llama_cpp/lib")
    tool = ["run", "--no-project", "--python", str(python_in(tools)), "python", "-m"]
    pack = ["wheel", "pack", "--build-number", build_tag(backend.variant), "--dest-dir"]
    uv.check(*tool, *pack, scratch if sys.platform == "linux" else out, scratch / "wheel")
    if sys.platform == "linux":
        # This adds OpenMP's library, and finds the oldest glibc that the wheel runs with.
        repair = ["auditwheel", "repair", *(f"--exclude={name}" for name in _GPU_LIBRARIES)]
        uv.check(*tool, *repair, "--wheel-dir", out, *scratch.glob("llama_cpp_python-*.whl"))

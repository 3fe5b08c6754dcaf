"""A wheel of llama-cpp-python that runs on every processor of this platform."""

import shutil
import subprocess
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
_GPU_LIBRARIES = {
    "linux": ["libvulkan.so.*", "libcuda.so.*", "libcudart.so.*", "libcublas*"],
    "win32": ["vulkan-1.dll", "nvcuda.dll", "cudart64_*.dll", "cublas*.dll"],
}


def build_llama_wheel(tools: Path, uv: Uv, backend: Backend, scratch: Path, out: Path) -> None:
    """`tools` is an environment with wheel, and auditwheel or delvewheel."""
    compile_into(tools, uv, backend, **PORTABLE)
    # The build also installs headers and second copies of the libraries, which stay behind.
    packages = next(tools.glob("**/site-packages"))
    for folder in (packages / "llama_cpp", *packages.glob("llama_cpp_python-*.dist-info")):
        left_out = shutil.ignore_patterns("*.lib", "INSTALLER", "REQUESTED", "uv_*.json")
        shutil.copytree(folder, scratch / "wheel" / folder.name, ignore=left_out)
    python = python_in(tools)
    pack = ["wheel", "pack", "--build-number", build_tag(backend.variant), "--dest-dir"]
    subprocess.run([python, "-m", *pack, scratch, scratch / "wheel"], check=True)
    [wheel] = scratch.glob("llama_cpp_python-*.whl")
    if sys.platform == "darwin":
        shutil.copy(wheel, out)  # It links to the system's libraries alone.
        return
    # This adds OpenMP's library, and on Linux finds the oldest glibc that the wheel runs with.
    repair = ["auditwheel", "repair"]
    if sys.platform == "win32":
        repair = ["delvewheel", "repair", "--analyze-existing", "--ignore-existing"]
    repair += [f"--exclude={name}" for name in _GPU_LIBRARIES[sys.platform]]
    command = ["run", "--no-project", "--python", str(python), "python", "-m", *repair]
    uv.check(*command, "--wheel-dir", out, wheel)

"""What the machine has, and what the llama.cpp build can use of it. Loads no native code."""

import json
import platform
import shlex
import shutil
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from fim_lsp.catalog.entries import DEFAULT

# Linux's name for each instruction set that matters, and llama.cpp's.
VECTOR_SETS = {"avx2": "AVX2", "avx512f": "AVX512", "asimddp": "DOTPROD"}
GPU_BACKENDS = ("cuda", "metal", "vulkan", "hip", "sycl")


def built_backends() -> list[str]:
    spec = find_spec("llama_cpp")
    libraries = Path(spec.origin).parent / "lib" if spec and spec.origin else None
    return [name for name in GPU_BACKENDS if libraries and any(libraries.glob(f"*ggml-{name}*"))]


def reinstall_command(gpu: str | None = None, native: bool = False) -> str:
    """Replaces a llama.cpp that fails, or gets one for this `gpu`, or a `native` one."""
    if command := _installer_command():
        command += ["--backend", gpu.lower()] if gpu else ["--compile"] if native else []
    else:
        command = [sys.executable, "-m", "pip", "install", "--force-reinstall", "--no-deps"]
        command += ["--no-cache-dir", "llama-cpp-python==0.3.36"]
        # pip would leave out the GPU backend that is there now.
        for name in [gpu] if gpu else built_backends():
            command.append(f"--config-settings=cmake.define.GGML_{name.upper()}=ON")
    return subprocess.list2cmdline(command) if sys.platform == "win32" else shlex.join(command)


def _installer_command() -> list[str] | None:
    """install.py leaves a receipt. It may since have gone, with an old version of a plugin."""
    with suppress(OSError, ValueError, KeyError):
        command = json.loads(Path(sys.prefix, "fim-lsp-install.json").read_bytes())["command"]
        if all(Path(part).exists() for part in command[:2]):
            return list(command)
    return None


def gpu_backend() -> str | None:
    """The backend that this machine's GPU would need, as its CMake option spells it."""
    if platform.system() == "Darwin" and platform.machine() == "arm64":
        return "METAL"
    tools = {"nvidia-smi": "CUDA", "rocm-smi": "VULKAN"}
    return next((backend for tool, backend in tools.items() if shutil.which(tool)), None)


def unused_vector_sets(features: str) -> list[str]:
    """`features` is llama.cpp's list. Only Linux is asked what the processor has."""
    cpuinfo = Path("/proc/cpuinfo")
    flags = set(cpuinfo.read_text(encoding="utf-8").split()) if cpuinfo.exists() else set()
    present = (name for flag, name in VECTOR_SETS.items() if flag in flags)
    return [name for name in present if f"{name} = 1" not in features]


def recommended_model() -> str:
    return "qwen2.5-coder-1.5b" if built_backends() else DEFAULT

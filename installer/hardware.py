"""Which builds of llama.cpp may suit this machine. Running one has the last word."""

from __future__ import annotations

from ctypes.util import find_library
from typing import NamedTuple

from installer.interpreter import Interpreter
from installer.processes import find_program


class Backend(NamedTuple):
    # As --backend takes it, and as ggml names its libraries.
    name: str
    label: str
    # What our own wheels and llama-cpp-python's index call this build.
    variant: str
    cmake_option: str = ""
    # What compiling it takes, besides a C++ compiler.
    toolkit: str = ""


CPU = Backend("cpu", "the CPU", "cpu")
METAL = Backend("metal", "Metal", "metal", "GGML_METAL")
VULKAN = Backend("vulkan", "Vulkan", "vulkan", "GGML_VULKAN", "glslc")
CUDA = Backend("cuda", "CUDA", "cu124", "GGML_CUDA", "nvcc")
BACKENDS = {backend.name: backend for backend in (CPU, METAL, CUDA, VULKAN)}
# The wheels do not carry CUDA's libraries, so they must match the major version that is here.
_CUDA_VARIANTS = {13: "cu130", 12: "cu124"}


def suitable_backends(python: Interpreter) -> list[Backend]:
    """The quickest first."""
    if python.system == "macosx":
        return [METAL] if python.processor == "arm64" else [CPU]
    cuda = installed_cuda() if find_program("nvidia-smi") else None
    vulkan = VULKAN if find_library("vulkan-1" if python.system == "win" else "vulkan") else None
    return [backend for backend in (cuda, vulkan, CPU) if backend]


def installed_cuda() -> Backend | None:
    cublas = find_library("cublas") or ""  # On Linux this starts ldconfig, and perhaps a compiler.
    for major, variant in _CUDA_VARIANTS.items():
        if find_library(f"cublas64_{major}") or f".so.{major}" in cublas:
            return CUDA._replace(variant=variant)
    return CUDA if find_program(CUDA.toolkit) else None

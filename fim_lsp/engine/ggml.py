"""ggml's backends and devices, which llama-cpp-python does not wrap."""

import ctypes
from functools import cache
from pathlib import Path
from typing import NamedTuple

import llama_cpp.llama_cpp as llama
from llama_cpp._ctypes_extensions import load_shared_library

from fim_lsp.errors import UserError

# ggml's numbers for a GPU with memory of its own, and for an integrated one.
_DISCRETE, _INTEGRATED = 1, 2
_FOLDER = Path(llama._base_path)


class Gpu(NamedTuple):
    name: str
    integrated: bool
    free_bytes: int


@cache
def _library(name: str) -> ctypes.CDLL:
    library: ctypes.CDLL = load_shared_library(name, _FOLDER)
    return library


def load_backends() -> None:
    """A portable build has a library for each kind of CPU, and ggml picks the best that runs."""
    registry = _library("ggml")
    if not registry.ggml_backend_reg_count():
        registry.ggml_backend_load_all_from_path(str(_FOLDER).encode(errors="surrogateescape"))
    # With none, llama.cpp would go on to load any that it finds in the current folder.
    if not registry.ggml_backend_reg_count():
        raise UserError(f"llama.cpp has no backend for this processor in {_FOLDER}.")


def gpus() -> list[Gpu]:
    registry, base = _library("ggml"), _library("ggml-base")
    registry.ggml_backend_dev_get.restype = ctypes.c_void_p
    base.ggml_backend_dev_description.restype = ctypes.c_char_p
    found = []
    for number in range(registry.ggml_backend_dev_count()):
        device = ctypes.c_void_p(registry.ggml_backend_dev_get(ctypes.c_size_t(number)))
        if (kind := base.ggml_backend_dev_type(device)) in (_DISCRETE, _INTEGRATED):
            free, total = ctypes.c_size_t(), ctypes.c_size_t()
            base.ggml_backend_dev_memory(device, ctypes.byref(free), ctypes.byref(total))
            name = base.ggml_backend_dev_description(device).decode(errors="replace")
            found.append(Gpu(name, kind == _INTEGRATED, free.value))
    return found

"""Puts as many of the model's layers on the GPU as fit there."""

import ctypes
from dataclasses import replace
from pathlib import Path

import llama_cpp.llama_cpp as llama
from llama_cpp._ctypes_extensions import load_shared_library

from fim_lsp.catalog.locate import Progress
from fim_lsp.engine.interface import EngineOptions
from fim_lsp.engine.llama.model import LocalModel
from fim_lsp.engine.weights import Weights, start_llama
from fim_lsp.errors import UserError

# ggml's numbers for a GPU with memory of its own, and for an integrated one.
_GPU_KINDS = (1, 2)
# The KV cache goes with its layers; the reserve is for a batch, and for the desktop.
CACHE_SHARE = 0.25
RESERVE_BYTES = 512 << 20


def free_gpu_bytes() -> int | None:
    """None without a GPU. llama-cpp-python does not wrap these functions."""
    start_llama()
    libraries = Path(llama._base_path)
    registry, base = (load_shared_library(name, libraries) for name in ("ggml", "ggml-base"))
    registry.ggml_backend_dev_get.restype = ctypes.c_void_p
    sizes = []
    for number in range(registry.ggml_backend_dev_count()):
        device = ctypes.c_void_p(registry.ggml_backend_dev_get(ctypes.c_size_t(number)))
        if base.ggml_backend_dev_type(device) in _GPU_KINDS:
            free, total = ctypes.c_size_t(), ctypes.c_size_t()
            base.ggml_backend_dev_memory(device, ctypes.byref(free), ctypes.byref(total))
            sizes.append(free.value)
    return sum(sizes) if sizes else None


def load_where_it_fits(path: Path, options: EngineOptions, progress: Progress) -> LocalModel:
    if options.gpu_layers is not None or (free := free_gpu_bytes()) is None:
        return LocalModel(path, options, progress)
    header = Weights(path, vocabulary_only=True)
    # llama.cpp counts the output as a layer.
    every = int(header.describe(f"{header.describe('general.architecture')}.block_count")) + 1
    share = (free - RESERVE_BYTES) / (path.stat().st_size * (1 + CACHE_SHARE))
    layers = max(0, min(every, int(every * share)))
    # Some drivers would swap rather than refuse, hence the estimate; others refuse despite it.
    while True:
        try:
            model = LocalModel(path, replace(options, gpu_layers=layers), progress)
            break
        except UserError:
            if not layers:
                raise
            layers = layers * 2 // 3
    if layers < every:
        notice = (
            f"Only {layers} of the {every} layers of {path.stem} fit on the GPU, so it is slower. "
            "Choose a smaller model, or set gpu_layers."
        )
        model.info = replace(model.info, notice=f"{model.info.notice} {notice}".strip())
    return model

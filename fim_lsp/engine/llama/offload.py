"""Puts as many of the model's layers on the GPU as fit there."""

import gc
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from fim_lsp.catalog.locate import Progress
from fim_lsp.engine.ggml import gpus
from fim_lsp.engine.interface import EngineOptions
from fim_lsp.engine.llama.model import MIN_CELLS, LocalModel
from fim_lsp.engine.weights import Weights, start_llama
from fim_lsp.errors import UserError

# The KV cache goes with its layers; the reserve is for a batch, and for the desktop.
CACHE_SHARE = 0.25
RESERVE_BYTES = 512 << 20


def free_gpu_bytes() -> int | None:
    """None without a GPU."""
    start_llama()
    return sum(gpu.free_bytes for gpu in found) if (found := gpus()) else None


def load_where_it_fits(path: Path, options: EngineOptions, progress: Progress) -> LocalModel:
    if options.gpu_layers is not None or (free := free_gpu_bytes()) is None:
        return LocalModel(path, options, progress)
    share = (free - RESERVE_BYTES) / (path.stat().st_size * (1 + CACHE_SHARE))
    # Some drivers would swap rather than refuse, hence the estimate; others refuse despite it.
    if share >= 1:
        with suppress(UserError):
            return _load_with_room(path, options, progress)
    # This reads the whole vocabulary, which a model that fits is spared.
    header = Weights(path, vocabulary_only=True)
    # llama.cpp counts the output as a layer.
    every = int(header.describe(f"{header.describe('general.architecture')}.block_count")) + 1
    layers = every * 2 // 3 if share >= 1 else max(0, int(every * share))
    while True:
        try:
            model = _load_with_room(path, replace(options, gpu_layers=layers), progress)
            break
        except UserError:
            if not layers:
                raise
            layers = layers * 2 // 3
    notice = (
        f"Only {layers} of the {every} layers of {path.stem} fit on the GPU, so it is slower. "
        "Choose a smaller model, or set gpu_layers."
    )
    model.info = replace(model.info, notice=f"{model.info.notice} {notice}".strip())
    return model


def _load_with_room(path: Path, options: EngineOptions, progress: Progress) -> LocalModel:
    """A quick model takes a large KV cache, but must not fill the GPU with it."""
    gc.collect()  # Weights are in a reference cycle, so those of the last try are still there.
    model = LocalModel(path, options, progress)
    grown = model.info.gpu and model.context.cells > (options.cache_tokens or MIN_CELLS)
    if not grown or (free_gpu_bytes() or 0) >= RESERVE_BYTES:
        return model
    del model
    return _load_with_room(path, replace(options, cache_tokens=MIN_CELLS), progress)

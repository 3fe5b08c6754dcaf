"""Converts weights from transformers' names and order to llama.cpp's."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

import gguf
import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float32]
Precision = Literal["q8_0", "f16"]
ARCHITECTURES = {"llama": gguf.MODEL_ARCH.LLAMA, "qwen2": gguf.MODEL_ARCH.QWEN2}
EMBEDDING = "model.embed_tokens.weight"
_Q8_BLOCK = 32


def round_stochastically(weight: Matrix, random: np.random.Generator) -> Matrix:
    """Rounds stochastically onto Q8_0's grid, so that small changes survive on average.

    A weight that was read from Q8_0 lies on the grid, and tuning moves it by less than a step.
    Rounding to the nearest would put it back, and undo much of what was learnt.
    """
    if weight.ndim == 1 or weight.shape[1] % _Q8_BLOCK:
        return weight
    blocks = weight.reshape(-1, _Q8_BLOCK)
    step = np.maximum(np.abs(blocks).max(axis=1, keepdims=True) / 127, 1e-30)
    steps = np.floor(blocks / step + random.random(blocks.shape, np.float32)).clip(-127, 127)
    rounded: Matrix = (steps * step).reshape(weight.shape)
    return rounded


def write_tensors(
    out: gguf.GGUFWriter,
    config: Mapping[str, Any],
    weights: Iterable[tuple[str, Matrix]],
    precision: Precision,
) -> None:
    """Finishes the file, whose metadata has been added. `config` is transformers'."""
    kind = config["model_type"]
    names = gguf.get_tensor_name_map(ARCHITECTURES[kind], config["num_hidden_layers"])
    head_size = config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"]
    out.add_file_type(gguf.LlamaFileType[f"MOSTLY_{precision.upper()}"])
    for source, weight in weights:
        if not (name := names.get_name(source, try_suffixes=(".weight", ".bias"))):
            continue  # GGUF has no place for buffers, such as the rotary frequencies.
        if kind == "llama" and name.split(".")[-2] in ("attn_q", "attn_k"):
            # llama.cpp rotates adjacent pairs; transformers rotates the two halves of a head.
            halves = weight.reshape(-1, 2, head_size // 2, *weight.shape[1:])
            weight = halves.swapaxes(1, 2).reshape(weight.shape)
        if weight.ndim == 1:
            out.add_tensor(name, weight)
        elif precision == "f16" or weight.shape[1] % _Q8_BLOCK:
            out.add_tensor(name, weight.astype(np.float16))
        else:
            q8 = gguf.GGMLQuantizationType.Q8_0
            out.add_tensor(name, gguf.quants.quantize(weight, q8), raw_dtype=q8)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()

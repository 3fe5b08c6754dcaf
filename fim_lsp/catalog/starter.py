"""Merges the starter's adapters into SmolLM2-135M-Instruct, and writes a Q8_0 GGUF."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import safetensors.numpy

from fim_lsp.catalog.checkpoint import Checkpoint
from fim_lsp.catalog.tensors import EMBEDDING, Matrix

Weights = dict[str, Matrix]

# The base has no FIM tokens, so three of its spare control tokens serve as them.
SENTINELS = {0: "<|endoftext|>", 8: "<|fim_prefix|>", 9: "<|fim_suffix|>", 10: "<|fim_middle|>"}
LORA_SCALE = 2.0
# Each matrix of the first adapter spans the base matrices stacked in this order.
STACKS = {
    "qkv": ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"),
    "o": ("self_attn.o_proj",),
    "gu": ("mlp.gate_proj", "mlp.up_proj"),
    "down": ("mlp.down_proj",),
}


def _merge_stacked(weights: Weights, adapter: Weights) -> None:
    weights[EMBEDDING][list(SENTINELS)] = adapter["sentinels"]
    for name in (name.removesuffix(".a") for name in adapter if name.endswith(".a")):
        layer, stack = name.split(".")
        delta = LORA_SCALE * adapter[f"{name}.b"] @ adapter[f"{name}.a"]
        for member in STACKS[stack]:
            weight = weights[f"model.layers.{layer}.{member}.weight"]
            weight += delta[: len(weight)]
            delta = delta[len(weight) :]


def _merge_tuned(weights: Weights, adapter: Weights) -> None:
    """Merges an adapter that `fim-lsp tune` wrote, in peft's format."""
    for name, values in adapter.items():
        if "lora_A" in name:
            weight = weights[name.removeprefix("base_model.model.").replace(".lora_A", "")]
            weight += LORA_SCALE * adapter[name.replace("lora_A", "lora_B")] @ values
        elif "embed_tokens" in name:  # peft calls these a delta, but stores the whole rows.
            weights[EMBEDDING][list(SENTINELS)] = values


def build_starter(base: Checkpoint, adapters: Sequence[bytes], to: Path) -> None:
    for data in adapters:
        adapter = {name: t.astype(np.float32) for name, t in safetensors.numpy.load(data).items()}
        (_merge_stacked if "sentinels" in adapter else _merge_tuned)(base.weights, adapter)
    base.tokens |= SENTINELS
    ids = {"bos": 0, "eos": 0, "eot": 0, "fim_pre": 8, "fim_suf": 9, "fim_mid": 10}
    base.write(to, "fim-lsp starter 135M", "q8_0", **ids)

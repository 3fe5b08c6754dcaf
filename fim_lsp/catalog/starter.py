"""Merges the starter's adapter into SmolLM2-135M-Instruct, and writes a Q8_0 GGUF."""

import json
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

Matrix = NDArray[np.float32]
Weights = dict[str, Matrix]

# The base has no FIM tokens, so three of its spare control tokens take the part.
SENTINELS = {0: "<|endoftext|>", 8: "<|fim_prefix|>", 9: "<|fim_suffix|>", 10: "<|fim_middle|>"}
LORA_SCALE = 2.0
# Each adapter matrix spans the base matrices stacked in this order.
STACKS = {
    "qkv": {
        "self_attn.q_proj": "attn_q",
        "self_attn.k_proj": "attn_k",
        "self_attn.v_proj": "attn_v",
    },
    "o": {"self_attn.o_proj": "attn_output"},
    "gu": {"mlp.gate_proj": "ffn_gate", "mlp.up_proj": "ffn_up"},
    "down": {"mlp.down_proj": "ffn_down"},
}


def read_bfloat16(path: Path) -> Weights:
    def widen(data: bytes) -> Matrix:
        return (np.frombuffer(data, np.uint16).astype(np.uint32) << 16).view(np.float32)

    tensors = safetensors.deserialize(path.read_bytes())  # type: ignore[no-untyped-call]
    return {name: widen(tensor["data"]).reshape(tensor["shape"]) for name, tensor in tensors}


def interleave_rope(weight: Matrix, head_size: int) -> Matrix:
    """llama.cpp rotates adjacent pairs; the checkpoint rotates the two halves of a head."""
    return (
        weight.reshape(-1, 2, head_size // 2, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape)
    )


def add_metadata(out: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    out.add_name("fim-lsp starter 135M")
    out.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    out.add_block_count(config["num_hidden_layers"])
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_head_count(config["num_attention_heads"])
    out.add_head_count_kv(config["num_key_value_heads"])
    out.add_rope_freq_base(config["rope_theta"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])


def add_vocabulary(out: gguf.GGUFWriter, tokenizer: dict[str, Any]) -> None:
    texts = {i: text for text, i in tokenizer["model"]["vocab"].items()} | SENTINELS
    control = {token["id"] for token in tokenizer["added_tokens"]}
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list([texts[i] for i in range(len(texts))])
    out.add_token_types(
        [
            gguf.TokenType.CONTROL if i in control else gguf.TokenType.NORMAL
            for i in range(len(texts))
        ]
    )
    out.add_token_merges(
        [m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]]
    )
    out.add_add_bos_token(False)
    for key, token in {
        "bos": 0,
        "eos": 0,
        "eot": 0,
        "fim_pre": 8,
        "fim_suf": 9,
        "fim_mid": 10,
    }.items():
        out.add_uint32(f"tokenizer.ggml.{key}_token_id", token)


def add_weights(
    out: gguf.GGUFWriter, config: dict[str, Any], base: Weights, adapter: Weights
) -> None:
    def add_q8(name: str, weight: Matrix) -> None:
        kind = gguf.GGMLQuantizationType.Q8_0
        out.add_tensor(name, gguf.quants.quantize(weight, kind), raw_dtype=kind)

    embedding = base["model.embed_tokens.weight"].copy()
    embedding[list(SENTINELS)] = adapter["sentinels"]
    add_q8("token_embd.weight", embedding)
    out.add_tensor("output_norm.weight", base["model.norm.weight"])
    for i in range(config["num_hidden_layers"]):
        layer = f"model.layers.{i}"
        out.add_tensor(f"blk.{i}.attn_norm.weight", base[f"{layer}.input_layernorm.weight"])
        out.add_tensor(f"blk.{i}.ffn_norm.weight", base[f"{layer}.post_attention_layernorm.weight"])
        for stack, members in STACKS.items():
            delta = LORA_SCALE * adapter[f"{i}.{stack}.b"] @ adapter[f"{i}.{stack}.a"]
            for source, target in members.items():
                weight = base[f"{layer}.{source}.weight"]
                weight, delta = weight + delta[: len(weight)], delta[len(weight) :]
                if target in ("attn_q", "attn_k"):
                    weight = interleave_rope(
                        weight, config["hidden_size"] // config["num_attention_heads"]
                    )
                add_q8(f"blk.{i}.{target}.weight", weight)


def build_starter(config: Path, tokenizer: Path, weights: Path, adapter: bytes, to: Path) -> None:
    shape = json.loads(config.read_bytes())
    lora = {name: t.astype(np.float32) for name, t in safetensors.numpy.load(adapter).items()}
    out = gguf.GGUFWriter(to, "llama")
    add_metadata(out, shape)
    add_vocabulary(out, json.loads(tokenizer.read_bytes()))
    add_weights(out, shape, read_bfloat16(weights), lora)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()

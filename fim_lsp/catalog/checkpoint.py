"""Reads a Hugging Face checkpoint of the Llama or Qwen2 kind, and writes it as a GGUF."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import safetensors

from fim_lsp.catalog.tensors import ARCHITECTURES, EMBEDDING, Matrix, Precision, write_tensors
from fim_lsp.errors import UserError

FILES = CONFIG, TOKENIZER, WEIGHTS = "config.json", "tokenizer.json", "model.safetensors"
_FLOATS = {"F32": np.float32, "F16": np.float16}
# llama.cpp needs the pre-tokenizer's name, which these parts of tokenizer.json give away.
_PRE_TOKENIZERS = {
    '"Digits"': "smollm",
    r"\\p{N}{1,3}": "llama-bpe",
    r"|\\p{N}|": "qwen2",
    '{"type": "ByteLevel"': "gpt-2",
}


class Checkpoint:
    def __init__(self, file: Callable[[str], Path]) -> None:
        """`file` finds one of the checkpoint's files by its name."""
        self.config = json.loads(file(CONFIG).read_bytes())
        self._rope = self.config.get("rope_parameters") or self.config.get("rope_scaling") or {}
        kind, scaled = self.config.get("model_type"), set(self._rope) - {"rope_theta", "rope_type"}
        if kind not in ARCHITECTURES or scaled:
            raise _unreadable(f"a {kind} model{' with scaled positions' * bool(scaled)}")
        self._tokenizer = json.loads(file(TOKENIZER).read_bytes())
        pre = json.dumps(self._tokenizer.get("pre_tokenizer"))
        self._pre = next((name for mark, name in _PRE_TOKENIZERS.items() if mark in pre), "")
        if not self._pre or self._tokenizer["model"].get("type") != "BPE":
            raise _unreadable("a tokenizer other than byte-level BPE")
        tensors = safetensors.deserialize(file(WEIGHTS).read_bytes())  # type: ignore[no-untyped-call]
        self.weights = {name: _to_float32(tensor) for name, tensor in tensors}
        self.tokens = {i: text for text, i in self._tokenizer["model"]["vocab"].items()}
        self.tokens |= {one["id"]: one["content"] for one in self._tokenizer["added_tokens"]}

    def write(self, to: Path, name: str, precision: Precision, **token_ids: int) -> None:
        """The keys of `token_ids` are GGUF's names for special tokens, such as `eos`."""
        config = self.config
        out = gguf.GGUFWriter(to, config["model_type"])
        heads = config["num_attention_heads"]
        out.add_name(name)
        out.add_block_count(config["num_hidden_layers"])
        out.add_context_length(config["max_position_embeddings"])
        out.add_embedding_length(config["hidden_size"])
        out.add_feed_forward_length(config["intermediate_size"])
        out.add_head_count(heads)
        out.add_head_count_kv(config.get("num_key_value_heads") or heads)
        out.add_rope_freq_base((config | self._rope).get("rope_theta", 10_000))
        out.add_layer_norm_rms_eps(config["rms_norm_eps"])
        self._add_vocabulary(out)
        own = {key: config.get(f"{key}_token_id") for key in ("bos", "eos")}
        for key, token in (own | token_ids).items():
            if isinstance(token, int):
                out.add_uint32(f"tokenizer.ggml.{key}_token_id", token)
        write_tensors(out, config, sorted(self.weights.items()), precision)

    def _add_vocabulary(self, out: gguf.GGUFWriter) -> None:
        # The embedding may have more rows than there are tokens.
        rows = range(len(self.weights[EMBEDDING]))
        kinds = dict.fromkeys(self.tokens, gguf.TokenType.NORMAL)
        kinds |= {one["id"]: gguf.TokenType.CONTROL for one in self._tokenizer["added_tokens"]}
        merges = self._tokenizer["model"]["merges"]
        out.add_tokenizer_model("gpt2")
        out.add_tokenizer_pre(self._pre)
        out.add_token_list([self.tokens.get(i, f"[PAD{i}]") for i in rows])
        out.add_token_types([kinds.get(i, gguf.TokenType.UNUSED) for i in rows])
        out.add_token_merges([one if isinstance(one, str) else " ".join(one) for one in merges])
        out.add_add_bos_token("SpecialToken" in json.dumps(self._tokenizer.get("post_processor")))


def _unreadable(what: str) -> UserError:
    return UserError(
        f"Cannot convert {what}. Make a GGUF with llama.cpp's convert_hf_to_gguf.py, and give that."
    )


def _to_float32(tensor: dict[str, Any]) -> Matrix:
    if tensor["dtype"] == "BF16":
        values = (np.frombuffer(tensor["data"], np.uint16).astype(np.uint32) << 16).view(np.float32)
    elif tensor["dtype"] in _FLOATS:
        values = np.frombuffer(tensor["data"], _FLOATS[tensor["dtype"]]).astype(np.float32)
    else:
        raise _unreadable(f"weights of the type {tensor['dtype']}")
    return values.reshape(tensor["shape"])

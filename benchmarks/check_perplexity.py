#!/usr/bin/env python3
"""Checks the perplexities of `fim-lsp eval` against transformers, on the same float32 weights.

Needs torch, transformers and gguf, and imports nothing of fim-lsp, which it runs as a command.
It merges starter-1's adapter into its base, writes that as a GGUF without quantizing, and
scores the same rows both ways. It fails if they differ by more than 1%.
"""

import argparse
import gzip
import json
import math
import random
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import gguf
import torch
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM, AutoTokenizer

BASE = "HuggingFaceTB/SmolLM2-135M-Instruct"
ADAPTER = Path(__file__).resolve().parents[1] / "models/starter-1.safetensors"
EOT, PRE, SUF, MID = 0, 8, 9, 10
SPELLINGS = {PRE: "<|fim_prefix|>", SUF: "<|fim_suffix|>", MID: "<|fim_middle|>"}
TOLERANCE = 0.01


def merge_adapter(model) -> None:
    adapter = {name: tensor.float() for name, tensor in load_file(ADAPTER).items()}
    model.model.embed_tokens.weight[[EOT, PRE, SUF, MID]] = adapter["sentinels"]
    for i, layer in enumerate(model.model.layers):
        attention, mlp = layer.self_attn, layer.mlp
        stacks = {
            "qkv": (attention.q_proj, attention.k_proj, attention.v_proj),
            "o": (attention.o_proj,),
            "gu": (mlp.gate_proj, mlp.up_proj),
            "down": (mlp.down_proj,),
        }
        for name, members in stacks.items():
            delta = 2 * adapter[f"{i}.{name}.b"] @ adapter[f"{i}.{name}.a"]
            parts = delta.split([member.out_features for member in members])
            for member, part in zip(members, parts, strict=True):
                member.weight += part


def write_gguf(model, tokenizer, path: Path, spellings: dict[int, str]) -> None:
    config, out = model.config, gguf.GGUFWriter(path, "llama")
    out.add_block_count(config.num_hidden_layers)
    out.add_context_length(config.max_position_embeddings)
    out.add_embedding_length(config.hidden_size)
    out.add_feed_forward_length(config.intermediate_size)
    out.add_head_count(config.num_attention_heads)
    out.add_head_count_kv(config.num_key_value_heads)
    out.add_rope_freq_base(config.rope_parameters["rope_theta"])
    out.add_layer_norm_rms_eps(config.rms_norm_eps)
    source = json.loads(tokenizer.backend_tokenizer.to_str())
    texts = {i: text for text, i in source["model"]["vocab"].items()} | spellings
    control = {token["id"] for token in source["added_tokens"]}
    kinds = (gguf.TokenType.NORMAL, gguf.TokenType.CONTROL)
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list([texts[i] for i in range(len(texts))])
    out.add_token_types([kinds[i in control] for i in range(len(texts))])
    out.add_token_merges([" ".join(pair) for pair in source["model"]["merges"]])
    out.add_add_bos_token(False)
    out.add_bos_token_id(EOT)
    out.add_eos_token_id(EOT)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for name, weight in model.named_parameters():
        if "q_proj" in name or "k_proj" in name:  # llama.cpp rotates adjacent pairs.
            halves = weight.reshape(-1, 2, config.head_dim // 2, weight.shape[1])
            weight = halves.swapaxes(1, 2).reshape(weight.shape)
        out.add_tensor(names.get_name(name, try_suffixes=(".weight",)), weight.detach().numpy())
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


def loss(model, prompt: list[int], answer: list[int]) -> float:
    logits = model(torch.tensor([prompt + answer[:-1]]), logits_to_keep=len(answer)).logits[0]
    return float(torch.nn.functional.cross_entropy(logits, torch.tensor(answer), reduction="sum"))


def perplexity(model, encode, rows: list[dict], layout: str) -> float:
    total = 0.0
    for row in rows:
        prefix, suffix = row["prompt"], row["suffix"]
        if row.get("to_remove"):
            prefix += f"<<<<<<< ORIGINAL\n{row['to_remove']}=======\n"
            suffix = ">>>>>>> UPDATED\n" + suffix
        before, after = encode(prefix), encode(suffix)
        prompt = {
            "psm": [PRE, *before, SUF, *after, MID],
            "spm-1": [SUF, *after, PRE, *before, MID],
            "spm-2": [PRE, SUF, *after, MID, *before],
        }[layout]
        total += loss(model, prompt, encode(row["canonical_solution"]))
    return math.exp(total / sum(len(row["canonical_solution"]) for row in rows))


def short_rows(paths: list[Path], count: int) -> list[dict]:
    """Trimmed here, so that fim-lsp cuts nothing and both sides see the same text."""
    rows = []
    for path in paths:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
            rows += map(json.loads, file)
    rows = [row for row in rows if len(row["canonical_solution"] + row.get("to_remove", "")) < 600]
    return [
        row | {"prompt": row["prompt"][-500:], "suffix": row["suffix"][:200]}
        for row in random.Random(0).sample(rows, min(count, len(rows)))
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="+", type=Path, help="files from `fim-lsp eval build`")
    parser.add_argument("--rows", type=int, default=20)
    parser.add_argument("--layouts", nargs="+", default=["psm", "spm-1", "spm-2"])
    parser.add_argument("--eval", default="fim-lsp eval", help="the command to check")
    parser.add_argument("--keep-base", type=Path, help="also write the base model to this GGUF")
    args = parser.parse_args()
    if args.keep_base and args.keep_base.exists():
        sys.exit(f"{args.keep_base} exists already.")
    torch.set_grad_enabled(False)
    tokenizer = AutoTokenizer.from_pretrained(BASE)
    model = AutoModelForCausalLM.from_pretrained(BASE, dtype=torch.float32).eval()
    if args.keep_base:
        write_gguf(model, tokenizer, args.keep_base, {})
    merge_adapter(model)
    rows, gaps = short_rows(args.data, args.rows), []

    def encode(text: str) -> list[int]:
        return tokenizer.encode(text, add_special_tokens=False)

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_gguf(model, tokenizer, folder / "starter-f32.gguf", SPELLINGS)
        (folder / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))

        def compare(name: str, theirs: float, key: str, *words: object) -> None:
            common = ["--model", folder / "starter-f32.gguf", "--runs", folder, "--json"]
            command = [*shlex.split(args.eval), *map(str, [*words, *common])]
            ours = json.loads(subprocess.check_output(command))[key]
            gaps.append(abs(ours / theirs - 1))
            print(f"{name}: fim-lsp {ours:.5f}, transformers {theirs:.5f}, {gaps[-1]:.4%} apart")

        for layout in args.layouts:
            words = ("real-fim", "--data", folder / "rows.jsonl", "--layout", layout)
            compare(layout, perplexity(model, encode, rows, layout), "perplexity", *words)
        (folder / "code").mkdir()
        text = Path(__file__).read_text(encoding="utf-8")[:3000]
        (folder / "code/sample.py").write_text(text, encoding="utf-8")
        first, *rest = encode(text)
        theirs = loss(model, [first], rest) / len(rest)
        compare("left to right", theirs, "loss_per_token", "left-to-right", folder / "code")
    if not all(gap <= TOLERANCE for gap in gaps):
        sys.exit("They disagree.")


if __name__ == "__main__":
    main()

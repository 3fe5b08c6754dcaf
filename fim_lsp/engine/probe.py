"""Proves a build of llama.cpp on a tiny model. The installer runs it, since it may crash."""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import gguf
import numpy as np

from fim_lsp.catalog.tensors import EMBEDDING, write_tensors
from fim_lsp.engine.ggml import gpus
from fim_lsp.engine.llama.context import Context, Run
from fim_lsp.engine.weights import Weights
from fim_lsp.errors import UserError

WIDTH, HEADS = 128, 2
PROMPT = range(3, 43)
# Batches and single tokens have kernels of their own, which round differently.
MIN_CORRELATION = 0.99


def write_model(path: Path) -> None:
    """One layer of random Q8_0 weights, the type of the catalogue's models."""
    out = gguf.GGUFWriter(path, "llama")
    out.add_block_count(1)
    out.add_context_length(256)
    out.add_embedding_length(WIDTH)
    out.add_feed_forward_length(WIDTH)
    out.add_head_count(HEADS)
    out.add_layer_norm_rms_eps(1e-5)
    out.add_tokenizer_model("llama")
    out.add_token_list(tokens := ["<unk>", "<s>", "</s>", *(f"<0x{n:02X}>" for n in range(256))])
    out.add_token_types([gguf.TokenType.CONTROL] * 3 + [gguf.TokenType.BYTE] * 256)
    layer = "model.layers.0"
    shapes = {EMBEDDING: (len(tokens), WIDTH), "lm_head.weight": (len(tokens), WIDTH)}
    shapes |= {f"{layer}.self_attn.{name}_proj.weight": (WIDTH, WIDTH) for name in "qkvo"}
    shapes |= {f"{layer}.mlp.{name}_proj.weight": (WIDTH, WIDTH) for name in ("gate", "up", "down")}
    random = np.random.default_rng(0)
    weights = {
        name: random.normal(0, 0.1, size).astype(np.float32) for name, size in shapes.items()
    }
    norms = ("model.norm", f"{layer}.input_layernorm", f"{layer}.post_attention_layernorm")
    weights |= {f"{name}.weight": np.ones(WIDTH, np.float32) for name in norms}
    sizes = {"num_hidden_layers": 1, "hidden_size": WIDTH, "num_attention_heads": HEADS}
    write_tensors(out, {"model_type": "llama", **sizes}, weights.items(), "q8_0")


def check(path: Path) -> None:
    context = Context(Weights(path, needs_fim=False), cells=256, sequences=2, threads=2)
    [at_once] = context.evaluate([Run(0, 0, PROMPT, 1)])
    context.evaluate([Run(1, 0, PROMPT[:-1], 0)])
    [stepwise] = context.evaluate([Run(1, len(PROMPT) - 1, PROMPT[-1:], 1)])
    if not np.corrcoef(at_once, stepwise)[0, 1] >= MIN_CORRELATION:
        raise UserError("it computes wrong results")


def main() -> None:
    # Windows cannot delete a file that is still mapped.
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        write_model(path := Path(folder, "tiny.gguf"))
        try:
            check(path)
        except UserError as error:
            sys.exit(str(error))
    print(json.dumps({"gpus": [gpu._asdict() for gpu in gpus()]}))


if __name__ == "__main__":
    main()

"""Prepares the base model as a GGUF with sentinels, so that llama.cpp can do the tokenizing."""

import gc
import io
import re
from contextlib import redirect_stderr
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import torch
from transformers import AutoModelForCausalLM, GgufConfig, PreTrainedModel

from fim_lsp.catalog.checkpoint import Checkpoint
from fim_lsp.catalog.hub import download_model
from fim_lsp.catalog.locate import Progress, locate
from fim_lsp.catalog.tensors import ARCHITECTURES, Precision, round_stochastically, write_tensors
from fim_lsp.engine.weights import Weights
from fim_lsp.errors import UserError

SENTINELS = ("<|fim_prefix|>", "<|fim_suffix|>", "<|fim_middle|>")
_BY_TOKEN = ("model.embed_tokens.weight", "lm_head.weight")
_REPOSITORY = re.compile(r"\w[\w.-]*/[\w.-]+(?<!\.gguf)")


def prepare(model: str | None, made: Path, progress: Progress) -> Path:
    """Returns the model's own file if it is a GGUF with sentinels, or else writes `made`."""
    if made.exists():
        return made
    converted, partial = made.with_suffix(".converted"), made.with_suffix(".partial")
    if checkpoint := _checkpoint(model or "", progress):
        progress("Converting the model", 0.0)
        checkpoint.write(converted, Path(model or "").name, "f16")
    source = converted if checkpoint else locate(model, progress)
    if Weights(source, vocabulary_only=True, needs_fim=False).family.prefix:
        return converted.replace(made) if checkpoint else source
    progress("Adding sentinels", 0.0)
    _add_sentinels(source, partial)
    gc.collect()  # Windows deletes no file that is still mapped.
    converted.unlink(missing_ok=True)
    return partial.replace(made)


def load(path: Path) -> PreTrainedModel:
    kind = Weights(path, vocabulary_only=True, needs_fim=False).describe("general.architecture")
    if kind not in ARCHITECTURES:
        raise UserError(
            f"Cannot train a {kind} model. Choose one of the Llama or Qwen2 kind, "
            "or write its data with `fim-lsp data` for another trainer."
        )
    with redirect_stderr(io.StringIO()):  # transformers would draw its progress bar over ours.
        return AutoModelForCausalLM.from_pretrained(
            path.parent,
            gguf_file=path.name,
            dtype=torch.float32,
            quantization_config=GgufConfig(dequantize=True),
        )


def export(
    model: PreTrainedModel, base: Path, to: Path, precision: Precision, **changes: Any
) -> None:
    """Copies the base's metadata, so that the result is tokenized and prompted in the same way."""
    fields = gguf.GGUFReader(base).fields
    out = gguf.GGUFWriter(to, model.config.model_type)
    for key, field in fields.items():
        if not key.startswith("GGUF.") and key not in ("general.architecture", "general.file_type"):
            value = changes[key] if key in changes else field.contents()
            out.add_key_value(key, value, *field.types[:2])
    weights = ((name, one.detach().float().cpu().numpy()) for name, one in model.named_parameters())
    if precision == "q8_0":
        random = np.random.default_rng(0)
        weights = ((name, round_stochastically(weight, random)) for name, weight in weights)
    write_tensors(out, model.config.to_dict(), weights, precision)


def _checkpoint(model: str, progress: Progress) -> Checkpoint | None:
    folder = Path(model).expanduser()
    try:
        if model and (folder / "config.json").is_file():
            return Checkpoint(folder.joinpath)
        if _REPOSITORY.fullmatch(model) and not folder.exists():
            return Checkpoint(lambda file: download_model(model, file, progress))
    except (OSError, ValueError, KeyError) as error:
        raise UserError(
            f"Cannot read the checkpoint {model}: {error}. "
            "It needs config.json, tokenizer.json and one model.safetensors."
        ) from error
    return None


def _add_sentinels(source: Path, to: Path) -> None:
    model, fields = load(source), gguf.GGUFReader(source).fields
    tails = {"tokens": SENTINELS, "token_type": [gguf.TokenType.CONTROL] * 3, "scores": [0.0] * 3}
    changes: dict[str, Any] = {
        key: [*fields[key].contents(), *tail]
        for name, tail in tails.items()
        if (key := f"tokenizer.ggml.{name}") in fields
    }
    size = changes[f"{model.config.model_type}.vocab_size"] = len(changes["tokenizer.ggml.tokens"])
    model.resize_token_embeddings(size, mean_resizing=False)
    random = np.random.default_rng(0)
    for weight in (one for name, one in model.named_parameters() if name in _BY_TOKEN):
        # New rows start near the mean, to disturb no prediction. Noise keeps them distinct.
        old = weight.data[:-3]
        noise = torch.from_numpy(random.standard_normal((3, old.shape[1]), np.float32))
        weight.data[-3:] = old.mean(0) + 0.3 * old.std(0) * noise
    export(model, source, to, "f16", **changes)

"""Checks that llama.cpp computes from a GGUF what torch computes from the model."""

from pathlib import Path

import numpy as np
import torch
from transformers import PreTrainedModel

from fim_lsp.engine.llama.context import Context, default_threads
from fim_lsp.engine.llama.likelihood import Reader
from fim_lsp.engine.weights import Weights
from fim_lsp.errors import UserError

TOKENS = 64
# Q8_0 stays well below this, and a wrongly read tensor lies far above.
MAX_DIVERGENCE = 0.05


def divergence(model: PreTrainedModel, path: Path, tokens: list[int]) -> float:
    """Returns the mean Kullback-Leibler divergence per token, in nats."""
    tokens = tokens[:TOKENS]
    reader = Reader(Context(Weights(path, gpu_layers=0), 256, TOKENS, default_threads()), TOKENS)
    served = torch.from_numpy(np.stack(list(reader.read(tokens, len(tokens))))).log_softmax(-1)
    with torch.no_grad():
        logits = model(torch.tensor([tokens], device=model.device)).logits[0]
    trained = logits.float().cpu().log_softmax(-1)
    return float((trained.exp() * (trained - served)).sum(-1).mean())


def check(model: PreTrainedModel, path: Path, tokens: list[int], cure: str) -> float:
    if not (found := divergence(model, path, tokens)) <= MAX_DIVERGENCE:
        raise UserError(
            f"torch and llama.cpp disagree on {path.name}, by {found:.2f} nats a token. {cure}."
        )
    return found

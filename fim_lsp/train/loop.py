"""The one training loop."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import torch
import transformers
from accelerate import Accelerator
from torch import nn
from transformers import PreTrainedModel

from fim_lsp.errors import UserError
from fim_lsp.train.loss import Loss, count
from fim_lsp.train.transform import Row

WARM_UP = 0.03
CHECKPOINT_SECONDS = 30

# Each step records the tokens read so far, the seconds spent, and the loss.
Point = tuple[int, float, float]


@dataclass(frozen=True)
class Schedule:
    """Training ends with whichever budget runs out first."""

    learning_rate: float
    # Each process takes this many rows per step.
    batch: int
    tokens: float = math.inf
    seconds: float = math.inf
    # Under LoRA, the learning rate of the sentinels' embeddings is multiplied by this.
    sentinel_scale: int = 1

    def done(self, history: list[Point]) -> float:
        tokens, seconds, _ = history[-1] if history else (0, 0.0, 0.0)
        return max(tokens / self.tokens, seconds / self.seconds)


def start_accelerator() -> Accelerator:
    """Uses bfloat16 only where the hardware has it, since emulating it is far slower."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if torch.cuda.is_available():
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return Accelerator(
        cpu=not torch.accelerator.is_available(), mixed_precision="bf16" if native else "no"
    )


def train(
    model: PreTrainedModel,
    rows: Iterator[Row],
    schedule: Schedule,
    accelerator: Accelerator,
    report: Callable[[list[Point]], None],
    checkpoint: Path | None = None,
) -> list[Point]:
    """Every process is given the same endless `rows`, and takes its share of each step."""
    model.train()
    loss_of = Loss(model).to(accelerator.device)
    learnt = {name: one for name, one in loss_of.named_parameters() if one.requires_grad}
    by_scale: dict[int, list[nn.Parameter]] = {}
    for name, one in learnt.items():
        scale = schedule.sentinel_scale if "trainable_tokens" in name else 1
        by_scale.setdefault(scale, []).append(one)
    groups = [{"params": group} for group in by_scale.values()]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0, fused=True)
    history: list[Point] = []
    if checkpoint and checkpoint.exists():
        saved = torch.load(checkpoint, accelerator.device, weights_only=True)
        loss_of.load_state_dict(saved["weights"], strict=False)
        optimizer.load_state_dict(saved["optimizer"])
        history = saved["history"]
    read, spent, _ = history[-1] if history else (0, 0.0, 0.0)
    skipped = 0
    while skipped < read:
        skipped += len(next(rows).tokens)
    loss_of = accelerator.prepare(loss_of)
    start = time.monotonic() - spent
    save_at = time.monotonic() + CHECKPOINT_SECONDS
    processes = accelerator.num_processes

    while (done := schedule.done(history)) < 1:
        step = list(islice(rows, schedule.batch * processes))
        read += sum(len(row.tokens) for row in step)
        counted = max(count(step), 1)
        for scale, group in zip(by_scale, optimizer.param_groups, strict=True):
            group["lr"] = scale * schedule.learning_rate * min(0.05 + done / WARM_UP, 1 - done)
        own = step[accelerator.process_index :: processes]
        loss = loss_of(own) * processes / counted
        accelerator.backward(loss)
        size = nn.utils.clip_grad_norm_(learnt.values(), 1.0)
        if not size.isfinite():
            raise UserError("The loss is no longer finite. Start again with a lower learning rate.")
        optimizer.step()
        optimizer.zero_grad()
        # All processes must agree on the time, or one would wait for a step that never comes.
        figures = torch.stack([loss.new_tensor(time.monotonic() - start), loss.detach()])
        spent, mean = accelerator.reduce(figures, "mean").tolist()
        history.append((read, spent, mean))
        report(history)
        due = time.monotonic() >= save_at or schedule.done(history) >= 1
        if checkpoint and due and accelerator.is_main_process:
            began, partial = time.monotonic(), checkpoint.with_suffix(".partial")
            state = {"weights": learnt, "optimizer": optimizer.state_dict(), "history": history}
            torch.save(state, partial)
            partial.replace(checkpoint)
            save_at = time.monotonic() + max(CHECKPOINT_SECONDS, 20 * (time.monotonic() - began))
    model.eval()
    return history

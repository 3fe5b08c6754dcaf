"""The training loss, for plain and forked rows."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, one_hot
from transformers import PreTrainedModel

from fim_lsp.train.forks import Fork
from fim_lsp.train.transform import Row


class Loss(nn.Module):
    """Sums over the tokens that count, and sends only those through the costly output layer."""

    def __init__(self, model: PreTrainedModel) -> None:
        super().__init__()
        self.decoder, self.head = model.get_decoder(), model.get_output_embeddings()

    def forward(self, rows: list[Row]) -> Tensor:
        device = next(self.parameters()).device
        tokens = torch.tensor([row.tokens for row in rows], device=device)
        counts = torch.tensor([row.loss[1:] for row in rows], device=device)
        forks = {number: row for number, row in enumerate(rows) if isinstance(row, Fork)}
        masks = _attention(forks, tokens) if forks else {}
        states = self.decoder(input_ids=tokens[:, :-1], use_cache=False, **masks).last_hidden_state
        listed = [(number, *one) for number, row in forks.items() for one in row.branches]
        branches = torch.tensor(listed, dtype=torch.long, device=device).view(-1, 5).T
        wanted = tokens[:, 1:][counts]
        picked = torch.cat([states[counts], states[branches[0], branches[1:4]].flatten(0, 1)])
        logits = self.head(picked).float()
        loss = cross_entropy(logits[: len(wanted)], wanted, reduction="sum")
        return loss + _branch_loss(logits[len(wanted) :], branches[4]) if listed else loss


def count(rows: list[Row]) -> int:
    """How many predictions the loss sums over."""
    branches = sum(len(row.branches) for row in rows if isinstance(row, Fork))
    return sum(sum(row.loss[1:]) for row in rows) + 3 * branches


def _attention(forks: dict[int, Fork], tokens: Tensor) -> dict[str, Tensor]:
    """Returns the position ids and the attention mask that keep a fork's branches apart."""
    rows, size = tokens.shape
    positions = torch.arange(size).repeat(rows, 1)
    mask = torch.ones(rows, size, size, dtype=torch.bool).tril()
    for number, fork in forks.items():
        positions[number] = torch.tensor(fork.positions)
        for run, sees in fork.runs:
            mask[number, run.start : run.stop, : run.start] = False
            mask[number, run.start : run.stop, sees] = True
    return {
        "position_ids": positions[:, :-1].to(tokens.device),
        "attention_mask": mask[:, None, :-1, :-1].to(tokens.device),
    }


def _branch_loss(logits: Tensor, first: Tensor) -> Tensor:
    """Trains both sentinels to repeat the prediction made at the prefix's last token, which does
    not know that a hole follows. Half of their target is its distribution, as in distillation."""
    at_end, *carriers = logits.chunk(3)
    target = (at_end.detach().softmax(-1) + one_hot(first, logits.shape[-1])) / 2
    carried = sum(cross_entropy(one, target, reduction="sum") for one in carriers)
    return cross_entropy(at_end, first, reduction="sum") + carried

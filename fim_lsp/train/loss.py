"""From rows to the number that training lowers."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, one_hot
from transformers import PreTrainedModel

from fim_lsp.train.bridge import Fork
from fim_lsp.train.transform import Row


class Loss(nn.Module):
    """Summed over the tokens that count; only those go through the costly output layer."""

    def __init__(self, model: PreTrainedModel) -> None:
        super().__init__()
        self.decoder, self.head = model.get_decoder(), model.get_output_embeddings()

    def forward(self, rows: list[Row]) -> Tensor:
        device = next(self.parameters()).device
        tokens = torch.tensor([row.tokens for row in rows], device=device)
        counts = torch.tensor([row.loss[1:] for row in rows], device=device)
        forks = {number: row for number, row in enumerate(rows) if isinstance(row, Fork)}
        shape = _shape(forks, tokens) if forks else {}
        states = self.decoder(input_ids=tokens[:, :-1], use_cache=False, **shape).last_hidden_state
        listed = [(number, *one) for number, row in forks.items() for one in row.bridges]
        bridges = torch.tensor(listed, dtype=torch.long, device=device).view(-1, 5).T
        wanted = tokens[:, 1:][counts]
        picked = torch.cat([states[counts], states[bridges[0], bridges[1:4]].flatten(0, 1)])
        logits = self.head(picked).float()
        loss = cross_entropy(logits[: len(wanted)], wanted, reduction="sum")
        return loss + _bridge_loss(logits[len(wanted) :], bridges[4]) if listed else loss


def count(rows: list[Row]) -> int:
    """How many predictions the loss sums over."""
    bridges = sum(len(row.bridges) for row in rows if isinstance(row, Fork))
    return sum(sum(row.loss[1:]) for row in rows) + 3 * bridges


def _shape(forks: dict[int, Fork], tokens: Tensor) -> dict[str, Tensor]:
    """Where each token stands, and what it sees."""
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


def _bridge_loss(logits: Tensor, first: Tensor) -> Tensor:
    """The prefix's end cannot know that it is the end, so the suffix's sentinel must carry its
    prediction to the middle's. Both learn from its odds too, which say more than one token does."""
    at_end, *carriers = logits.chunk(3)
    odds = (at_end.detach().softmax(-1) + one_hot(first, logits.shape[-1])) / 2
    carried = sum(cross_entropy(one, odds, reduction="sum") for one in carriers)
    return cross_entropy(at_end, first, reduction="sum") + carried

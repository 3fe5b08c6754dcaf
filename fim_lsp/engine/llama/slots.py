"""Keeps each client's last few prompts in the KV cache, each in a slot with its own sequence."""

from collections import Counter
from dataclasses import dataclass, field

from fim_lsp.common import common_start
from fim_lsp.engine.llama.context import Context
from fim_lsp.prompt.encoder import Prompt

SLOTS = 12
# A recurrent model can only go back to a copy of its state. Those copies are large, so it keeps
# fewer slots in as many sequences: each has one for its frame, and two for its latest prompts.
CHECKPOINTS = 3


@dataclass(eq=False)
class Slot:
    sequence: int
    # Exactly what the KV cache holds.
    tokens: list[int] = field(default_factory=list)
    # How many of them belong to the frame.
    fixed: int = 0
    client: int = 0
    # Sequences that hold a start of `tokens` and share its cells, each with that start's length.
    checkpoints: dict[int, int] = field(default_factory=dict)


class Slots:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._recent = []
        spare = CHECKPOINTS if context.recurrent else 0
        for sequence in range(0, SLOTS, 1 + spare):
            checkpoints = dict.fromkeys(range(sequence + 1, sequence + 1 + spare), 0)
            self._recent.append(Slot(sequence, checkpoints=checkpoints))

    def claim(self, client: int, prompt: Prompt, room: int) -> Slot:
        """A slot that holds as much of the prompt as any does, with `room` free cells after it.

        Another client's cells are reused only for a prefix that is the same, token for token.
        """
        shares = {slot: common_start(slot.tokens, prompt.tokens) for slot in self._recent}
        slot = max(shares, key=lambda one: (shares[one], one.client == client))
        shared = shares[slot]
        if slot.client != client or shared < min(slot.fixed, len(slot.tokens)):
            # The user may come back to that other frame, so share its prefix and leave it whole.
            source, slot = slot, self._by_priority()[-1]
            if source is not slot:
                self.cut(slot, 0)
                self._context.copy(source.sequence, slot.sequence)
                slot.tokens = source.tokens.copy()
            self.cut(slot, shared)
        slot.fixed, slot.client = prompt.fixed, client
        self._recent.remove(slot)
        self._recent.insert(0, slot)
        free = self._context.cells - len(prompt.tokens) - room
        for other in self._by_priority():
            if other is not slot:
                if len(other.tokens) > free:
                    self.cut(other, 0)
                free -= len(other.tokens)
        return slot

    def release(self, client: int) -> None:
        for slot in self._recent:
            if slot.client == client:
                self.cut(slot, 0)

    def cut(self, slot: Slot, keep: int) -> None:
        """A recurrent model keeps less: it goes back to the latest checkpoint within `keep`."""
        kept, lengths = self._context.cut(slot.sequence, keep), slot.checkpoints
        for sequence, length in lengths.items():
            if length > keep:
                lengths[sequence] = self._context.cut(sequence, 0)
            elif length > kept:
                self._context.copy(sequence, slot.sequence)
                kept = length
        del slot.tokens[kept:]

    def checkpoint(self, slot: Slot) -> None:
        """Saves the slot's state over its earliest checkpoint, other than that of the frame."""
        if lengths := slot.checkpoints:
            sequence = min(lengths, key=lambda one: (0 < lengths[one] == slot.fixed, lengths[one]))
            self._context.copy(slot.sequence, sequence)
            lengths[sequence] = len(slot.tokens)

    def _by_priority(self) -> list[Slot]:
        """Each client's latest slot comes first, so that no client evicts all of another's."""
        seen: Counter[int] = Counter()
        ranks = {}
        for slot in self._recent:
            ranks[slot] = seen[slot.client] if slot.tokens else SLOTS
            seen[slot.client] += bool(slot.tokens)
        return sorted(self._recent, key=ranks.__getitem__)

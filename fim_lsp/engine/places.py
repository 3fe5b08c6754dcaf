"""Keeps the prompts of the last few places in the KV cache, each as a sequence."""

from dataclasses import dataclass, field

from fim_lsp.common import common_start
from fim_lsp.engine.context import Context

PLACES = 6


@dataclass(eq=False)
class Place:
    sequence: int
    # Exactly what the KV cache holds.
    tokens: list[int] = field(default_factory=list)
    # How many of them belong to the frame.
    fixed: int = 0


class Places:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._recent = [Place(sequence) for sequence in range(PLACES)]

    def claim(self, tokens: list[int], fixed: int, room: int) -> Place:
        """A place that holds as much of `tokens` as any does, with `room` free cells after them."""
        place = max(self._recent, key=lambda other: common_start(other.tokens, tokens))
        shared = common_start(place.tokens, tokens)
        if shared < min(place.fixed, len(place.tokens)):
            # Another frame: the user may come back to it, so share its start and leave it whole.
            source, place = place, self._recent[-1]
            if source is not place:
                self._context.copy(source.sequence, place.sequence)
                place.tokens = source.tokens.copy()
            self.cut(place, shared)
        place.fixed = fixed
        self._recent.remove(place)
        self._recent.insert(0, place)
        free = self._context.cells - len(tokens) - room
        for other in self._recent[1:]:
            if len(other.tokens) > free:
                self.cut(other, 0)
            free -= len(other.tokens)
        return place

    def cut(self, place: Place, keep: int) -> None:
        del place.tokens[self._context.cut(place.sequence, keep) :]

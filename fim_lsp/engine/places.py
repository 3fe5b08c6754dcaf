"""Keeps the prompts of each window's last few places in the KV cache, each as a sequence."""

from collections import Counter
from dataclasses import dataclass, field

from fim_lsp.common import common_start
from fim_lsp.engine.context import Context

PLACES = 12


@dataclass(eq=False)
class Place:
    sequence: int
    # Exactly what the KV cache holds.
    tokens: list[int] = field(default_factory=list)
    # How many of them belong to the frame.
    fixed: int = 0
    window: int = 0


class Places:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._recent = [Place(sequence) for sequence in range(PLACES)]

    def claim(self, window: int, tokens: list[int], fixed: int, room: int) -> Place:
        """A place that holds as much of `tokens` as any does, with `room` free cells after them.

        Cells are taken from another window only for a start that is the same, token for token.
        """
        place = max(
            self._recent, key=lambda one: (common_start(one.tokens, tokens), one.window == window)
        )
        shared = common_start(place.tokens, tokens)
        if place.window != window or shared < min(place.fixed, len(place.tokens)):
            # Another frame: the user may come back to it, so share its start and leave it whole.
            source, place = place, self._by_worth()[-1]
            if source is not place:
                self._context.copy(source.sequence, place.sequence)
                place.tokens = source.tokens.copy()
            self.cut(place, shared)
        place.fixed, place.window = fixed, window
        self._recent.remove(place)
        self._recent.insert(0, place)
        free = self._context.cells - len(tokens) - room
        for other in self._by_worth():
            if other is not place:
                if len(other.tokens) > free:
                    self.cut(other, 0)
                free -= len(other.tokens)
        return place

    def release(self, window: int) -> None:
        for place in self._recent:
            if place.window == window:
                self.cut(place, 0)

    def cut(self, place: Place, keep: int) -> None:
        del place.tokens[self._context.cut(place.sequence, keep) :]

    def _by_worth(self) -> list[Place]:
        """Every window's latest place, then the one before, so that none crowds another out."""
        seen: Counter[int] = Counter()
        ranks = {}
        for place in self._recent:
            ranks[place] = seen[place.window] if place.tokens else PLACES
            seen[place.window] += bool(place.tokens)
        return sorted(self._recent, key=ranks.__getitem__)

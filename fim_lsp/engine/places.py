"""Keeps the prompts of each window's last few places in the KV cache, each as a sequence."""

from collections import Counter
from dataclasses import dataclass, field

from fim_lsp.common import common_start
from fim_lsp.engine.context import Context

PLACES = 12
# A recurrent model can only go back to a copy of its state. Those copies are large, so it keeps
# fewer places in as many sequences: each has one for its frame, and two for its latest prompts.
CHECKPOINTS = 3


@dataclass(eq=False)
class Place:
    sequence: int
    # Exactly what the KV cache holds.
    tokens: list[int] = field(default_factory=list)
    # How many of them belong to the frame.
    fixed: int = 0
    window: int = 0
    # Sequences that hold a start of `tokens` and share its cells, each with that start's length.
    checkpoints: dict[int, int] = field(default_factory=dict)


class Places:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._recent = []
        spare = CHECKPOINTS if context.recurrent else 0
        for sequence in range(0, PLACES, 1 + spare):
            checkpoints = dict.fromkeys(range(sequence + 1, sequence + 1 + spare), 0)
            self._recent.append(Place(sequence, checkpoints=checkpoints))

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
                self.cut(place, 0)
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
        """A recurrent model keeps less: it goes back to the latest checkpoint within `keep`."""
        kept, lengths = self._context.cut(place.sequence, keep), place.checkpoints
        for sequence, length in lengths.items():
            if length > keep:
                lengths[sequence] = self._context.cut(sequence, 0)
            elif length > kept:
                self._context.copy(sequence, place.sequence)
                kept = length
        del place.tokens[kept:]

    def checkpoint(self, place: Place) -> None:
        """Lets the place come back to where it is. The earliest goes for that, but the frame's."""
        if lengths := place.checkpoints:
            sequence = min(lengths, key=lambda one: (0 < lengths[one] == place.fixed, lengths[one]))
            self._context.copy(place.sequence, sequence)
            lengths[sequence] = len(place.tokens)

    def _by_worth(self) -> list[Place]:
        """Every window's latest place, then the one before, so that none crowds another out."""
        seen: Counter[int] = Counter()
        ranks = {}
        for place in self._recent:
            ranks[place] = seen[place.window] if place.tokens else PLACES
            seen[place.window] += bool(place.tokens)
        return sorted(self._recent, key=ranks.__getitem__)

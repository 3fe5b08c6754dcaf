"""A model's tokens, and the one way in which users' text becomes them."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray


class Vocabulary:
    def __init__(
        self,
        tokenize: Callable[[bytes], list[int]],
        pieces: Sequence[bytes],
        controls: Mapping[str, int],
        bos: int | None = None,
        own_tokenizer: bool = False,
    ) -> None:
        """`controls` holds, by spelling, every token that is not text.

        `own_tokenizer` says that `tokenize` splits text as it was split for the model's training.
        """
        self._tokenize, self._own_tokenizer = tokenize, own_tokenizer
        self.pieces = pieces
        self.controls = controls
        self.control_ids = frozenset(controls.values())
        self.bos = bos
        text_ids = (i for i, piece in enumerate(pieces) if piece and i not in self.control_ids)
        order = sorted(text_ids, key=pieces.__getitem__)
        self._sorted_ids = np.array(order, dtype=np.intp)
        self._sorted_pieces = [pieces[i] for i in order]

    def encode(self, text: str) -> list[int]:
        """Tokens for the text, with any sentinel in it spelt out in ordinary ones."""
        tokens = self._tokenize(text.encode(errors="replace"))
        if self.control_ids.isdisjoint(tokens):
            return tokens
        return [plain for token in tokens for plain in self._spell_out(token)]

    def _spell_out(self, token: int) -> list[int]:
        if token not in self.control_ids:
            return [token]
        text = self.pieces[token].decode(errors="replace")
        halves = (text[: len(text) // 2], text[len(text) // 2 :])
        parts = (t for half in halves for t in self._tokenize(half.encode()))
        return [part for part in parts if part not in self.control_ids]

    def decode(self, tokens: Iterable[int]) -> bytes:
        return b"".join(self.pieces[token] for token in tokens)

    def text_of(self, token: int) -> bytes:
        return b"" if token in self.control_ids else self.pieces[token]

    def starting_with(self, start: bytes) -> NDArray[np.intp]:
        """The text tokens that begin with these bytes."""
        first = bisect_left(self._sorted_pieces, start)
        last = bisect_left(self._sorted_pieces, start + b"\xff" * 8, first)
        return self._sorted_ids[first:last]

    def leading(self, text: bytes) -> Iterator[int]:
        """The text tokens that are a proper prefix of these bytes."""
        for length in range(1, len(text)):
            at = bisect_left(self._sorted_pieces, text[:length])
            if self._sorted_pieces[at : at + 1] == [text[:length]]:
                yield int(self._sorted_ids[at])

    def splits_space_oddly(self, text: bytes, token: int) -> bool:
        """Whether a leading token ends at white space, where the tokenizer would not end one."""
        end = len(self.pieces[token])
        at_space = text[end - 1 : end].isspace() or text[end : end + 1].isspace()
        if not (at_space and self._own_tokenizer):
            return False
        # The last space of a run goes with the next word, so what follows moves the split.
        whole = text.decode(errors="replace")
        return all(self.encode(whole + more)[0] != token for more in ("", "x", " x"))

"""Forked rows, which teach a model to go on from the prefix's end across a suffix.

Under PSM a plain row has few examples of that, and a small model needs very many. In a forked row
many holes share one prefix and one suffix, and each adds a branch of a few tokens.
"""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count
from random import Random
from typing import NamedTuple

from fim_lsp.common import common_start
from fim_lsp.evaluate.folder import Source
from fim_lsp.prompt.encoder import Encoder
from fim_lsp.prompt.families import Family
from fim_lsp.prompt.vocabulary import Vocabulary
from fim_lsp.train.spans import line_start
from fim_lsp.train.transform import Row

# A branch has its own copy of the suffix's first tokens, and this much of its middle.
OWN_SUFFIX_TOKENS = 2
MIDDLE_TOKENS = 3
# The shared text and its suffix may each take a row's length divided by this.
SHARE = 3
# After the first forked rows, one row in this many is forked, so that the skill is kept.
FORK_EVERY = 7


class Branch(NamedTuple):
    """Three positions in a row that should all predict the middle's `first` token."""

    prefix_end: int
    suffix_sentinel: int
    middle_sentinel: int
    first: int


@dataclass
class Fork(Row):
    positions: list[int] = field(default_factory=list)
    # Each run of tokens is listed with the earlier tokens that it may attend to.
    runs: list[tuple[range, list[int]]] = field(default_factory=list)
    branches: list[Branch] = field(default_factory=list)

    def add_run(self, tokens: list[int], position: int, sees: list[int]) -> list[int]:
        """Appends tokens that do not count in the loss, and returns their indices."""
        run = range(len(self.tokens), len(self.tokens) + len(tokens))
        self.add(tokens, False)
        self.positions += range(position, position + len(tokens))
        self.runs.append((run, sees))
        return list(run)


class Forker:
    def __init__(self, vocabulary: Vocabulary, family: Family, end: int, context: int) -> None:
        self._encode, self._end, self._context = vocabulary.encode, end, context
        self._encoder = Encoder(vocabulary, family, sys.maxsize)

    def rows(self, documents: Iterable[Source], seed: int | str = 0) -> Iterator[Fork]:
        """Yields one row for each document, starting at a random line."""
        random, most = Random(seed), self._context // SHARE
        for _, _, text in documents:
            start = line_start(text, 0, random.randint(0, max(len(text) - 4 * most, 0)))
            shared = text[start : start + 3 * most]
            while len(shared) > 1 and len(self._encode(shared)) > most:
                shared = shared[: len(shared) * 3 // 4]
            suffix = self._encode(text[start + len(shared) :][: 4 * most])
            yield self._fork(shared, suffix[: random.randint(0, most)], random)

    def _fork(self, text: str, suffix: list[int], random: Random) -> Fork:
        row, tokens = Fork(), self._encode(text)
        whole, (opener, *_, closer) = self._encoder.arrange("psm", tokens, suffix)
        lead = whole[: len(whole) - len(tokens)]
        trunk = row.add_run(whole, 0, [])
        # Positions are skipped, so that a short suffix stands for a long one too.
        far = len(whole) + MIDDLE_TOKENS + OWN_SUFFIX_TOKENS + 1
        far += random.choice([0, random.randrange(2 * self._context)])
        rest = row.add_run(suffix[OWN_SUFFIX_TOKENS:], far, trunk[: len(lead)])
        while True:
            head, middle = self._cut(text, tokens, random)
            kept = len(lead) + common_start(tokens, head)
            own = [*(lead + head)[kept:], opener, *suffix[:OWN_SUFFIX_TOKENS]]
            answer = [*middle, self._end][:MIDDLE_TOKENS]
            if len(row.tokens) + len(own) + 1 + len(answer) > self._context:
                break
            prompt = trunk[:kept] + row.add_run(own, kept, trunk[:kept])
            written = row.add_run([closer, *answer], far + len(rest), prompt + rest)
            row.loss[written[2] :] = [True] * (len(answer) - 1)
            cut = len(lead + head)
            row.branches.append(Branch(prompt[cut - 1], prompt[cut], written[0], answer[0]))
        row.add_run([self._end] * (self._context - len(row.tokens)), 0, [])
        return row

    def _cut(self, text: str, tokens: list[int], random: Random) -> tuple[list[int], list[int]]:
        """Cuts between two tokens or at any character, since a cursor may be inside a token."""
        if random.random() < 0.5:
            at = random.randrange(len(tokens) // 4, len(tokens))
            return tokens[:at], tokens[at:]
        at = random.randrange(len(text) // 4, len(text))
        return self._encode(text[:at]), self._encode(text[at:])


def with_forks(rows: Iterator[Row], forks: Iterator[Row], first: int) -> Iterator[Row]:
    """`first` is how many rows are forked before any is plain."""
    for number in count():
        yield next(forks if number < first or number % FORK_EVERY == 0 else rows)

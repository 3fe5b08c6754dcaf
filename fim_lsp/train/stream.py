"""Rows to train on, without end. A seed gives the same ones, so a run can resume."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path
from random import Random

from fim_lsp.errors import UserError
from fim_lsp.train.bridge import Forker
from fim_lsp.train.corpus import Corpus
from fim_lsp.train.transform import Row, Transform

# Rows are shuffled within so many tokens.
SHUFFLE_TOKENS = 1 << 19
# After the first forked rows, one in so many keeps up what they taught.
FORK_EVERY = 7


def endless_rows(
    transform: Transform | Forker, corpus: Corpus, files: list[Path], seed: int
) -> Iterator[Row]:
    """Each pass has another order, and other holes."""
    random = Random(seed)
    for epoch in count():
        pool: list[Row] = []
        documents = corpus.read_all(random.sample(files, len(files)))
        for row in transform.rows(documents, f"{seed} {epoch}"):
            pool.insert(random.randint(0, len(pool)), row)
            if len(pool) > SHUFFLE_TOKENS // len(row.tokens):
                yield pool.pop(random.randrange(len(pool)))
        if not pool:
            raise UserError(f"The code in {corpus.root} is gone. Put it back, and run this again.")
        yield from pool


def with_forks(rows: Iterator[Row], forks: Iterator[Row], first: int) -> Iterator[Row]:
    """`first` is how many rows are forked before any is plain."""
    for number in count():
        yield next(forks if number < first or number % FORK_EVERY == 0 else rows)

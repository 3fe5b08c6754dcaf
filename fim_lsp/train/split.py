"""Holds code out from training, and cuts holes in it on which models are compared."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import NamedTuple

from fim_lsp.errors import UserError
from fim_lsp.evaluate.datasets.build import Counts, mine
from fim_lsp.evaluate.datasets.history import History
from fim_lsp.evaluate.folder import Source, normalize
from fim_lsp.syntax.languages import SOURCE_LANGUAGES
from fim_lsp.train.corpus import Corpus

HELD_SHARE = 0.1
# The few holes that are drawn need no more text than this.
MAX_HELD_CHARS = 2_000_000
AROUND_CHARS = 2000
# Holes within this many lines are alike, and count as one when the error is estimated.
GROUP_LINES = 20
_LINE = re.compile(r"\S.{7,}")


class HeldOutHole(NamedTuple):
    """Its middle is the rest of a line, from a random column."""

    group: str
    prefix: str
    middle: str
    suffix: str


@dataclass(frozen=True)
class Split:
    train: list[Path]
    held: list[Path]
    holes: list[HeldOutHole]
    # This counts the training text after normalizing, so that line ends do not matter.
    chars: int
    # A run resumes only if this hash of all the text is unchanged.
    fingerprint: str


def split(corpus: Corpus, commits: int | None, count: int, seed: int) -> Split:
    """Holds out a tenth of the text, or else the files that the latest `commits` changed."""
    sizes: dict[Path, int] = {}
    digest, random = hashlib.sha256(), Random(seed)
    for file, source in corpus.scan():
        sizes[file] = len(source.text)
        digest.update(f"{source.path}\0{source.text}\0".encode())
    if commits:
        held, lines = _latest(corpus, commits, sizes)
    else:
        held = _some_files(sizes, random)
        lines = (line for one in corpus.read_all(held) for line in _lines(one, 0, len(one.text)))
    train = sorted(sizes.keys() - held)
    if not train:
        cure = "Hold out fewer commits" if commits else "Choose a folder with more files"
        raise UserError(f"Nothing is left to learn from, once code is held out. {cure}.")
    chosen: list[HeldOutHole] = []
    for seen, (source, start, end) in enumerate(lines):  # Reservoir sampling bounds the memory.
        if (slot := seen if seen < count else random.randint(0, seen)) < count:
            chosen[slot : slot + 1] = [_hole(source, random.randrange(start, end - 2), end)]
    if not chosen:
        more = "Hold out more commits, or leave out --hold-out-commits"
        cure = more if commits else "Choose a folder with more code"
        raise UserError(f"The held-out code has no line to judge a model on. {cure}.")
    return Split(train, held, chosen, sum(sizes[file] for file in train), digest.hexdigest())


Line = tuple[Source, int, int]


def _some_files(sizes: dict[Path, int], random: Random) -> list[Path]:
    """Picks random files up to the held-out share, and skips those that would far exceed it."""
    room, held = min(HELD_SHARE * sum(sizes.values()), MAX_HELD_CHARS), []
    goal = room
    for file in random.sample(list(sizes), len(sizes)):
        if room > 0 and sizes[file] <= room + goal / 2:
            held.append(file)
            room -= sizes[file]
    if room > goal / 2:
        held.append(min(sizes.keys() - held, key=lambda file: (sizes[file], file)))
    return sorted(held)


def _latest(
    corpus: Corpus, count: int, files: dict[Path, int]
) -> tuple[list[Path], Iterator[Line]]:
    history = History(corpus.root)
    commits = history.commits()[-count:]
    changes = (change for one in commits if one.parents for change in history.changes(one))
    held = sorted(files.keys() & {history.root / change.path for change in changes})

    def lines() -> Iterator[Line]:
        wanted = set(held)
        for _, example in mine(history, commits, Counts(), lambda *_: None, SOURCE_LANGUAGES):
            if example.path and history.root / example.path in wanted:
                before, middle = normalize(example.prompt), normalize(example.canonical_solution)
                source = Source(example.path, "", before + middle + normalize(example.suffix))
                yield from _lines(source, len(before), len(before + middle))

    return held, lines()


def _lines(source: Source, low: int, high: int) -> Iterator[Line]:
    return ((source, *line.span()) for line in _LINE.finditer(source.text, low, high))


def _hole(source: Source, cursor: int, end: int) -> HeldOutHole:
    path, _, text = source
    group = f"{path}:{text.count(chr(10), 0, cursor) // GROUP_LINES}"
    prefix = text[max(cursor - AROUND_CHARS, 0) : cursor]
    return HeldOutHole(group, prefix, text[cursor:end], text[end : end + AROUND_CHARS])

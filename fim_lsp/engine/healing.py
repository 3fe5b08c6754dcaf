"""Token healing: finds the likeliest ways to spell the bytes that were taken off the prompt."""

import heapq
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from fim_lsp.engine.odds import Odds, Tokens
from fim_lsp.engine.paths import Path
from fim_lsp.prompt.vocabulary import Vocabulary

# Each may cost an evaluation. The first always finds a path, where all tokens have a chance.
MAX_TRIES = 4

# Takes an answer's tokens, and the typed bytes that they have yet to spell.
Ask = Callable[[Tokens, bytes], Odds]


def heal(pending: bytes, ask: Ask, vocabulary: Vocabulary, count: int) -> list[Path]:
    """Paths that cover `pending`, best first, with their probability given that one of them is so.

    One token may cover it all, or shorter ones may lead up to it: an indented `return` is a line
    break with all spaces but one, then ` return`. The shorter are tried while they could still win.
    """
    found: list[Path] = []
    mass = 0.0
    frontier: list[tuple[float, Tokens, bytes]] = [(-1.0, (), pending)]
    for _ in range(MAX_TRIES):
        if not frontier or -frontier[0][0] <= max((path.probability for path in found), default=0):
            break
        negated, tokens, rest = heapq.heappop(frontier)
        probabilities = ask(tokens, rest).probabilities
        covering = vocabulary.starting_with(rest)
        shares = probabilities[covering]
        mass += -negated * float(shares.sum())
        best = np.argpartition(-shares, count)[:count] if len(shares) > count else slice(None)
        for token in map(int, covering[best]):
            text = vocabulary.pieces[token][len(rest) :]
            found.append(Path((*tokens, token), text, -negated * float(probabilities[token])))
        for token in vocabulary.leading(rest):
            left = rest[len(vocabulary.pieces[token]) :]
            heapq.heappush(
                frontier, (negated * float(probabilities[token]), (*tokens, token), left)
            )
    found.sort(key=lambda path: -path.probability)
    return [
        replace(path, probability=path.probability / mass)
        for path in found[:count]
        if path.probability
    ]

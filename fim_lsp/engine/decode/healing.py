"""Token healing: finds the likeliest ways to spell the bytes that were taken off the prompt."""

import heapq
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from fim_lsp.engine.decode.hypothesis import Hypothesis
from fim_lsp.engine.decode.model import Distribution, Tokens
from fim_lsp.prompt.vocabulary import Vocabulary

# Each may cost an evaluation. The first always finds a hypothesis, where all tokens have a chance.
# A search seldom needs more than two.
MAX_TRIES = 16
# A model has not seen white space split in other ways than its tokenizer's, so after such a split
# it is taken to be at most this likely to spell the rest.
ODD_SPLIT_CHANCE = 1e-3

# Takes an answer's tokens, and the typed bytes that they have yet to spell.
Ask = Callable[[Tokens, bytes], Distribution]


def heal(pending: bytes, ask: Ask, vocabulary: Vocabulary, count: int) -> list[Hypothesis]:
    """The hypotheses that cover `pending`, best first, with their share of all that do so.

    One token may cover it all, or shorter ones may lead up to it: an indented `return` is a line
    break with all spaces but one, then ` return`. The shorter are tried while they could still win.
    """
    found: list[Hypothesis] = []
    mass = 0.0
    best = 0.0
    # Each has its best possible probability, negated; its own; its tokens; and the bytes left.
    frontier: list[tuple[float, float, Tokens, bytes]] = [(-1.0, 1.0, (), pending)]
    for _ in range(MAX_TRIES):
        _, so_far, tokens, rest = heapq.heappop(frontier)
        probabilities = ask(tokens, rest).probabilities
        covering = vocabulary.starting_with(rest)
        shares = probabilities[covering]
        mass += so_far * float(shares.sum())
        best = max(best, so_far * float(shares.max(initial=0)))
        likeliest = np.argpartition(-shares, count)[:count] if len(shares) > count else slice(None)
        for token in map(int, covering[likeliest]):
            text = vocabulary.pieces[token][len(rest) :]
            found.append(Hypothesis((*tokens, token), text, so_far * float(probabilities[token])))
        for token in vocabulary.leading(rest):
            if (probability := so_far * float(probabilities[token])) > best:
                odd = vocabulary.splits_space_oddly(rest, token)
                bound = probability * (ODD_SPLIT_CHANCE if odd else 1)
                left = rest[len(vocabulary.pieces[token]) :]
                heapq.heappush(frontier, (-bound, probability, (*tokens, token), left))
        if not frontier or -frontier[0][0] <= best:
            break
    else:
        # A better one may be among those that were not tried, so they count against the rest.
        mass += sum(probability for _, probability, _, _ in frontier)
    found.sort(key=lambda hypothesis: -hypothesis.probability)
    return [
        replace(hypothesis, probability=hypothesis.probability / mass)
        for hypothesis in found[:count]
        if hypothesis.probability
    ]

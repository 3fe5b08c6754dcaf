"""Token healing: finds the likeliest ways to spell the bytes that were taken off the prompt."""

import heapq
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from fim_lsp.engine.decode.hypothesis import Hypothesis
from fim_lsp.engine.decode.model import Distribution, Tokens
from fim_lsp.prompt.vocabulary import Vocabulary

# Each try may cost an evaluation, but a search seldom needs more than two. The first always finds
# a hypothesis if the model gives every token some probability.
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
    mass = best = 0.0
    # An entry holds its negated upper bound, its probability, its tokens and the bytes left.
    frontier: list[tuple[float, float, Tokens, bytes]] = [(-1.0, 1.0, (), pending)]
    for _ in range(MAX_TRIES):
        _, so_far, tokens, rest = heapq.heappop(frontier)
        probabilities = ask(tokens, rest)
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
    found.sort(key=lambda h: -h.probability)
    return [replace(h, probability=h.probability / mass) for h in found[:count] if h.probability]

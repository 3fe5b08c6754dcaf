"""Answers as the model gives them, greedy or sampled, with none of the editor's stopping rules."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from fim_lsp.engine.decode.healing import heal
from fim_lsp.engine.decode.model import Tokens
from fim_lsp.engine.llama.context import Logits, Run
from fim_lsp.engine.llama.likelihood import Reader, log_softmax
from fim_lsp.engine.llama.scorer import Softmax
from fim_lsp.prompt.encoder import Prompt
from fim_lsp.prompt.vocabulary import Vocabulary

# So many samples share a batch, each in a sequence of its own.
ABREAST = 8
# A sample starts with one of so many spellings of the healed bytes.
HEALED_STARTS = 256


@dataclass(frozen=True)
class Sampling:
    samples: int = 1
    # Zero is greedy.
    temperature: float = 0.0
    top_p: float = 0.95
    max_tokens: int = 256


@dataclass
class Sample:
    # The last is a control token, unless the budget ran out.
    tokens: list[int]
    log_probability: float


def draw(logits: Logits, how: Sampling, random: Generator) -> int:
    if not how.temperature:
        return int(logits.argmax())
    weights = np.exp(np.maximum((logits.astype(np.float64) - logits.max()) / how.temperature, -60))
    # Sorting a whole vocabulary would take longer than the model does.
    likely = np.flatnonzero(weights >= (1 - how.top_p) * weights.sum() / len(weights))
    order = likely[np.argsort(-weights[likely], kind="stable")]
    nucleus = order[: np.searchsorted(weights[order].cumsum(), how.top_p * weights.sum()) + 1]
    return int(random.choice(nucleus, p=weights[nucleus] / weights[nucleus].sum()))


def sample(
    reader: Reader, prompt: Prompt, vocabulary: Vocabulary, how: Sampling, random: Generator
) -> list[Sample]:
    reader.begin(prompt)
    samples = _first_tokens(reader, prompt, vocabulary, how, random)
    list(reader.read(prompt.tokens, 0))  # Drop what healing evaluated beyond the prompt.

    def goes_on(one: Sample) -> bool:
        return one.tokens[-1] not in vocabulary.control_ids and len(one.tokens) < how.max_tokens

    start = len(prompt.tokens)
    for first in range(0, len(samples), ABREAST):
        group = dict(enumerate(samples[first : first + ABREAST], 1))
        for sequence, one in group.items():
            reader.context.copy(0, sequence)
            if len(one.tokens) > 1:
                reader.evaluate([Run(sequence, start, one.tokens[:-1], 0)])
        while live := {sequence: one for sequence, one in group.items() if goes_on(one)}:
            runs = [Run(n, start + len(s.tokens) - 1, s.tokens[-1:], 1) for n, s in live.items()]
            for one, logits in zip(live.values(), reader.evaluate(runs), strict=True):
                one.tokens.append(draw(logits, how, random))
                one.log_probability += log_softmax(logits, one.tokens[-1])
        for sequence in group:
            reader.context.cut(sequence, 0)
    return samples


def _first_tokens(
    reader: Reader, prompt: Prompt, vocabulary: Vocabulary, how: Sampling, random: Generator
) -> list[Sample]:
    def after(answer: Tokens) -> Logits:
        (logits,) = reader.read([*prompt.tokens, *answer], 1)
        return logits

    if not prompt.pending:
        logits = after(())
        tokens = [draw(logits, how, random) for _ in range(how.samples)]
        return [Sample([t], log_softmax(logits, t)) for t in tokens]
    count = HEALED_STARTS if how.temperature else 1
    starts = heal(prompt.pending, lambda t, _: Softmax(after(t)).probabilities, vocabulary, count)
    logs = np.array([math.log(start.probability) for start in starts], np.float32)
    chosen = [draw(logs, how, random) for _ in range(how.samples)]
    return [Sample(list(starts[i].tokens), float(logs[i])) for i in chosen]

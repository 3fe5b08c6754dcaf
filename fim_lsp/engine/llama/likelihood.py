"""How likely the model finds given tokens, reading only what its cache lacks."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from fim_lsp.common import common_start
from fim_lsp.engine.decode.model import NextTokenModel
from fim_lsp.engine.interface import MAX_ANSWER_TOKENS, Candidate
from fim_lsp.engine.llama.context import MAX_OUTPUTS, Context, Logits, Run
from fim_lsp.prompt.encoder import Prompt
from fim_lsp.prompt.vocabulary import Vocabulary


class Reader:
    """Owns one sequence of a context. With `abort`, its batches are background work."""

    def __init__(
        self,
        context: Context,
        max_outputs: int,
        sequence: int = 0,
        abort: Callable[[], bool] | None = None,
    ) -> None:
        self.context = context
        self._max_outputs, self._sequence, self._abort = max_outputs, sequence, abort
        self._held: list[int] = []
        # Tokens that went through the model, and those that the cache spared it.
        self.evaluated = 0
        self.reused = 0

    def begin(self, prompt: Prompt) -> None:
        """Counts the tokens of this prompt that are in the KV cache already."""
        self.reused += common_start(self._held, prompt.tokens[:-1])

    def read(self, tokens: Sequence[int], outputs: int) -> Iterator[Logits]:
        """The logits after each of the last `outputs` tokens, a batch at a time."""
        tokens, silent = list(tokens), len(tokens) - outputs
        keep = min(common_start(self._held, tokens), silent)
        del self._held[self.context.cut(self._sequence, keep) :]
        while (start := len(self._held)) < len(tokens):
            end = min(start + self.context.batch_tokens, max(start, silent) + self._max_outputs)
            batch = tokens[start:end]
            wanted = min(max(start + len(batch) - silent, 0), len(batch))
            logits = self.evaluate([Run(self._sequence, start, batch, wanted)])
            self._held += batch
            yield from logits

    def evaluate(self, runs: Sequence[Run]) -> list[Logits]:
        self.evaluated += sum(len(run.tokens) for run in runs)
        return self.context.evaluate(runs, self._abort)


def log_softmax(logits: Logits, token: int, among: list[int] | None = None) -> float:
    """The token's log probability, given that the next token is one of `among`."""
    rivals = logits if among is None else logits[among]
    top = rivals.max()
    # The floor keeps denormals, which are slow, away.
    return float(logits[token]) - float(top + np.log(np.exp(np.maximum(rivals - top, -60)).sum()))


def log_likelihood(
    reader: Reader, prompt: Prompt, answer: Sequence[int], vocabulary: Vocabulary
) -> float:
    """`answer` begins with the bytes that healing took off, which the model gets no credit for.

    Until they are spelt, it chooses only among the tokens that agree with them.
    """
    reader.begin(prompt)
    total, pending = 0.0, prompt.pending
    rows = reader.read([*prompt.tokens, *answer[:-1]], len(answer))
    for token, logits in zip(answer, rows, strict=True):
        allowed = None
        if pending:
            allowed = [*vocabulary.starting_with(pending), *vocabulary.leading(pending)]
            pending = pending[len(vocabulary.pieces[token]) :]
        total += log_softmax(logits, token, allowed)
    return total


def log_chance_of_end(reader: Reader, tokens: Sequence[int], vocabulary: Vocabulary) -> float:
    """That any control token comes next, since each of them ends an answer."""
    (logits,) = reader.read(tokens, 1)
    ends = list(vocabulary.control_ids)
    best = max(ends, key=logits.__getitem__)
    return log_softmax(logits, best) - log_softmax(logits, best, ends)


def score(text: str, pending: bytes, model: NextTokenModel, vocabulary: Vocabulary) -> Candidate:
    """The bytes that healing took off count too, so compare only the texts of one prompt."""
    tokens = vocabulary.encode(pending.decode(errors="ignore") + text)[:MAX_ANSWER_TOKENS]
    total = 0.0
    for at, token in enumerate(tokens):
        # As a draft, the tokens that follow are evaluated in the same batch.
        draft = tokens[:-1][at : at + MAX_OUTPUTS - 1]
        total += math.log(model.after(tuple(tokens[:at]), draft.copy)[token])
    return Candidate(text, "eot", total, len(tokens))

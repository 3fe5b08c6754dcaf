"""The model's opinion of the next token, from memory or from as few evaluations as can be."""

import math
from collections import OrderedDict
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fim_lsp.common import common_start
from fim_lsp.engine.decode.model import Tokens
from fim_lsp.engine.interface import MAX_CANDIDATES, Interrupted, Lane, Usage
from fim_lsp.engine.llama.context import Context, Logits, Run
from fim_lsp.engine.llama.slots import SLOTS, Slot, Slots
from fim_lsp.prompt.encoder import Prompt

REMEMBERED_BYTES = 32 << 20
# Healing and drafts run a little ahead of the answer.
SPARE_CELLS = 32
SEQUENCES = SLOTS + 2 * MAX_CANDIDATES
# A cancel waits for the batch at hand.
BATCH_MS = 350.0
# An aborted batch is lost, so a background batch must fit in a short pause.
BACKGROUND_BATCH_MS = 160.0


class Softmax:
    def __init__(self, logits: Logits) -> None:
        """Takes the array over."""
        self._logits = logits

    @cached_property
    def probabilities(self) -> NDArray[np.float32]:
        weights = self._logits  # In place: fresh memory costs more than the arithmetic.
        weights -= weights.max()
        # The floor keeps denormals, which are slow, and zeros, which have no logarithm, away.
        np.exp(np.maximum(weights, -60, out=weights), out=weights)
        weights *= 1 / weights.sum()
        return weights


class Scorer:
    def __init__(self, context: Context, prompt_token_ms: float) -> None:
        self._context = context
        self.slots = Slots(context)
        self._remembered: OrderedDict[Tokens, Softmax] = OrderedDict()
        self._branches: dict[Tokens, int] = {}
        self._prompt_token_ms = prompt_token_ms

    def begin(
        self, prompt: Prompt, room: int, interrupted: Callable[[], bool], client: int, lane: Lane
    ) -> Usage:
        """Later calls continue this prompt, and are counted in the result.

        `room` is the number of cells that the answers may take.
        """
        self._prompt, self._room, self._interrupted = prompt, room, interrupted
        self._client, self._lane = client, lane
        self._usage = Usage(prompt_tokens=len(prompt.tokens))
        for sequence in self._branches.values():
            self._context.cut(sequence, 0)
        self._branches = {}
        return self._usage

    def after(self, answer: Tokens, draft: Callable[[], list[int]] = list) -> Softmax:
        """If that takes the model, the draft rides along, and later calls find its results."""
        key = (*self._prompt.tokens, *answer)
        if key not in self._remembered:
            guess = draft()
            self._usage.drafts_evaluated += len(guess)
            self._usage.answer_evaluated -= len(guess)
            for i, logits in enumerate(self._evaluate([*key, *guess], len(guess) + 1)):
                self._remembered[(*key, *guess[:i])] = Softmax(logits)
                if len(self._remembered) > REMEMBERED_BYTES // logits.nbytes:
                    self._remembered.popitem(last=False)
        self._remembered.move_to_end(key)
        return self._remembered[key]

    def after_each(self, answers: Sequence[Tokens]) -> list[Softmax]:
        """One batch for all, each going on from an answer of the last call, or from the prompt."""
        self._stop_if_interrupted()
        prompt, old = self._prompt.tokens, self._branches
        if not old:
            self._trunk = self._hold(prompt).sequence
        free = [sequence for sequence in range(SLOTS, SEQUENCES) if sequence not in old.values()]
        self._branches = dict(zip(answers, free, strict=False))
        runs = []
        for answer, sequence in self._branches.items():
            known = len(answer) - 1 if answer[:-1] in old else 0
            self._context.copy(old[answer[:-1]] if known else self._trunk, sequence)
            runs.append(Run(sequence, len(prompt) + known, answer[known:], 1))
            self._usage.answer_evaluated += len(answer) - known
        for sequence in old.values():
            self._context.cut(sequence, 0)
        return [Softmax(logits) for logits in self._context.evaluate(runs)]

    def _hold(self, tokens: list[int]) -> Slot:
        """A slot that holds these tokens and no more."""
        slot = self._claim(tokens, len(tokens))
        self._append(slot, tokens, 0)
        return slot

    def _evaluate(self, tokens: list[int], outputs: int) -> list[Logits]:
        return self._append(self._claim(tokens, len(tokens) - outputs), tokens, outputs)

    def _claim(self, tokens: list[int], keep: int) -> Slot:
        slot = self.slots.claim(self._client, self._prompt.tokens, self._prompt.fixed, self._room)
        self.slots.cut(slot, min(common_start(slot.tokens, tokens), keep))
        return slot

    def _append(self, slot: Slot, tokens: list[int], outputs: int) -> list[Logits]:
        # A wanted batch always runs to its end: fast typing would otherwise starve a cold prompt.
        abort = self._interrupted if self._lane == "background" else None
        affordable = (BACKGROUND_BATCH_MS if abort else BATCH_MS) / self._prompt_token_ms
        size = min(max(2 ** round(math.log2(affordable)), 8), self._context.batch_tokens)
        logits: list[Logits] = []
        # The next key comes back to one of these, so a recurrent model's batch must end there.
        stops = (self._prompt.fixed, len(self._prompt.tokens)) if self._context.recurrent else ()
        while (start := len(slot.tokens)) < len(tokens):
            self._stop_if_interrupted()
            batch = tokens[start : min([start + size, *(stop for stop in stops if stop > start)])]
            wanted = max(0, start + len(batch) - (len(tokens) - outputs))
            logits += self._context.evaluate([Run(slot.sequence, start, batch, wanted)], abort)
            slot.tokens += batch
            of_prompt = min(len(batch), max(0, len(self._prompt.tokens) - start))
            if of_prompt:
                self.slots.checkpoint(slot)
            self._usage.prompt_evaluated += of_prompt
            self._usage.answer_evaluated += len(batch) - of_prompt
        return logits

    def _stop_if_interrupted(self) -> None:
        if self._interrupted():
            raise Interrupted

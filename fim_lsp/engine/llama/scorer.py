"""Gives next-token distributions from a cache, or else from as few evaluations as possible."""

import math
from collections import OrderedDict
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from fim_lsp.common import common_start
from fim_lsp.engine.decode.model import Distribution, Tokens
from fim_lsp.engine.interface import MAX_CANDIDATES, Caller, Interrupted, ModelInfo, Usage
from fim_lsp.engine.llama.context import Context, Logits, Run
from fim_lsp.engine.llama.parking import Parking
from fim_lsp.engine.llama.slot import CHECKPOINTS, SEQUENCE, Slot
from fim_lsp.prompt.encoder import Prompt

CACHE_BYTES = 32 << 20
# Healing and drafts run a little ahead of the answer.
SPARE_CELLS = 32
BRANCHES = range(1 + CHECKPOINTS, 1 + CHECKPOINTS + 2 * MAX_CANDIDATES)
SEQUENCES = BRANCHES.stop
# A cancel waits for the current batch, so a batch must be short.
BATCH_MS = 350.0
# An aborted batch is lost, so the first background batch must fit in a short pause.
BACKGROUND_BATCH_MS = 160.0


class Softmax:
    def __init__(self, logits: Logits) -> None:
        """It is lazy, since the logits after a wrong draft are never used."""
        self._logits = logits

    @cached_property
    def probabilities(self) -> Distribution:
        weights = self._logits  # It works in place, since allocating costs more than the sums.
        weights -= weights.max()
        # The floor keeps denormals, which are slow, and zeros, which have no logarithm, away.
        np.exp(np.maximum(weights, -60, out=weights), out=weights)
        weights *= 1 / weights.sum()
        return weights


class Scorer:
    def __init__(self, context: Context, parking: Parking, info: ModelInfo) -> None:
        self._context = context
        self.slot = Slot(context, parking)
        self._cache: OrderedDict[Tokens, Softmax] = OrderedDict()
        self._branches: dict[Tokens, int] = {}
        self._info = info

    def begin(self, prompt: Prompt, caller: Caller) -> Usage:
        """Later calls continue this prompt, and count in the result."""
        self._prompt, self._caller = prompt, caller
        # The frame is hashed once, since a request looks up every token of its answer so far.
        self._key = (hash(tuple(prompt.tokens[: prompt.fixed])), *prompt.tokens[prompt.fixed :])
        self._usage = Usage(prompt_tokens=len(prompt.tokens))
        self.drop_branches()
        return self._usage

    def drop_branches(self) -> None:
        for sequence in self._branches.values():
            self._context.cut(sequence, 0)
        self._branches = {}

    def warm(self) -> None:
        self.after(())
        self._evaluate(self._prompt.tokens, 0)  # Cached logits may have outlived the KV state.

    def after(self, answer: Tokens, draft: Callable[[], list[int]] = list) -> Distribution:
        """On a cache miss the draft is evaluated in the same batch, and is cached too."""
        key = (*self._key, *answer)
        if key not in self._cache:
            guess = draft()
            self._usage.drafts_evaluated += len(guess)
            self._usage.answer_evaluated -= len(guess)
            tokens = [*self._prompt.tokens, *answer, *guess]
            for i, logits in enumerate(self._evaluate(tokens, len(guess) + 1)):
                self._cache[(*key, *guess[:i])] = Softmax(logits)
                if len(self._cache) > CACHE_BYTES // logits.nbytes:
                    self._cache.popitem(last=False)
        self._cache.move_to_end(key)
        return self._cache[key].probabilities

    def wait_ms(self, answer: Tokens) -> float:
        return 0 if (*self._key, *answer) in self._cache else self._info.answer_token_ms

    def after_each(self, answers: Sequence[Tokens]) -> list[Distribution]:
        """Evaluates one batch. Each answer extends one of the last call's, or the prompt."""
        self._stop_if_interrupted()
        prompt, old = self._prompt.tokens, self._branches
        if not old:
            self._evaluate(prompt, 0)
        free = [sequence for sequence in BRANCHES if sequence not in old.values()]
        self._branches = dict(zip(answers, free, strict=False))
        runs = []
        for answer, sequence in self._branches.items():
            known = len(answer) - 1 if answer[:-1] in old else 0
            self._context.copy(old[answer[:-1]] if known else SEQUENCE, sequence)
            runs.append(Run(sequence, len(prompt) + known, answer[known:], 1))
            self._usage.answer_evaluated += len(answer) - known
        for sequence in old.values():
            self._context.cut(sequence, 0)
        return [Softmax(logits).probabilities for logits in self._context.evaluate(runs)]

    def _evaluate(self, tokens: list[int], outputs: int) -> list[Logits]:
        """Makes the slot hold exactly these tokens, and gives the logits of the last `outputs`."""
        prompt, caller, silent = self._prompt, self._caller, len(tokens) - outputs
        slot = self.slot
        slot.claim(caller.client, prompt)
        slot.cut(min(common_start(slot.tokens, tokens), silent))
        # A waited batch always runs to its end, or fast typing would starve a cold prompt.
        abort = caller.interrupted if caller.lane == "background" else None
        affordable = (BACKGROUND_BATCH_MS if abort else BATCH_MS) / self._info.prompt_token_ms
        least = size = min(max(2 ** round(math.log2(affordable)), 8), self._context.batch_tokens)
        logits: list[Logits] = []
        # The next key comes back to one of these, so a recurrent model's batch must end there.
        stops = (prompt.fixed, len(prompt.tokens)) if self._context.recurrent else ()
        while (start := len(slot.tokens)) < len(tokens):
            self._stop_if_interrupted()
            batch = tokens[start : min([start + size, *(stop for stop in stops if stop > start)])]
            wanted = max(0, start + len(batch) - silent)
            logits += self._context.evaluate([Run(SEQUENCE, start, batch, wanted)], abort)
            slot.tokens += batch
            if abort:
                # A pause that has lasted will likely go on, and larger batches are quicker. Near
                # the end they shrink again, since a key would wait for all that is lost.
                half = (len(tokens) - len(slot.tokens)) // 2 // least * least
                size = max(least, min(2 * size, self._context.batch_tokens, half))
            of_prompt = min(len(batch), max(0, len(prompt.tokens) - start))
            if of_prompt:
                slot.checkpoint()
            self._usage.prompt_evaluated += of_prompt
            self._usage.answer_evaluated += len(batch) - of_prompt
        return logits

    def _stop_if_interrupted(self) -> None:
        if self._caller.interrupted():
            raise Interrupted

"""Runs the self-check on a loaded model, beside the prompt that the KV cache holds."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

from filelock import FileLock, Timeout

from fim_lsp.engine.interface import Interrupted, KnownHole, SelfCheck
from fim_lsp.engine.llama.context import MAX_OUTPUTS, Context
from fim_lsp.engine.llama.likelihood import Reader, log_chance_of_end, log_likelihood
from fim_lsp.engine.llama.scorer import BRANCHES, Scorer
from fim_lsp.engine.selfcheck import Loss, SelfCheckFile, judge
from fim_lsp.errors import UserError
from fim_lsp.prompt.encoder import Encoder
from fim_lsp.prompt.layouts import ARRANGEMENTS, Arrangement
from fim_lsp.prompt.vocabulary import Vocabulary

# Beams are the only other users of this sequence, and none outlives its request.
SEQUENCE = BRANCHES.start
# A family without a middle token has only some of the layouts. The others fill no hole.
IMPOSSIBLE = Loss(middle=100, end=0, chars=1)


class Checker:
    def __init__(
        self,
        path: Path,
        holes: Sequence[KnownHole],
        context: Context,
        scorer: Scorer,
        vocabulary: Vocabulary,
    ) -> None:
        self._holes, self._file = holes, SelfCheckFile(path)
        self._context, self._scorer, self._vocabulary = context, scorer, vocabulary
        # These outlive an interruption, which so loses one hole at most.
        self._losses: dict[tuple[Arrangement, int], Loss] = {}

    def run(self, encoder: Encoder, interrupted: Callable[[], bool]) -> SelfCheck:
        reader = Reader(self._context, MAX_OUTPUTS, SEQUENCE, interrupted)

        def measure(arrangement: Arrangement, hole: int) -> Loss:
            if (arrangement, hole) not in self._losses:
                if interrupted():  # A GPU does not abort a batch.
                    raise Interrupted
                self._losses[arrangement, hole] = self._loss(reader, encoder, arrangement, hole)
            return self._losses[arrangement, hole]

        self._scorer.drop_branches()
        try:
            found = judge(measure, len(self._holes))
        finally:
            self._context.cut(SEQUENCE, 0)  # Its cells would slow every key.
        self._file.write(found)
        return found

    def run_alone(self, encoder: Encoder, interrupted: Callable[[], bool]) -> SelfCheck | None:
        """Takes another engine's result for the file. None while one is still working on it."""
        with ExitStack() as stack:
            try:
                stack.enter_context(FileLock(self._file.path.with_suffix(".lock"), blocking=False))
            except Timeout:
                return None
            except OSError:
                pass  # No result can be kept there either, so this engine needs its own.
            return self._file.read() or self.run(encoder, interrupted)

    def _loss(self, reader: Reader, encoder: Encoder, arrangement: Arrangement, hole: int) -> Loss:
        known, vocabulary = self._holes[hole], self._vocabulary
        try:
            prompt = encoder.encode(known.holes[ARRANGEMENTS.index(arrangement)])
        except UserError:
            return IMPOSSIBLE
        answer = vocabulary.encode(prompt.pending.decode() + known.middle)
        tokens = [*prompt.tokens, *answer]
        if len(self._scorer.slot.tokens) + len(tokens) > self._context.cells:
            self._scorer.slot.empty()  # It is parked, so the next key copies it back.
        middle = -log_likelihood(reader, prompt, answer, vocabulary)
        return Loss(middle, -log_chance_of_end(reader, tokens, vocabulary), len(known.middle))

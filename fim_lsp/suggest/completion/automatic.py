"""A suggestion while the user types: one answer, cut where the model becomes unsure."""

from fim_lsp.context.cursor import CursorContext
from fim_lsp.context.thread import off_loop
from fim_lsp.engine.interface import Complete
from fim_lsp.prompt.hole import Hole
from fim_lsp.settings import Settings
from fim_lsp.suggest.completion.names import finish_name
from fim_lsp.suggest.completion.sender import Decode
from fim_lsp.suggest.postprocess.fit import Fit, fit


def request(context: CursorContext, hole: Hole, settings: Settings, drafts: str) -> Complete:
    return Complete(
        hole,
        context.stop_condition(),
        settings.max_tokens,
        confidence=0.73 - 0.6 * settings.eagerness,
        # A wrong end spoils a right start, and the rest is offered after accepting anyway.
        further_confidence=0.93 - 0.56 * settings.eagerness,
        deadline_ms=settings.latency_ms,
        drafts=drafts,
    )


async def complete(context: CursorContext, request: Complete, decode: Decode) -> list[Fit]:
    answer = (await decode(request))[0]
    return [await off_loop(lambda: fit(finish_name(answer, context, request.confidence), context))]

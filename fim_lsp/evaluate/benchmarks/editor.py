"""Fills a HumanEval hole as an editor does when asked by hand, through the server's whole path."""

import asyncio
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager

from fim_lsp.catalog.locate import locate
from fim_lsp.context.project import Project
from fim_lsp.engine.client.process import Watcher, running_engine
from fim_lsp.evaluate.benchmarks.humaneval import Filler, Filling, Problem
from fim_lsp.evaluate.model import describe
from fim_lsp.evaluate.prompts import Style
from fim_lsp.evaluate.runs import ModelRecord
from fim_lsp.settings import Settings
from fim_lsp.suggest.suggester import Suggester
from fim_lsp.syntax.languages import PYTHON
from fim_lsp.workspace.documents import Document, Snapshot

_LINE_SETS = ("SingleLine", "MultiLine")


@contextmanager
def editor_path(settings: Settings, watcher: Watcher) -> Iterator[Filler]:
    async def ask(problem: Problem) -> Filling:
        # In an editor, missing lines are an empty line with the cursor on it.
        text = problem.filled("\n" if problem.task_id.startswith(_LINE_SETS) else "")
        document = Document("untitled:solution.py", PYTHON, text)
        suggester = Suggester(engine, settings, Project())
        outcome = await suggester.suggest(Snapshot(document, len(problem.prompt), invoked=True))
        suggester.rest()
        usage, best = outcome.usage, next(iter(outcome.edits), None)
        return Filling(
            [best.applied_to(text) if best else text],
            [best.text if best else ""],
            evaluated=usage.prompt_evaluated + usage.answer_evaluated + usage.drafts_evaluated,
            reused=max(usage.prompt_tokens - usage.prompt_evaluated, 0),
        )

    with asyncio.Runner() as loop:
        stack = AsyncExitStack()
        try:
            engine = loop.run(stack.enter_async_context(running_engine(settings.engine, watcher)))
            info = loop.run(engine.ready())
            anchor = settings.anchor_lines if settings.layout == "anchored" else None
            if info.endpoint:  # Its weights cannot be hashed from here.
                name = f"{info.name} at {info.endpoint}"
                record = ModelRecord(name=name, sha256="", threads=0, gpu=False)
            else:
                record = describe(locate(settings.model, watcher.loading), info.threads, info.gpu)
            yield Filler(
                lambda _, problem: loop.run(ask(problem)),
                record,
                f"editor, {Style(settings.layout, False, anchor)}",
                settings.model_dump(exclude={"model"}),
            )
        finally:
            loop.run(stack.aclose())

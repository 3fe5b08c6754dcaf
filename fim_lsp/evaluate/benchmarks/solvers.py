"""The ways to fill a HumanEval hole: the raw model, the editor's whole path, or no model."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, contextmanager
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from fim_lsp.catalog.locate import locate
from fim_lsp.context.project import Project
from fim_lsp.engine.client.process import Watcher, running_engine
from fim_lsp.engine.llama.sampling import Sampling
from fim_lsp.evaluate.datasets.humaneval import Problem
from fim_lsp.evaluate.model import Middle, RawModel, describe
from fim_lsp.evaluate.prompts import Style
from fim_lsp.evaluate.runs import ModelRecord
from fim_lsp.settings import Settings
from fim_lsp.suggest.suggester import Suggester
from fim_lsp.syntax.languages import PYTHON
from fim_lsp.workspace.documents import Document, Snapshot

_LINE_SETS = ("SingleLine", "MultiLine")


@dataclass(frozen=True)
class Solution:
    # These are the whole programs, and the text that was inserted into each.
    programs: list[str]
    texts: list[str]
    # Only the raw model reports how each middle ended, and how likely it was.
    middles: list[Middle] | None = None
    evaluated: int = 0
    reused: int = 0
    cut: bool = False


@dataclass(frozen=True)
class Solver:
    # The first argument seeds any sampling.
    solve: Callable[[list[int], Problem], Solution]
    model: ModelRecord | None
    label: str
    settings: dict[str, Any]


@contextmanager
def open_solver(
    fill: str, settings: Settings, heal: bool | None, how: Sampling, context: int, watcher: Watcher
) -> Iterator[Solver]:
    if fill == "raw":
        model = RawModel(settings.engine, context, watcher.loading, how)
        yield _raw_model(model, Style.of(settings.arrangement, heal), how)
    elif fill == "editor":
        yield from _editor_path(settings, watcher)
    else:
        # These check the harness: the set's own middles should pass, and empty ones fail.
        def given(_: list[int], problem: Problem) -> Solution:
            middle = problem.canonical_solution if fill == "canonical" else ""
            return Solution([problem.filled(middle)], [middle])

        yield Solver(given, None, f"{fill} middles", {})


def _raw_model(model: RawModel, style: Style, how: Sampling) -> Solver:
    def solve(seed: list[int], problem: Problem) -> Solution:
        evaluated, reused = model.reader.evaluated, model.reader.reused
        prompt, cut = model.prompt(problem.prompt, problem.suffix, style, how.max_tokens)
        middles = model.write(prompt, how, np.random.default_rng(seed))
        texts = [middle.text for middle in middles]
        evaluated, reused = model.reader.evaluated - evaluated, model.reader.reused - reused
        return Solution(list(map(problem.filled, texts)), texts, middles, evaluated, reused, cut)

    label = str(style) + (f", {how.samples} at {how.temperature:g}" if how.temperature else "")
    settings = asdict(style) | asdict(how) | {"context": model.context}
    return Solver(solve, model.record, label, settings)


def _editor_path(settings: Settings, watcher: Watcher) -> Iterator[Solver]:
    async def ask(problem: Problem) -> Solution:
        # In an editor, missing lines are an empty line with the cursor on it.
        text = problem.filled("\n" if problem.task_id.startswith(_LINE_SETS) else "")
        document = Document("untitled:solution.py", PYTHON, text)
        suggester = Suggester(engine, settings, Project())
        outcome = await suggester.suggest(Snapshot(document, len(problem.prompt), invoked=True))
        suggester.rest()
        usage, best = outcome.usage, next(iter(outcome.edits), None)
        return Solution(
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
            if info.endpoint:  # Its weights cannot be hashed from here.
                name = f"{info.name} at {info.endpoint}"
                record = ModelRecord(name=name, sha256="", threads=0, gpu=False)
            else:
                record = describe(locate(settings.model, watcher.loading), info.threads, info.gpu)
            served = settings.as_served(info.self_check)
            label = f"editor, {Style.of(served.arrangement, heal=False)}"
            values = served.model_dump(exclude={"model", "next_edit"})
            if settings.context_tokens is None:
                del values["context_tokens"]  # Runs from before this setting must still resume.
            yield Solver(lambda _, problem: loop.run(ask(problem)), record, label, values)
        finally:
            loop.run(stack.aclose())

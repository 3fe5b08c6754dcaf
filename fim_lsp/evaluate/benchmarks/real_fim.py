"""Real-FIM-Eval (Gong et al. 2025): the perplexity of the lines that real commits wrote."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path

from fim_lsp.evaluate.datasets.real_fim import Example
from fim_lsp.evaluate.datasets.rows import Data
from fim_lsp.evaluate.model import RawModel, Score
from fim_lsp.evaluate.prompts import Style
from fim_lsp.evaluate.runs import Job, Plan, Result
from fim_lsp.settings import Settings


def run(
    data: Data[Example], settings: Settings, heal: bool | None, context: int, plan: Plan
) -> Path:
    model = RawModel(settings.engine, context, plan.progress)
    job = bare_job(model, Style.of(settings.arrangement, heal))
    return plan.run("real-fim", data, model.record, job)[0]


def bare_job(model: RawModel, style: Style, typing_seed: int | None = None) -> Job[Example]:
    """With a seed, the middle is the rest of a line from a random column."""

    def score(example: Example) -> Score:
        parts = example.parts() if typing_seed is None else example.while_typing(typing_seed)
        return model.score(*parts, style)

    settings = {"context": model.context, "typing": typing_seed is not None}
    return str(style), asdict(style) | settings, partial(measure, model, score)


def measure(
    model: RawModel, score: Callable[[Example], Score], row: int, example: Example
) -> Result:
    return model.timed(
        partial(score, example),
        row,
        id=f"{example.repo or ''}@{example.ref or ''}:{example.path or ''}",
        group=f"{example.repo}@{example.ref}" if example.ref else str(row),
        language=example.lang or "unknown",
        split=example.split,
    )

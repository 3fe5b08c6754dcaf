"""Real-FIM-Eval (Gong et al. 2025): the perplexity of the lines that real commits wrote."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

from fim_lsp.evaluate.datasets.real_fim import Example
from fim_lsp.evaluate.datasets.rows import Data
from fim_lsp.evaluate.model import RawModel
from fim_lsp.evaluate.prompts import Style
from fim_lsp.evaluate.runs import Plan, Result
from fim_lsp.settings import Settings


def run(
    data: Data[Example], settings: Settings, heal: bool | None, context: int, plan: Plan
) -> Path:
    model = RawModel(settings.engine, context, plan.progress)
    return score(data, model, [Style.of(settings, heal)], plan)[0]


def score(
    data: Data[Example], model: RawModel, styles: Sequence[Style], plan: Plan, typing: bool = False
) -> list[Path]:
    def measure(style: Style, row: int, example: Example) -> Result:
        parts = example.while_typing(plan.seed) if typing else example.parts()
        return model.timed(
            partial(model.score, *parts, style),
            row,
            id=f"{example.repo or ''}@{example.ref or ''}:{example.path or ''}",
            group=f"{example.repo}@{example.ref}" if example.ref else str(row),
            language=example.lang or "unknown",
            split=example.split,
        )

    settings = {"context": model.context, "typing": typing}
    jobs = [(str(style), asdict(style) | settings, partial(measure, style)) for style in styles]
    return plan.run("real-fim", data, model.record, *jobs)

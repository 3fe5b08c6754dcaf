"""Measures the next-token loss on a folder of code, which FIM training should not raise."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from pydantic import BaseModel

from fim_lsp.evaluate.datasets.rows import Data
from fim_lsp.evaluate.datasets.sources import benchmark_language
from fim_lsp.evaluate.folder import Folder
from fim_lsp.evaluate.model import RawModel
from fim_lsp.evaluate.runs import Plan, Result
from fim_lsp.settings import Settings


class Piece(BaseModel):
    path: str
    line: int
    language: str
    text: str


def run(folder: Path, chars: int, settings: Settings, context: int, plan: Plan) -> Path:
    data = Data(folder.resolve().name, partial(_pieces, folder, chars))
    model = RawModel(settings.engine, context, plan.progress, needs_fim=False)

    def measure(row: int, piece: Piece) -> Result:
        score = partial(model.score_left_to_right, piece.text)
        name = f"{piece.path}:{piece.line}"
        return model.timed(score, row, id=name, group=piece.path, language=piece.language)

    job = "left to right", {"chars": chars, "context": model.context}, measure
    return plan.run("left-to-right", data, model.record, job)[0]


def _pieces(root: Path, chars: int) -> Iterator[Piece]:
    """Divides files by characters, so that models with other tokenizers get the same pieces."""
    for path, grammar, text in Folder(root).read_all():
        language, start, line = benchmark_language(grammar), 0, 1
        while start < len(text):
            end = start + chars
            if end < len(text):
                end = text.rfind("\n", start, end) + 1 or end
            yield Piece(path=path, line=line, language=language, text=text[start:end])
            start, line = end, line + text.count("\n", start, end)

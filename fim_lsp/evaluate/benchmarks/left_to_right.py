"""The plain next-token loss on a folder of code: what FIM training should leave unharmed."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from pydantic import BaseModel

from fim_lsp.evaluate.benchmarks.real_fim import timed
from fim_lsp.evaluate.datasets.rows import Data
from fim_lsp.evaluate.datasets.sources import benchmark_language
from fim_lsp.evaluate.folder import Folder, resolve_folder
from fim_lsp.evaluate.model import RawModel
from fim_lsp.evaluate.runs import Plan, Result


class Piece(BaseModel):
    path: str
    line: int
    language: str
    text: str


def load(folder: Path, chars: int) -> Data[Piece]:
    """Files are divided by characters, so that models with other tokenizers get the same pieces."""
    root = resolve_folder(folder)
    return Data(root.name, partial(_pieces, root, chars))


def run(data: Data[Piece], model: RawModel, chars: int, plan: Plan) -> Path:
    def measure(row: int, piece: Piece) -> Result:
        score = partial(model.score_left_to_right, piece.text)
        name = f"{piece.path}:{piece.line}"
        return timed(model, score, row, id=name, group=piece.path, language=piece.language)

    settings = {"chars": chars, "context": model.context}
    header = plan.header("left-to-right", data, model.record, "left to right", settings)
    return plan.carry_out(data, [(header, measure)])[0]


def _pieces(root: Path, chars: int) -> Iterator[Piece]:
    for path, grammar, text in Folder(root).read_all():
        language, start, line = benchmark_language(grammar), 0, 1
        while start < len(text):
            end = start + chars
            if end < len(text):
                end = text.rfind("\n", start, end) + 1 or end
            yield Piece(path=path, line=line, language=language, text=text[start:end])
            start, line = end, line + text.count("\n", start, end)

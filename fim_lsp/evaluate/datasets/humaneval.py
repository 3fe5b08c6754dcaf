"""Reads the problems of HumanEval-Infilling."""

from functools import partial
from pathlib import Path

from pydantic import BaseModel

from fim_lsp.catalog.hub import download_dataset
from fim_lsp.errors import UserError
from fim_lsp.evaluate.datasets.rows import Data, read_rows

HUB = "loubnabnl/humaneval_infilling"
SETS = {
    "single-line": "HumanEval-SingleLineInfilling.jsonl",
    "multi-line": "HumanEval-MultiLineInfilling.jsonl",
    "random-span": "HumanEval-RandomSpanInfilling.jsonl",
    "random-span-light": "HumanEval-RandomSpanInfillingLight.jsonl",
}


class Problem(BaseModel):
    task_id: str
    entry_point: str
    prompt: str
    suffix: str
    canonical_solution: str
    test: str

    def filled(self, middle: str) -> str:
        return self.prompt + middle + self.suffix


def load(name: str | None, source: Path | None) -> Data[Problem]:
    """`source` is one set's file, or a folder that holds the published ones."""
    if source and not source.is_dir():
        known = next((key for key, file in SETS.items() if source.name.startswith(file)), None)
        if name and known and name != known:
            raise UserError(f"{source} holds the {known} set, not {name}. Leave --set out.")
        return Data(known or source.name, partial(read_rows, [source], Problem))
    name = name or "single-line"
    file, in_hub = SETS[name], f"data/{SETS[name]}"
    found = sorted(source.glob(f"**/{file}*")) if source else [download_dataset(HUB, in_hub)]
    if not found:
        raise UserError(f"{source} holds no {file}[.gz]. Give the file with --data.")
    return Data(name, partial(read_rows, found[:1], Problem))

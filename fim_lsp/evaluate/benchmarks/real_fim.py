"""Real-FIM-Eval (Gong et al. 2025): the perplexity of the lines that real commits wrote."""

import random
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

from pydantic import BaseModel

from fim_lsp.catalog.hub import download_dataset
from fim_lsp.errors import UserError
from fim_lsp.evaluate.datasets.rows import Data, read_rows
from fim_lsp.evaluate.model import RawModel, Score
from fim_lsp.evaluate.prompts import Style
from fim_lsp.evaluate.runs import Plan, Result

HUB = "gonglinyuan/real_fim_eval"
FILES = {"add": "add/test.jsonl.gz", "edit": "edit/test.jsonl.gz"}
ORIGINAL, DIVIDER, UPDATED = "<<<<<<< ORIGINAL\n", "=======\n", ">>>>>>> UPDATED\n"


class Example(BaseModel):
    """`prompt + canonical_solution + suffix` is the file as it was committed."""

    repo: str | None = None
    ref: str | None = None
    path: str | None = None
    prompt: str
    suffix: str
    canonical_solution: str
    lang: str | None = None
    to_remove: str | None = None

    @property
    def split(self) -> str:
        return "edit" if self.to_remove else "add"

    def parts(self) -> tuple[str, str, str]:
        """Prefix, middle and suffix. An edit is the second half of a merge conflict."""
        if not self.to_remove:
            return self.prompt, self.canonical_solution, self.suffix
        conflict = ORIGINAL + self.to_remove.removesuffix("\n") + "\n" + DIVIDER
        return self.prompt + conflict, self.canonical_solution, UPDATED + self.suffix

    def while_typing(self, seed: int) -> tuple[str, str, str]:
        """As the server meets it: the cursor is somewhere in the first line, and the rest is due.

        Line ends are LF, the last one belongs to the suffix, and an edit's old lines are gone.
        """
        prefix, middle, suffix = (
            part.replace("\r\n", "\n").removeprefix("\ufeff")
            for part in (self.prompt, self.canonical_solution, self.suffix)
        )
        line = re.search(r"\S.*", middle)
        if not line:
            return prefix, "", suffix
        cursor = random.Random(f"{seed} {middle}").randrange(*line.span())
        return prefix + middle[:cursor], middle[cursor : line.end()], "\n" + suffix


def load(sources: Sequence[Path], split: str | None, name: str | None = None) -> Data[Example]:
    """Each source is a file, or a folder laid out like the published set. None: the hub."""
    files = [file for key, file in FILES.items() if split in (None, key)]
    paths = [] if sources else [download_dataset(HUB, file) for file in files]
    for source in sources:
        inside = [source / file for file in files if (source / file).exists()]
        if source.is_dir() and not inside:
            raise UserError(
                f"{source} holds no {' or '.join(files)}. Make them with `fim-lsp eval build`."
            )
        paths += inside or [source]
    name = name or " + ".join(source.resolve().name for source in sources) or HUB
    return Data(
        f"{name} ({split})" if split else name,
        lambda: (row for row in read_rows(paths, Example) if split in (None, row.split)),
    )


def timed(model: RawModel, score: Callable[[], Score], row: int, **names: str) -> Result:
    evaluated, reused, start = model.reader.evaluated, model.reader.reused, time.perf_counter()
    figures = score()._asdict() | {
        "ms": round(1000 * (time.perf_counter() - start), 1),
        "evaluated": model.reader.evaluated - evaluated,
        "reused": model.reader.reused - reused,
    }
    return Result.model_validate({"row": row} | names | figures)


def run(
    data: Data[Example], model: RawModel, styles: Sequence[Style], plan: Plan, typing: bool = False
) -> list[Path]:
    def measure(style: Style, row: int, example: Example) -> Result:
        parts = example.while_typing(plan.seed) if typing else example.parts()
        return timed(
            model,
            partial(model.score, *parts, style),
            row,
            id=f"{example.repo or ''}@{example.ref or ''}:{example.path or ''}",
            group=f"{example.repo}@{example.ref}" if example.ref else str(row),
            language=example.lang or "unknown",
            split=example.split,
        )

    jobs = []
    for style in styles:
        settings = asdict(style) | {"context": model.context, "typing": typing}
        header = plan.header("real-fim", data, model.record, str(style), settings)
        jobs.append((header, partial(measure, style)))
    return plan.carry_out(data, jobs)

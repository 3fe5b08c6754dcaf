"""HumanEval-Infilling (Bavarian et al. 2022): a middle counts if the program passes its tests."""

import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from pydantic import BaseModel

from fim_lsp.catalog.hub import download_dataset
from fim_lsp.engine.llama.sampling import Sampling
from fim_lsp.errors import UserError
from fim_lsp.evaluate.benchmarks.sandbox import Sandbox
from fim_lsp.evaluate.datasets.rows import Data, read_rows
from fim_lsp.evaluate.model import Middle, RawModel
from fim_lsp.evaluate.prompts import Style
from fim_lsp.evaluate.runs import ModelRecord, Plan, Result
from fim_lsp.evaluate.stats import pass_at_k

HUB = "loubnabnl/humaneval_infilling"
SETS = {
    "single-line": "HumanEval-SingleLineInfilling.jsonl",
    "multi-line": "HumanEval-MultiLineInfilling.jsonl",
    "random-span": "HumanEval-RandomSpanInfilling.jsonl",
    "random-span-light": "HumanEval-RandomSpanInfillingLight.jsonl",
}
KS = (1, 5, 10, 100)


class Problem(BaseModel):
    task_id: str
    entry_point: str
    prompt: str
    suffix: str
    canonical_solution: str
    test: str

    def filled(self, middle: str) -> str:
        return self.prompt + middle + self.suffix


@dataclass(frozen=True)
class Filling:
    # Whole programs, and the text that each got.
    programs: list[str]
    texts: list[str]
    # What only the raw model tells.
    middles: list[Middle] | None = None
    evaluated: int = 0
    reused: int = 0
    cut: bool = False


@dataclass(frozen=True)
class Filler:
    fill: Callable[[int, Problem], Filling]
    model: ModelRecord | None
    label: str
    settings: dict[str, Any]


def load(name: str | None, source: Path | None) -> Data[Problem]:
    """`source` is one set's file, or a folder that holds the published ones."""
    if source and not source.is_dir():
        known = next((key for key, file in SETS.items() if source.name.startswith(file)), None)
        if name and known and name != known:
            raise UserError(f"{source} holds the {known} set, not {name}. Leave --set out.")
        return Data(known or source.name, partial(read_rows, [source], Problem))
    name = name or "single-line"
    if source:
        path = next(iter(sorted(source.glob(f"**/{SETS[name]}*"))), None)
        if not path:
            raise UserError(f"{source} holds no {SETS[name]}[.gz]. Give the file with --data.")
    else:
        path = download_dataset(HUB, f"data/{SETS[name]}")
    return Data(name, partial(read_rows, [path], Problem))


def given_middles(canonical: bool) -> Filler:
    """Checks the harness: the set's own middles should pass, and empty ones fail."""

    def fill(_: int, problem: Problem) -> Filling:
        middle = problem.canonical_solution if canonical else ""
        return Filling([problem.filled(middle)], [middle])

    return Filler(fill, None, "canonical middles" if canonical else "empty middles", {})


def raw_model(model: RawModel, style: Style, how: Sampling, seed: int) -> Filler:
    def fill(row: int, problem: Problem) -> Filling:
        evaluated, reused = model.reader.evaluated, model.reader.reused
        prompt, cut = model.prompt(problem.prompt, problem.suffix, style, how.max_tokens)
        # Seeded by the row, so that a resumed run draws what an unbroken one would.
        middles = model.write(prompt, how, np.random.default_rng([seed, row]))
        texts = [middle.text for middle in middles]
        return Filling(
            [problem.filled(text) for text in texts],
            texts,
            middles,
            model.reader.evaluated - evaluated,
            model.reader.reused - reused,
            cut,
        )

    label = str(style) + (f", {how.samples} at {how.temperature:g}" if how.temperature else "")
    settings = asdict(style) | asdict(how) | {"context": model.context}
    return Filler(fill, model.record, label, settings)


def best_of(middles: list[Middle]) -> int:
    """A middle without EOT failed to join the suffix, however likely its tokens were."""
    ranks = [(middle.ended, middle.mean_log_probability) for middle in middles]
    return ranks.index(max(ranks))


def run(data: Data[Problem], filler: Filler, sandbox: Sandbox, plan: Plan) -> Path:
    def measure(row: int, problem: Problem) -> Result:
        start = time.perf_counter()
        filling = filler.fill(row, problem)
        ms = 1000 * (time.perf_counter() - start)
        scores, verdicts = _judge(problem, filling, sandbox)
        return Result(
            row=row,
            id=problem.task_id,
            group=problem.task_id.rpartition("/")[0] or problem.task_id,
            ms=round(ms, 1),
            evaluated=filling.evaluated,
            reused=filling.reused,
            cut=filling.cut,
            scores=scores,
            attempts=list(zip(filling.texts, verdicts, strict=True)),
        )

    settings = filler.settings | {"timeout": sandbox.seconds}
    header = plan.header("humaneval", data, filler.model, filler.label, settings)
    return plan.carry_out(data, [(header, measure)])[0]


def _judge(
    problem: Problem, filling: Filling, sandbox: Sandbox
) -> tuple[dict[str, float], list[str]]:
    def verdict(program: str) -> str:
        return sandbox.run(f"{program}\n{problem.test}\ncheck({problem.entry_point})\n")

    verdicts = [verdict(program) for program in filling.programs]
    count, passed = len(verdicts), verdicts.count("passed")
    scores = {f"pass@{k}": pass_at_k(count, passed, k) for k in sorted({*KS, count}) if k <= count}
    canonical = problem.filled(problem.canonical_solution)
    scores["exact_match"] = fmean(program == canonical for program in filling.programs)
    if middles := filling.middles:
        scores["eot_rate"] = fmean(middle.ended for middle in middles)
        if count > 1:
            scores["best_of_n"] = verdicts[best_of(middles)] == "passed"
        if problem.task_id.startswith("SingleLine"):
            # Harnesses that know the answer's length stop here, which forgives running on.
            lines = (problem.filled(text.partition("\n")[0] + "\n") for text in filling.texts)
            scores["first_line_pass@1"] = fmean(verdict(line) == "passed" for line in lines)
    return scores, verdicts

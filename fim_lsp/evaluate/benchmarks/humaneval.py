"""HumanEval-Infilling (Bavarian et al. 2022): a middle counts if the program passes its tests."""

import time
from pathlib import Path
from statistics import fmean

from fim_lsp.estimates import pass_at_k
from fim_lsp.evaluate.benchmarks.sandbox import Sandbox
from fim_lsp.evaluate.benchmarks.solvers import Solution, Solver
from fim_lsp.evaluate.datasets.humaneval import Problem
from fim_lsp.evaluate.datasets.rows import Data
from fim_lsp.evaluate.model import Middle
from fim_lsp.evaluate.runs import Plan, Result

KS = (1, 5, 10, 100)


def best_of(middles: list[Middle]) -> int:
    """Prefers middles that ended with EOT, since the others failed to join the suffix."""
    ranks = [(middle.ended, middle.mean_log_probability) for middle in middles]
    return ranks.index(max(ranks))


def run(data: Data[Problem], solver: Solver, sandbox: Sandbox, plan: Plan) -> Path:
    def measure(row: int, problem: Problem) -> Result:
        start = time.perf_counter()
        # Each row has its own seed, so that a resumed run draws what an unbroken one would.
        solution = solver.solve([plan.seed, row], problem)
        ms = 1000 * (time.perf_counter() - start)
        scores, verdicts = _judge(problem, solution, sandbox)
        return Result(
            row=row,
            id=problem.task_id,
            group=problem.task_id.rpartition("/")[0] or problem.task_id,
            ms=round(ms, 1),
            evaluated=solution.evaluated,
            reused=solution.reused,
            cut=solution.cut,
            scores=scores,
            attempts=list(zip(solution.texts, verdicts, strict=True)),
        )

    settings = solver.settings | {"timeout": sandbox.seconds}
    return plan.run("humaneval", data, solver.model, (solver.label, settings, measure))[0]


def _judge(
    problem: Problem, solution: Solution, sandbox: Sandbox
) -> tuple[dict[str, float], list[str]]:
    def verdict(program: str) -> str:
        return sandbox.run(f"{program}\n{problem.test}\ncheck({problem.entry_point})\n")

    verdicts = [verdict(program) for program in solution.programs]
    count, passed = len(verdicts), verdicts.count("passed")
    scores = {f"pass@{k}": pass_at_k(count, passed, k) for k in sorted({*KS, count}) if k <= count}
    canonical = problem.filled(problem.canonical_solution)
    scores["exact_match"] = fmean(program == canonical for program in solution.programs)
    if middles := solution.middles:
        scores["eot_rate"] = fmean(middle.ended for middle in middles)
        if count > 1:
            scores["best_of_n"] = verdicts[best_of(middles)] == "passed"
        if problem.task_id.startswith("SingleLine"):
            # Harnesses that know the answer's length stop here, which forgives running on.
            lines = (problem.filled(text.partition("\n")[0] + "\n") for text in solution.texts)
            scores["first_line_pass@1"] = fmean(verdict(line) == "passed" for line in lines)
    return scores, verdicts

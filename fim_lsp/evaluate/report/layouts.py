"""Compares each layout's run with that of the layout in use, and recommends one."""

from dataclasses import dataclass
from pathlib import Path

from fim_lsp.errors import UserError
from fim_lsp.estimates import Estimate, Ratio
from fim_lsp.evaluate.report.summary import Summary, read_results, summarize
from fim_lsp.prompt.layouts import Arrangement, choose


@dataclass(frozen=True)
class LayoutRun:
    arrangement: Arrangement
    summary: Summary
    # This is its perplexity divided by that of the one in use, with a paired interval.
    ratio: Estimate


def compare(paths: dict[Arrangement, Path], current: Arrangement, sample: int) -> list[LayoutRun]:
    baseline = {result.row: result.loss for result in read_results(paths[current], sample)}
    results = []
    for arrangement, path in paths.items():
        difference = Ratio()
        for result in read_results(path, sample):
            if result.chars:
                difference.add(result.group, result.loss - baseline[result.row], result.chars)
        if not difference.rows:
            raise UserError("Every middle in the sample is blank. Raise --sample.")
        results.append(LayoutRun(arrangement, summarize(path, sample), difference.mean().exp()))
    return results


def advise(results: list[LayoutRun], current: Arrangement) -> str:
    ratios = {one.arrangement: one.ratio for one in results}
    if not (best := choose(ratios)):
        return f"Keep your settings ({current}): no layout is clearly better on these holes."
    gain = 1 - ratios[best].value
    if best.keeps_cache_warm:
        return f"Set {best}: perplexity is {gain:.1%} lower than with your settings."
    return f"With {best} perplexity is {gain:.1%} lower, but every key costs a longer read."

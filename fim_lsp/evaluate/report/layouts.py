"""Compares each layout's run with that of the layout in use, and recommends one."""

from dataclasses import dataclass
from pathlib import Path

from fim_lsp.errors import UserError
from fim_lsp.evaluate.prompts import Style
from fim_lsp.evaluate.report.summary import Summary, read_results, summarize
from fim_lsp.evaluate.stats import Estimate, Ratio

# In these layouts typing only appends to the prompt, so the KV cache stays valid.
_FAST = ("anchored", "spm-2")


@dataclass(frozen=True)
class LayoutRun:
    style: Style
    summary: Summary
    # This is its perplexity divided by that of the style in use, with a paired interval.
    ratio: Estimate


def compare(paths: dict[Style, Path], current: Style, sample: int) -> list[LayoutRun]:
    baseline = {result.row: result.loss for result in read_results(paths[current], sample)}
    results = []
    for style, path in paths.items():
        difference = Ratio()
        for result in read_results(path, sample):
            if result.chars:
                difference.add(result.group, result.loss - baseline[result.row], result.chars)
        if not difference.rows:
            raise UserError("Every middle in the sample is blank. Raise --sample.")
        results.append(LayoutRun(style, summarize(path, sample), difference.mean().exp()))
    return results


def advise(results: list[LayoutRun], current: Style) -> str:
    clear = (one for one in results if one.ratio.interval and one.ratio.interval[1] < 1)
    better = sorted(clear, key=lambda one: one.ratio.value)
    if not better:
        return f"Keep your settings ({current}): no layout is clearly better on these holes."
    best = next((one for one in better if one.style.layout in _FAST), better[0])
    change = f'layout = "{best.style.layout}"'
    if best.style.anchor_lines is not None:
        change += f" and anchor_lines = {best.style.anchor_lines}"
    gain = 1 - best.ratio.value
    if best.style.layout in _FAST:
        return f"Set {change}: perplexity is {gain:.1%} lower than with your settings."
    return f"With {change} perplexity is {gain:.1%} lower, but every key costs a longer read."

"""Prints what the `eval` commands found."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import typer
from rich.console import Console
from rich.table import Table
from rich.text import Text

from fim_lsp.errors import UserError
from fim_lsp.evaluate.report.layouts import advise, compare
from fim_lsp.evaluate.report.summary import summarize
from fim_lsp.evaluate.report.tables import Section, as_text, explain_intervals, sections

if TYPE_CHECKING:  # It loads llama.cpp, which `eval report` does without.
    from fim_lsp.evaluate.benchmarks.layouts import Runs

# A pipe has no width, and its reader wants whole lines.
PIPE_COLUMNS = 400


def print_table(cells: list[list[str]]) -> None:
    console = Console()
    if not console.is_terminal:
        console.width = PIPE_COLUMNS
    table = Table(box=None, pad_edge=False)
    for heading in cells[0]:
        table.add_column(Text(heading), overflow="fold")
    for row in cells[1:]:
        table.add_row(*map(Text, row))
    console.print(table)
    console.print()


def print_sections(found: Sequence[Section]) -> None:
    for section in found:
        typer.secho(section.title, bold=True)
        print_table(section.overview())
        if breakdown := section.breakdown():
            print_table(breakdown)
    typer.echo(explain_intervals(figure for section in found for figure in section.figures))


def print_run(path: Path, sample: int | None, as_json: bool) -> None:
    summary = summarize(path, sample)
    if not summary.figures:
        raise UserError("Every middle is empty, so there is nothing to score. Choose other data.")
    if as_json:
        return typer.echo(json.dumps(summary.as_json()))
    print_sections(sections([summary]))
    if summary.verdicts:
        typer.echo(f"Programs: {tally(summary.verdicts)}.")
    if summary.evaluated:
        typer.echo(
            f"The model took {summary.evaluated:,} tokens at {summary.tokens_per_second:,.0f} "
            f"a second; its cache spared {summary.reused:,}."
        )
    return typer.echo(f"Results: {summary.path}")


def print_layouts(runs: "Runs", sample: int, as_json: bool) -> None:
    served, bare = (compare(paths, runs.current, sample) for paths in (runs.served, runs.bare))
    advice = advise(served, runs.current)
    if as_json:
        found = {
            name: [one.summary.as_json() | {"ratio": asdict(one.ratio)} for one in results]
            for name, results in (("served", served), ("runs", bare))
        }
        return typer.echo(json.dumps({"advice": advice} | found))
    cells = [["Layout", "Rows", "Perplexity", "Over that of your settings"]]
    for one in (*served, *bare):
        figures = (as_text(f, False) for f in (one.summary.figures["perplexity"], one.ratio))
        cells.append([one.summary.header.label, str(one.ratio.rows), *figures])
    print_table(cells)
    typer.echo(
        "The served rows have the server's prompt, and decide the advice. Lower is better. "
        + explain_intervals(one.ratio for one in served)
    )
    return typer.echo(advice)


def tally(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in Counter(counts).most_common())

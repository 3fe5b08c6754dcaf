import json

import rich
import typer
from rich.table import Column, Table
from rich.text import Text

from fim_lsp.cli.options import Json
from fim_lsp.stats import Tally, read_stats, stats_file


def stats(as_json: Json = False) -> None:
    """Show how often suggestions were accepted, and how long they took."""
    figures = {model: _figures(tally) for model, tally in read_stats().models.items()}
    if as_json:
        typer.echo(json.dumps(figures))
    elif not figures:
        typer.echo("Nothing is counted yet. Type in an editor that runs fim-lsp.")
    else:
        table = Table("", *(Column(Text(model)) for model in figures), box=None, pad_edge=False)
        for name in _figures(Tally()):
            table.add_row(name.replace("_", " "), *(str(one[name]) for one in figures.values()))
        rich.print(table)
        typer.echo(f"Kept in {stats_file()}, without any code.")


def _figures(tally: Tally) -> dict[str, int]:
    offered = tally.reasons["offered"]
    return {
        "requests": tally.reasons.total(),
        "suggestions": offered,
        "accepted": tally.accepted,
        "accepted_percent": round(100 * tally.accepted / max(offered, 1)),
        "characters_accepted": tally.accepted_characters,
        "median_wait_ms": tally.wait_percentile(0.5),
        "p95_wait_ms": tally.wait_percentile(0.95),
    }

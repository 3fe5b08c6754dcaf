import json

import rich
import typer
from rich.table import Column, Table
from rich.text import Text

from fim_lsp.cli.options import Json
from fim_lsp.stats import Tally, read_stats, stats_file


def stats(as_json: Json = False) -> None:
    """Show how often suggestions were accepted, and how long they took."""
    figures = {model: tally.figures() for model, tally in read_stats().models.items()}
    if as_json:
        typer.echo(json.dumps(figures))
    elif not figures:
        typer.echo("Nothing is counted yet. Type in an editor that runs fim-lsp.")
    else:
        table = Table("", *(Column(Text(model)) for model in figures), box=None, pad_edge=False)
        for name in Tally().figures():
            table.add_row(name.replace("_", " "), *(str(one[name]) for one in figures.values()))
        rich.print(table)
        typer.echo(f"Kept in {stats_file()}, without any code.")

import json
from dataclasses import asdict
from typing import Annotated

import rich
import typer
from rich.table import Table

from fim_lsp.catalog.entries import DEFAULT, entries, entry_named, models_folder
from fim_lsp.catalog.locate import locate
from fim_lsp.cli.options import Json
from fim_lsp.cli.progress import progress_bar
from fim_lsp.engine.machine import recommended_model

app = typer.Typer(help="List, download and remove models.", no_args_is_help=True)
Name = Annotated[str, typer.Argument(help="A name from `fim-lsp models list`.")]


@app.command("list")
def list_models(as_json: Json = False) -> None:
    """Show the catalogue, and what is installed."""
    if as_json:
        rows = [asdict(one) | {"installed": one.path.exists()} for one in entries().values()]
        found = {"default": DEFAULT, "recommended": recommended_model(), "models": rows}
        typer.echo(json.dumps(found))
        return
    table = Table("Name", "GB", "Licence", "For", "Installed", box=None, pad_edge=False)
    table.columns[0].no_wrap = True
    for entry in entries().values():
        name = entry.name + "*" * (entry.name == DEFAULT)
        installed = "yes" if entry.path.exists() else ""
        table.add_row(name, str(entry.gigabytes), entry.licence, entry.use, installed)
    rich.print(table)
    typer.echo(f"* The default. Models are kept in {models_folder()}")


@app.command()
def pull(name: Name = DEFAULT) -> None:
    """Download a model."""
    with progress_bar() as bar:
        path = locate(entry_named(name).name, bar.loading, latest=True)
    typer.echo(f"{name} is in {path}")


@app.command()
def remove(name: Name) -> None:
    """Delete a downloaded model."""
    entry_named(name).remove()
    typer.echo(f"Removed {name}")

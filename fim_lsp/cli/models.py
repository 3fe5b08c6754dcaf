import json
from dataclasses import asdict
from typing import Annotated

import rich
import typer
from rich.table import Table

from fim_lsp.catalog.entries import DEFAULT, entries, entry_named, models_folder, storable_name
from fim_lsp.catalog.leftovers import remove_model
from fim_lsp.catalog.locate import locate
from fim_lsp.cli.options import Json
from fim_lsp.cli.progress import progress_bar
from fim_lsp.engine.machine import recommended_model
from fim_lsp.errors import UserError
from fim_lsp.settings import (
    Settings,
    parse_settings_file,
    read_settings_file,
    settings_file,
    valid_part,
)

app = typer.Typer(help="List, choose, download and remove models.", no_args_is_help=True)
NAME_HELP = "A name from `fim-lsp models list`"


def _saved() -> Settings:
    """A mistake in the file must not keep the user from seeing or getting models."""
    try:
        return valid_part(read_settings_file())
    except UserError as error:
        typer.echo(error, err=True)
        return Settings()


@app.command("list")
def list_models(as_json: Json = False) -> None:
    """Show the catalogue, what is installed, and which model is chosen."""
    saved = _saved()
    chosen = None if saved.endpoint else saved.model
    if as_json:
        rows = [
            asdict(one) | {"installed": one.path.exists(), "chosen": one.name == chosen}
            for one in entries().values()
        ]
        found = {"default": DEFAULT, "recommended": recommended_model(), "models": rows}
        choice = {"chosen": chosen, "endpoint": saved.endpoint, "config": str(settings_file())}
        typer.echo(json.dumps(found | choice))
        return
    table = Table("Name", "GB", "Licence", "For", "Installed", box=None, pad_edge=False)
    table.columns[0].no_wrap = True
    for entry in entries().values():
        name = entry.name + "*" * (entry.name == DEFAULT)
        installed = "yes" if entry.path.exists() else ""
        table.add_row(name, str(entry.gigabytes), entry.licence, entry.use, installed)
    rich.print(table)
    typer.echo(f"* The default. Models are kept in {models_folder()}")
    typer.echo(f"Chosen: {_choice(saved) or 'none'}. To choose, run `fim-lsp models use NAME`.")


def _choice(saved: Settings) -> str | None:
    return f"the server at {saved.endpoint}" if saved.endpoint else saved.model


@app.command()
def use(
    model: Annotated[str, typer.Argument(help=f"{NAME_HELP}, or a GGUF file.")],
    if_unset: Annotated[
        bool, typer.Option("--if-unset", help="Leave a model or an endpoint that is set already.")
    ] = False,
) -> None:
    """Choose the model for every editor and command."""
    from fim_lsp.cli.config_file import store_model

    model, values, path = storable_name(model), parse_settings_file(), settings_file()
    if if_unset and (kept := _choice(valid_part(values))) not in (None, model):
        typer.echo(f"Kept {kept}, as set in {path}. For {model}, run `fim-lsp models use {model}`.")
        return
    store_model(model)
    typer.echo(f"The model is now {model}, as set in {path}.")
    if "endpoint" in values:
        typer.echo("The endpoint there is commented out, so code stays on this machine.")
    if (entry := entries().get(model)) and not entry.path.exists():
        typer.echo(f"It is downloaded ({entry.gigabytes} GB) on first use.")


@app.command()
def pull(name: Annotated[str, typer.Argument(help=f"{NAME_HELP}.")] = DEFAULT) -> None:
    """Download a model, or go on with a download that was stopped."""
    name = entry_named(name).name
    with progress_bar() as bar:
        path = locate(name, bar.logging, latest=True)
    typer.echo(f"{name} is in {path}")
    if name != (_choice(_saved()) or DEFAULT):
        typer.echo(f"To use it, run `fim-lsp models use {name}`.")


@app.command()
def remove(name: Annotated[str, typer.Argument(help=f"{NAME_HELP}.")]) -> None:
    """Delete a model, or the part of it that was downloaded."""
    remove_model(entry := entry_named(name))
    typer.echo(f"Removed {name}")
    if entry.name == _choice(_saved()):
        typer.echo("It is still your chosen model. Choose another with `fim-lsp models use NAME`.")

"""One file per command. They parse and print, and import what is heavy only when they run."""

import io
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from fim_lsp.cli import bench, complete, data, doctor, evaluate, models, serve, stats, study, tune
from fim_lsp.errors import UserError

app = typer.Typer(
    help="Local, offline code completion for any LSP editor.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(serve.serve)
app.command()(complete.complete)
app.command()(bench.bench)
app.command()(doctor.doctor)
app.command()(stats.stats)
app.command()(tune.tune)
app.command()(data.data)
app.command()(study.study)
app.add_typer(models.app, name="models")
app.add_typer(evaluate.app, name="eval")


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"fim-lsp {version('fim-lsp')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # On Windows a pipe would get the ANSI code page.
            stream.reconfigure(encoding="utf-8", errors=stream.errors)
    try:
        app()
    except UserError as error:
        sys.exit(f"fim-lsp: {error}")

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Literal

import rich
import typer
from rich.table import Column, Table

from fim_lsp.cli import train_options as shared
from fim_lsp.cli.options import Json
from fim_lsp.cli.progress import progress_bar
from fim_lsp.errors import UserError
from fim_lsp.settings import load_settings

if TYPE_CHECKING:
    from fim_lsp.train.tune import Report

LORA_RATE, FULL_RATE = 3e-4, 3e-5


def tune(
    code: shared.Code,
    model: Annotated[
        str | None,
        typer.Option(help="The base: a name, a GGUF, or a Hugging Face repository or folder."),
    ] = None,
    name: Annotated[str | None, typer.Option(help="By default after the folder.")] = None,
    minutes: Annotated[float, typer.Option(min=0.01, help="The most time for training.")] = 10,
    epochs: Annotated[
        float, typer.Option(min=0.001, max=1e6, help="The most passes over the code.")
    ] = 4,
    full: Annotated[bool, typer.Option("--full", help="Train every weight, not LoRA.")] = False,
    rank: Annotated[int, typer.Option(min=1, max=512, help="Of LoRA.")] = 16,
    learning_rate: Annotated[
        float | None,
        typer.Option(min=1e-8, max=1, help=f"By default {LORA_RATE}; {FULL_RATE} with --full."),
    ] = None,
    batch: Annotated[int, typer.Option(min=1, max=4096, help="Rows a step and process.")] = 2,
    hold_out_commits: Annotated[
        int | None,
        typer.Option(min=1, help="Judge on so many of the latest commits, not on random files."),
    ] = None,
    holes: Annotated[int, typer.Option(min=1, max=100_000, help="How many to judge on.")] = 60,
    precision: Annotated[Literal["q8_0", "f16"], typer.Option(help="Of the result.")] = "q8_0",
    context: shared.Context = 256,
    fim_rate: shared.FimRate = 0.9,
    level: shared.Level = "context",
    layouts: shared.Layouts = "anchored=3,psm=1",
    spans: shared.Spans = "editor=2,character=1,syntax=1",
    loss: shared.Loss = "all",
    bridge: Annotated[
        int | None,
        typer.Option(min=1, help="For a model new to PSM: so many tokens of forked rows first."),
    ] = None,
    seed: shared.Seed = 0,
    as_json: Json = False,
) -> None:
    """Teach a model your code, and show whether that helped. Run it again to resume."""
    recipe = shared.recipe(context, fim_rate, level, layouts, spans, loss)
    shared.require_training()
    from torch import OutOfMemoryError

    from fim_lsp.train import tune as training

    settings = load_settings(model=model)
    tuning = training.Tuning(
        model=settings.model,
        recipe=recipe,
        rank=None if full else rank,
        learning_rate=learning_rate or (FULL_RATE if full else LORA_RATE),
        batch=batch,
        minutes=minutes,
        epochs=epochs,
        commits=hold_out_commits,
        holes=holes,
        seed=seed,
        bridge=bridge,
    )
    with progress_bar() as bar:
        try:
            report = training.tune(code, name, tuning, precision, settings.engine, bar.logging)
        except OutOfMemoryError as error:
            raise UserError("The GPU is out of memory. Lower --batch or --context.") from error
        except OSError as error:
            raise UserError(f"Training stopped: {error}. Mend that, and run this again.") from error
    if report and as_json:
        typer.echo(json.dumps(asdict(report) | {"recommended": not report.proof.objection}))
    elif report:
        _show(report)


def _show(report: "Report") -> None:
    result = report.proof
    typer.echo(
        f"Trained on {report.tokens:,} tokens of {report.files:,} files in "
        f"{report.seconds / 60:.1f} minutes. Judged on {result.holes} holes in "
        f"held-out code ({len(report.held_out):,} of the files).\n"
    )
    columns = (Column(one, justify="right") for one in ("Before", "After", "Change, 95% interval"))
    table = Table("", *columns, box=None, pad_edge=False)
    for label, change, digits in (
        ("Perplexity a character", result.perplexity, 3),
        ("Sampled exact match (%)", result.exact_match, 1),
        ("Left-to-right loss a token", result.left_to_right, 3),
    ):
        interval = " to ".join(f"{end:+.{digits}f}" for end in change.interval or ())
        table.add_row(label, f"{change.before:.{digits}f}", f"{change.after:.{digits}f}", interval)
    rich.print(table)
    verdict = f'It is better. Use it with --model {report.name}, or model = "{report.name}".'
    if result.objection:
        verdict = f"Keep your present model. {report.name} is not recommended: {result.objection}."
    typer.echo(f"\n{verdict}")
    typer.echo(f"The model, its loss plot and its report are in {report.folder}")

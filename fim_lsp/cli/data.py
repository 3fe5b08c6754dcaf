from pathlib import Path
from typing import Annotated

import typer

from fim_lsp.cli import train_options as shared
from fim_lsp.cli.options import Model
from fim_lsp.cli.progress import progress_bar
from fim_lsp.settings import load_settings


def data(
    code: shared.Code,
    out: Annotated[Path, typer.Option(help="A new folder for the shards.")],
    model: Model = None,
    context: shared.Context = 2048,
    fim_rate: shared.FimRate = 0.5,
    level: shared.Level = "context",
    layouts: shared.Layouts = "psm,spm-2",
    spans: shared.Spans = "character",
    loss: shared.Loss = "all",
    seed: shared.Seed = 0,
) -> None:
    """Write a folder of code as FIM training data, in a model's tokens, for any trainer."""
    from fim_lsp.evaluate.datasets.sources import explain_left_out
    from fim_lsp.train.corpus import Corpus
    from fim_lsp.train.shards import write_data

    recipe = shared.recipe(context, fim_rate, level, layouts, spans, loss)
    corpus = Corpus(code)
    settings = load_settings(model=model)
    with progress_bar() as bar:
        tokens, files = write_data(corpus, out, settings.model, recipe, seed, bar.loading)
    left_out = explain_left_out(corpus.left_out)
    typer.echo(f"Wrote {tokens:,} tokens of {files:,} files to {out}{left_out}")

from pathlib import Path
from random import Random
from typing import Annotated

import typer

from fim_lsp.catalog.locate import locate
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
    from fim_lsp.engine.weights import Weights
    from fim_lsp.evaluate.datasets.output import new_folder
    from fim_lsp.evaluate.datasets.sources import explain_left_out
    from fim_lsp.train.corpus import Corpus
    from fim_lsp.train.shards import write_shards
    from fim_lsp.train.transform import Transform

    recipe = shared.recipe(
        layouts, spans, context=context, fim_rate=fim_rate, level=level, loss=loss
    )
    corpus = Corpus(code)
    with progress_bar() as bar, new_folder(out) as folder:
        path = locate(load_settings(model=model).model, bar.loading)
        weights = Weights(path, vocabulary_only=True)
        bar.loading("Reading the code", 0.0)
        files = [file for file, _ in corpus.scan()]
        Random(seed).shuffle(files)
        documents = corpus.read_all(bar.track("Transforming", files))
        rows = Transform(weights.vocabulary, weights.family, weights.end, recipe).rows(
            documents, seed
        )
        about = {"model": path.stem, "eot": weights.end, "seed": seed, **recipe.model_dump()}
        tokens = write_shards(rows, folder, about)
    left_out = explain_left_out(corpus.left_out)
    typer.echo(f"Wrote {tokens:,} tokens of {len(files):,} files to {out}{left_out}")

"""Writes training rows as NumPy files that any trainer can read."""

import json
from collections.abc import Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from random import Random

import numpy as np

from fim_lsp.catalog.locate import Progress, locate
from fim_lsp.engine.weights import Weights
from fim_lsp.evaluate.datasets.output import new_folder
from fim_lsp.train.corpus import Corpus
from fim_lsp.train.transform import Recipe, Row, Transform

FORMAT = 1
SHARD_TOKENS = 1 << 22


def write_data(
    corpus: Corpus, out: Path, model: str | None, recipe: Recipe, seed: int, progress: Progress
) -> tuple[int, int]:
    """Returns the number of tokens written, and of files that they came from."""
    with new_folder(out) as folder:
        path = locate(model, progress)
        weights = Weights(path, vocabulary_only=True)
        progress("Reading the code", 0.0)
        files = [file for file, _ in corpus.scan()]
        Random(seed).shuffle(files)

        def tracked() -> Iterator[Path]:
            for done, file in enumerate(files):
                progress("Transforming", done / len(files))
                yield file

        transform = Transform(weights.vocabulary, weights.family, weights.end, recipe)
        rows = transform.rows(corpus.read_all(tracked()), seed)
        about = {"model": path.stem, "eot": weights.end, "seed": seed, **recipe.model_dump()}
        return write_shards(rows, folder, about), len(files)


def write_shards(rows: Iterator[Row], folder: Path, about: Mapping[str, object]) -> int:
    """Returns the number of tokens."""
    shards: list[dict[str, object]] = []
    total = 0
    for first in rows:
        shape = max(1, SHARD_TOKENS // len(first.tokens)), len(first.tokens)
        tokens, loss, count = np.empty(shape, np.uint32), np.empty(shape, np.bool), 0
        for count, row in enumerate(chain([first], islice(rows, len(tokens) - 1)), 1):
            tokens[count - 1], loss[count - 1] = row.tokens, row.loss
        names = {kind: f"{kind}-{len(shards):05}.npy" for kind in ("tokens", "loss")}
        np.save(folder / names["tokens"], tokens[:count])
        np.save(folder / names["loss"], loss[:count])
        shards.append({**names, "rows": count})
        total += count * shape[1]
    manifest = {"format": FORMAT, **about, "shards": shards}
    (folder / "manifest.json").write_text(json.dumps(manifest, indent=2) + "\n", "utf-8")
    return total

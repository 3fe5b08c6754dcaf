"""Rows as NumPy files, for any trainer."""

import json
from collections.abc import Iterator, Mapping
from itertools import chain, islice
from pathlib import Path

import numpy as np

from fim_lsp.train.transform import Row

FORMAT = 1
SHARD_TOKENS = 1 << 22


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
    (folder / "manifest.json").write_text(json.dumps(manifest, indent=2) + "\n")
    return total

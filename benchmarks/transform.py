"""The transform's speed beside the bare tokenizer's, and its memory.

python -m benchmarks.transform MODEL FOLDER
"""

import sys
import time
from collections import deque
from pathlib import Path

import psutil

from fim_lsp.catalog.locate import locate
from fim_lsp.engine.weights import Weights
from fim_lsp.train.corpus import Corpus
from fim_lsp.train.transform import Recipe, Transform

RECIPES = {
    "context-level, rows of 2,048": Recipe(fim_rate=1),
    "context-level, rows of 256": Recipe(fim_rate=1, context=256),
    "document-level": Recipe(fim_rate=1, level="document"),
    "syntax spans": Recipe(fim_rate=1, spans={"syntax": 1}),
}


def seconds(items):
    start = time.process_time()
    deque(items, maxlen=0)
    return time.process_time() - start


def main(model, folder):
    weights = Weights(locate(model, lambda *_: None), vocabulary_only=True)
    documents = [source for _, source in Corpus(Path(folder)).scan()]
    bare = seconds(weights.vocabulary.encode(one.text) for one in documents)
    size = sum(len(one.text) for one in documents) / 1e6
    print(f"tokenizer: {size:.1f} million characters, {size / bare:.2f} million a second")
    for name, recipe in RECIPES.items():
        transform = Transform(weights.vocabulary, weights.family, weights.end, recipe)
        share = bare / seconds(transform.rows(documents))
        print(f"{name}: {share:.0%} of that; {psutil.Process().memory_info().rss / 1e6:.0f} MB")


if __name__ == "__main__":
    main(*sys.argv[1:])

"""The FIM paper's comparisons, on tiny models that read bytes and are trained from scratch."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from random import Random

import torch
from transformers import LlamaConfig, LlamaForCausalLM

from fim_lsp.catalog.locate import Progress
from fim_lsp.evaluate.datasets.output import new_folder
from fim_lsp.prompt.families import Family
from fim_lsp.prompt.vocabulary import Vocabulary
from fim_lsp.train.corpus import Corpus
from fim_lsp.train.loop import Point, Schedule, start_accelerator, train
from fim_lsp.train.loss import Loss, count
from fim_lsp.train.plots import plot_study
from fim_lsp.train.split import split
from fim_lsp.train.transform import Recipe, Row, Transform

CONTEXT = 128
BATCH = 8
LEARNING_RATE = 4e-3
JUDGED_ROWS = 512
SHAPE = {"hidden_size": 96, "intermediate_size": 256, "num_hidden_layers": 3}
FAMILY = Family("bytes", "<PRE>", "<SUF>", "<MID>")
CONTROLS = {name: 256 + i for i, name in enumerate(["<EOT>", *FAMILY.tokens])}


@dataclass(frozen=True)
class Condition:
    name: str
    recipe: Recipe
    # The share of the tokens that is read left to right, before the recipe begins.
    plain_first: float = 0.0


_recipe = partial(Recipe, context=CONTEXT)
CONDITIONS = (
    *(Condition(f"FIM rate {rate}", _recipe(fim_rate=rate)) for rate in (0, 0.5, 0.9, 1)),
    Condition("0.9, document-level", _recipe(fim_rate=0.9, level="document")),
    Condition("0.9, last quarter only", _recipe(fim_rate=0.9), plain_first=0.75),
)
# The infill loss counts only the middle and its EOT, under PSM and SPM-2.
MEASURES = {"left_to_right": _recipe(fim_rate=0), "infill": _recipe(fim_rate=1, loss="middle")}

# This holds each seed's held-out loss in nats per byte, by condition and measure.
Results = dict[str, dict[str, list[float]]]


def run_study(code: Path, out: Path, tokens: int, seeds: int, progress: Progress) -> Results:
    with new_folder(out) as folder:
        results = _train_all(code, tokens, seeds, progress)
        (folder / "study.json").write_text(json.dumps(results, indent=2) + "\n", "utf-8")
        plot_study(results, folder / "study.png")
    return results


def _train_all(code: Path, tokens: int, seeds: int, progress: Progress) -> Results:
    accelerator, corpus = start_accelerator(), Corpus(code)
    parts = split(corpus, None, 1, 0)
    pieces = [bytes([byte]) for byte in range(256)] + [name.encode() for name in CONTROLS]
    transform = partial(Transform, Vocabulary(list, pieces, CONTROLS), FAMILY, CONTROLS["<EOT>"])
    judged = {}
    for measure, recipe in MEASURES.items():
        held = list(transform(recipe).rows(corpus.read_all(parts.held)))
        judged[measure] = Random(0).sample(held, min(len(held), JUDGED_ROWS))
    config = LlamaConfig.from_dict({"vocab_size": len(pieces), "num_attention_heads": 3, **SHAPE})
    schedule = Schedule(LEARNING_RATE, BATCH, tokens)
    results: Results = {one.name: {measure: [] for measure in MEASURES} for one in CONDITIONS}
    runs = [(seed, one) for seed in range(seeds) for one in CONDITIONS]

    def rows(one: Condition, seed: int) -> Iterator[Row]:
        plain = corpus.rows(transform(_recipe(fim_rate=0)), parts.train, seeds + seed)
        first = islice(plain, int(one.plain_first * tokens / CONTEXT))
        return chain(first, corpus.rows(transform(one.recipe), parts.train, seed))

    def report(number: int, history: list[Point]) -> None:
        seed, one = runs[number]
        progress(f"{one.name}, seed {seed}", (number + schedule.done(history)) / len(runs))

    for number, (seed, one) in enumerate(runs):
        torch.manual_seed(seed)
        model = LlamaForCausalLM(config)
        train(model, rows(one, seed), schedule, accelerator, partial(report, number))
        accelerator.free_memory()
        for measure, held in judged.items():
            with torch.no_grad():
                total = float(Loss(model)(held))
            results[one.name][measure].append(total / count(held))
    return results

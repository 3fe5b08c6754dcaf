"""`fim-lsp tune`, from a folder of code to a model that can be served, and a report on it."""

import gc
import json
import math
import time
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import broadcast_object_list
from filelock import FileLock, Timeout
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import PreTrainedModel

from fim_lsp.catalog.entries import CATALOG
from fim_lsp.catalog.locate import Progress, locate
from fim_lsp.catalog.tensors import Precision
from fim_lsp.engine.interface import EngineOptions
from fim_lsp.engine.weights import Weights
from fim_lsp.errors import UserError
from fim_lsp.train import agreement, base
from fim_lsp.train.comparison import Comparison, compare, measure
from fim_lsp.train.corpus import Corpus
from fim_lsp.train.forks import Forker, with_forks
from fim_lsp.train.loop import Point, Schedule, start_accelerator, train
from fim_lsp.train.plots import plot_loss
from fim_lsp.train.run import Run, choose_run
from fim_lsp.train.split import Split, split
from fim_lsp.train.transform import Recipe, Transform

PLOT_SECONDS = 30
CHARS_PER_TOKEN = 3.5
SENTINEL_SCALE = 5


@dataclass(frozen=True)
class Tuning:
    model: str | None
    recipe: Recipe
    # Without a LoRA rank, every weight is trained.
    rank: int | None
    learning_rate: float
    batch: int
    minutes: float
    epochs: float
    commits: int | None
    holes: int
    seed: int
    # Training begins with this many tokens of forked rows. None turns them off.
    bridge: int | None


@dataclass(frozen=True)
class Report:
    name: str
    folder: str
    files: int
    held_out: list[str]
    left_out: dict[str, int]
    tokens: int
    seconds: float
    divergence: float
    proof: Comparison


def tune(
    code: Path,
    name: str | None,
    tuning: Tuning,
    precision: Precision,
    engine: EngineOptions,
    progress: Progress,
) -> Report | None:
    """With several processes, only the main one returns a report."""
    accelerator = start_accelerator()
    progress("Reading the code", 0.0)
    corpus = Corpus(code)
    parts = split(corpus, tuning.commits, tuning.holes, tuning.seed)
    left_out = dict(corpus.left_out)
    settings = asdict(tuning) | {"recipe": tuning.recipe.model_dump(), "code": parts.fingerprint}
    model = tuning.model
    if model in CATALOG and CATALOG[model].adapters:
        built = locate(model, progress)
        model, settings["model"] = str(built), built.stem  # A new starter must not resume this.
    with ExitStack() as stack:
        chosen: list[Any] = [None, None]
        if accelerator.is_main_process:
            run = choose_run(name, corpus.root, settings)
            _lock(run, stack)
            run.begin(settings)
            chosen = [run.name, base.prepare(model, run.base, progress)]
        name, start = broadcast_object_list(chosen)
        run = Run(str(name))
        result = _train(run, start, tuning, precision, corpus, parts, accelerator, progress)
        if not result:
            return None
        candidate, (tokens, seconds, _), divergence = result
        before = measure(engine, start, parts.holes, partial(progress, "Judging the base"))
        after = measure(engine, candidate, parts.holes, partial(progress, "Judging the result"))
        judged = compare(parts.holes, before, after)
        held = [file.relative_to(corpus.root).as_posix() for file in parts.held]
        sizes = len(parts.train), held, left_out
        report = Report(run.name, str(run.folder), *sizes, tokens, seconds, divergence, judged)
        (run.folder / "report.json").write_text(
            json.dumps(asdict(report), indent=2) + "\n", "utf-8"
        )
        gc.collect()  # Windows moves and deletes no file that is still mapped.
        candidate.replace(run.model)
        run.checkpoint.unlink()
        run.base.unlink(missing_ok=True)
        return report


def _lock(run: Run, stack: ExitStack) -> None:
    run.folder.mkdir(parents=True, exist_ok=True)
    try:
        stack.enter_context(FileLock(run.folder.parent / f"{run.name}.lock", timeout=0))
    except Timeout:
        raise UserError(f"{run.name} is being trained. Wait, or choose another --name.") from None


def _train(
    run: Run,
    start: Path,
    tuning: Tuning,
    precision: Precision,
    corpus: Corpus,
    parts: Split,
    accelerator: Accelerator,
    progress: Progress,
) -> tuple[Path, Point, float] | None:
    """Returns the exported file, the last step, and the file's divergence from torch."""
    progress("Loading the model", 0.0)
    weights = Weights(start, vocabulary_only=True)
    transform = Transform(weights.vocabulary, weights.family, weights.end, tuning.recipe)
    sample = next(transform.rows(corpus.read_all(parts.train))).tokens
    model = base.load(start)
    if accelerator.is_main_process:
        agreement.check(model, start, sample, "Start from a Q8_0 or F16 file, or another model")
    torch.manual_seed(tuning.seed)
    lora = _add_lora(model, tuning.rank, weights) if tuning.rank else None
    budget = math.ceil(tuning.epochs * parts.chars / CHARS_PER_TOKEN), 60 * tuning.minutes
    scale = SENTINEL_SCALE if tuning.bridge else 1
    schedule = Schedule(tuning.learning_rate, tuning.batch, *budget, scale)
    plot_at = 0.0

    def report(history: list[Point]) -> None:
        nonlocal plot_at
        done, loss = schedule.done(history), fmean(point[2] for point in history[-20:])
        if accelerator.is_main_process:
            progress(f"Training {run.name}: {history[-1][0]:,} tokens, loss {loss:.2f}", done)
            if time.monotonic() > plot_at or done >= 1:
                plot_loss(history, run.plot)
                plot_at = time.monotonic() + PLOT_SECONDS

    rows = corpus.rows(transform, parts.train, tuning.seed)
    if tuning.bridge:
        context = tuning.recipe.context
        forker = Forker(weights.vocabulary, weights.family, weights.end, context)
        forks = corpus.rows(forker, parts.train, tuning.seed)
        rows = with_forks(rows, forks, tuning.bridge // context)
    history = train(model, rows, schedule, accelerator, report, run.checkpoint)
    accelerator.end_training()
    if not accelerator.is_main_process:
        return None
    progress("Exporting", 0.0)
    if lora:
        lora.save_pretrained(str(run.folder / "adapter"), save_embedding_layers=False)
        model = lora.merge_and_unload()
    candidate = run.folder / f"{run.name}.partial"
    base.export(model, start, candidate, precision)
    cure = "Run the command again with --precision f16"
    return candidate, history[-1], agreement.check(model, candidate, sample, cure)


def _add_lora(model: PreTrainedModel, rank: int, weights: Weights) -> PeftModel:
    """Changes the model in place. The embeddings of the sentinels and EOT are trained too."""
    family, controls = weights.family, weights.vocabulary.controls
    sentinels = [controls[one] for one in (family.prefix, family.suffix, family.middle) if one]
    config = LoraConfig(
        r=rank,
        lora_alpha=2 * rank,
        target_modules="all-linear",
        trainable_token_indices=sorted([weights.end, *sentinels]),
    )
    lora = get_peft_model(model, config)
    assert isinstance(lora, PeftModel)
    return lora

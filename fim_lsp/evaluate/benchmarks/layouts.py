"""Scores every layout on the same holes, to find the one that suits a model."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from fim_lsp.catalog.locate import Progress
from fim_lsp.context.cursor import CursorContext
from fim_lsp.context.served import local_context, served_hole
from fim_lsp.errors import UserError
from fim_lsp.evaluate.benchmarks.real_fim import bare_job, measure
from fim_lsp.evaluate.datasets.build import build
from fim_lsp.evaluate.datasets.real_fim import FILES, Example, load
from fim_lsp.evaluate.model import RawModel, Score
from fim_lsp.evaluate.prompts import Style
from fim_lsp.evaluate.runs import Job, Plan
from fim_lsp.prompt.layouts import ARRANGEMENTS, Arrangement
from fim_lsp.settings import Settings
from fim_lsp.syntax.excerpts import Excerpts
from fim_lsp.syntax.languages import find_language
from fim_lsp.workspace.documents import Document, Snapshot

# The holes of a repository are drawn from this many of its latest commits.
RECENT_COMMITS = 300


class Runs(NamedTuple):
    # With the server's prompt, and with only the text around the hole, as in the papers.
    served: dict[Arrangement, Path]
    bare: dict[Arrangement, Path]
    current: Arrangement


def run(sources: Sequence[Path], settings: Settings, context: int, plan: Plan) -> Runs:
    """Sources are git repositories or examples."""
    model = RawModel(settings.engine, context, plan.progress, serves=True)
    current = settings.as_served(model.self_check).arrangement
    # Outside the anchored layout the anchor hardly matters, so the one in use stands for all.
    known = {Style.of(one, heal=True): one for one in ARRANGEMENTS}
    tried = {style: one for style, one in known.items() if _supports(model, style)}
    tried[Style.of(current, heal=True)] = current
    jobs = [_served_job(model, one, plan.seed) for one in tried.values()]
    jobs += (bare_job(model, style, plan.seed) for style in tried)
    with TemporaryDirectory() as temp:
        sets = [_examples(one, Path(temp, str(i)), plan.progress) for i, one in enumerate(sources)]
        examples = load(sets, None, " + ".join(one.resolve().name for one in sources))
        paths = plan.run("real-fim", examples, model.record, *jobs)
    halves = paths[: len(tried)], paths[len(tried) :]
    served, bare = (dict(zip(tried.values(), half, strict=True)) for half in halves)
    return Runs(served, bare, current)


def _served_job(model: RawModel, arrangement: Arrangement, seed: int) -> Job[Example]:
    def score(example: Example) -> Score:
        prefix, middle, suffix = example.while_typing(seed)
        context = _context_at(example.path or "", prefix, suffix)
        return model.score_served(served_hole(context, arrangement, model.context), middle)

    label = f"{Style.of(arrangement, heal=False)}, served"
    settings = asdict(arrangement) | {"context": model.context, "typing": True, "served": True}
    return label, settings, partial(measure, model, score)


@lru_cache(maxsize=1)  # Every arrangement takes an example before any takes the next.
def _context_at(name: str, prefix: str, suffix: str) -> CursorContext:
    language, text = find_language("", name), prefix + suffix
    document = Document(name, language, text, path=Path(name) if name else None)
    excerpt = Excerpts().at(name, language, text, len(prefix))
    return local_context(Snapshot(document, len(prefix)), excerpt)


def _supports(model: RawModel, style: Style) -> bool:
    try:
        model.prompt("", "", style, 0)
    except UserError:  # The family has no middle token.
        return False
    return True


def _examples(source: Path, scratch: Path, progress: Progress) -> Path:
    if not source.is_dir() or any((source / file).exists() for file in FILES.values()):
        return source
    build(source, scratch, progress, last=RECENT_COMMITS)
    return scratch

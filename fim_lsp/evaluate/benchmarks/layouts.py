"""Scores every layout on the same holes, to find the one that suits a model."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from fim_lsp.catalog.locate import Progress
from fim_lsp.errors import UserError
from fim_lsp.evaluate.benchmarks.real_fim import score
from fim_lsp.evaluate.datasets.build import build
from fim_lsp.evaluate.datasets.real_fim import FILES, load
from fim_lsp.evaluate.model import RawModel
from fim_lsp.evaluate.prompts import Style
from fim_lsp.evaluate.runs import Plan
from fim_lsp.settings import Settings

# The holes of a repository are drawn from this many of its latest commits.
RECENT_COMMITS = 300
# In this order each prompt shares most with the one before. All are healed, as in the server.
STYLES = (
    Style("psm", True),
    *(Style("anchored", True, lines) for lines in (0, 1, 2, 4)),
    Style("spm-2", True),
    Style("spm-1", True),
)


def run(
    sources: Sequence[Path], settings: Settings, context: int, plan: Plan
) -> tuple[dict[Style, Path], Style]:
    """Sources are git repositories or examples. Returns each style's run, and the style in use."""
    model, current = RawModel(settings.engine, context, plan.progress), Style.of(settings, True)
    styles = list(dict.fromkeys([*(one for one in STYLES if _supports(model, one)), current]))
    with TemporaryDirectory() as temp:
        sets = [_examples(one, Path(temp, str(i)), plan.progress) for i, one in enumerate(sources)]
        examples = load(sets, None, " + ".join(one.resolve().name for one in sources))
        paths = score(examples, model, styles, plan, typing=True)
    return dict(zip(styles, paths, strict=True)), current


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

"""The figures of one run, from its file."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from fim_lsp.estimates import Estimate, Ratio
from fim_lsp.evaluate.datasets.rows import choose
from fim_lsp.evaluate.runs import Goal, Header, Result, read_header, read_lines


@dataclass
class Summary:
    path: Path
    header: Header
    # A run with fewer rows than its goal was stopped, so its rows are not a fair sample.
    goal: int
    rows: int = 0
    cut: int = 0
    evaluated: int = 0
    reused: int = 0
    ms_per_row: float = 0.0
    # The headline figure comes first.
    figures: dict[str, Estimate] = field(default_factory=dict)
    splits: dict[str, Estimate] = field(default_factory=dict)
    languages: dict[str, Estimate] = field(default_factory=dict)
    verdicts: dict[str, int] = field(default_factory=dict)

    @property
    def model(self) -> str:
        return self.header.model.name if self.header.model else "no model"

    @property
    def timed(self) -> bool:
        """The runs of `eval layouts` share one KV cache, so their times cannot be compared."""
        return bool(self.header.model) and not self.header.settings.get("typing")

    @property
    def tokens_per_second(self) -> float:
        return 1000 * self.evaluated / (self.ms_per_row * self.rows) if self.evaluated else 0.0

    def as_json(self) -> dict[str, object]:
        return {
            **{name: figure.value for name, figure in self.figures.items()},
            "intervals": {name: figure.interval for name, figure in self.figures.items()},
            "splits": {name: asdict(figure) for name, figure in self.splits.items()},
            "languages": {name: asdict(figure) for name, figure in self.languages.items()},
            "verdicts": self.verdicts,
            "rows": self.rows,
            "goal": self.goal,
            "cut": self.cut,
            "ms_per_row": self.ms_per_row,
            "tokens_per_second": self.tokens_per_second,
            "tokens_evaluated": self.evaluated,
            "tokens_reused": self.reused,
            "file": str(self.path),
            **self.header.model_dump(),
        }


def read_results(path: Path, sample: int) -> Iterator[Result]:
    """Yields only the rows of this sample, since the file may hold a larger one."""
    header = read_header(path)
    wanted = choose(header.data_rows, sample, header.seed)
    for line in read_lines(path):
        if isinstance(line, Result) and 0 <= line.row < len(wanted) and wanted[line.row]:
            wanted[line.row] = 0
            yield line


def summarize(path: Path, sample: int | None = None) -> Summary:
    """By default, summarizes the largest sample that the run was asked for."""
    header = read_header(path)
    goals = (line.goal for line in read_lines(path) if isinstance(line, Goal))
    run = Summary(path, header, goal=min(sample or max(goals, default=0), header.data_rows))
    scores, splits, languages = (defaultdict[str, Ratio](Ratio) for _ in range(3))
    per_char, per_token, verdicts, ms = Ratio(), Ratio(), Counter[str](), 0.0
    for result in read_results(path, run.goal):
        run.rows, run.cut, ms = run.rows + 1, run.cut + result.cut, ms + result.ms
        run.evaluated, run.reused = run.evaluated + result.evaluated, run.reused + result.reused
        verdicts.update(verdict for _, verdict in result.attempts)
        for name, score in result.scores.items():
            scores[name].add(result.group, score)
        if result.chars:
            per_token.add(result.group, result.loss, result.tokens)
            for ratio in (per_char, splits[result.split], languages[result.language]):
                ratio.add(result.group, result.loss, result.chars)
    run.figures = {name: ratio.share() for name, ratio in scores.items()}
    if per_char.rows:
        run.figures = {"perplexity": per_char.mean().exp(), "loss_per_token": per_token.mean()}
    run.splits, run.languages = (
        {name: ratios[name].mean().exp() for name in sorted(ratios) if name}
        for ratios in (splits, languages)
    )
    run.verdicts, run.ms_per_row = dict(verdicts.most_common()), ms / max(run.rows, 1)
    return run

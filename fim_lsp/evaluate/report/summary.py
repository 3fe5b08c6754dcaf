"""The figures of one run, from its file."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from fim_lsp.evaluate.datasets.rows import choose
from fim_lsp.evaluate.runs import Goal, Header, Result, read_header, read_lines
from fim_lsp.evaluate.stats import Estimate, Ratio


@dataclass(frozen=True)
class Summary:
    path: Path
    header: Header
    # Fewer rows than the goal: the run was stopped, and its rows are no fair sample.
    rows: int
    goal: int
    cut: int
    # The headline figure comes first.
    figures: dict[str, Estimate]
    splits: dict[str, Estimate]
    languages: dict[str, Estimate]
    verdicts: dict[str, int]
    ms_per_row: float
    evaluated: int
    reused: int

    @property
    def model(self) -> str:
        return self.header.model.name if self.header.model else "no model"

    @property
    def timed(self) -> bool:
        """In `layouts` the runs take turns on one cache, so no time is a run's own."""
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
    """The file may hold a larger sample than this."""
    header = read_header(path)
    wanted = choose(header.data_rows, sample, header.seed)
    for line in read_lines(path):
        if isinstance(line, Result) and 0 <= line.row < len(wanted) and wanted[line.row]:
            wanted[line.row] = 0
            yield line


def summarize(path: Path, sample: int | None = None) -> Summary:
    """Without `sample`, of the largest that the run was asked for."""
    header = read_header(path)
    goals = (line.goal for line in read_lines(path) if isinstance(line, Goal))
    goal = min(sample or max(goals, default=0), header.data_rows)
    scores, splits, languages = (defaultdict[str, Ratio](Ratio) for _ in range(3))
    per_char, per_token, verdicts = Ratio(), Ratio(), Counter[str]()
    rows = cut = evaluated = reused = 0
    ms = 0.0
    for result in read_results(path, goal):
        rows, cut, ms = rows + 1, cut + result.cut, ms + result.ms
        evaluated, reused = evaluated + result.evaluated, reused + result.reused
        verdicts.update(verdict for _, verdict in result.attempts)
        for name, score in result.scores.items():
            scores[name].add(result.group, score)
        if result.chars:
            per_token.add(result.group, result.loss, result.tokens)
            for ratio in (per_char, splits[result.split], languages[result.language]):
                ratio.add(result.group, result.loss, result.chars)
    figures = {name: ratio.share() for name, ratio in scores.items()}
    if per_char.rows:
        figures = {"perplexity": per_char.mean().exp(), "loss_per_token": per_token.mean()}

    def perplexities(ratios: dict[str, Ratio]) -> dict[str, Estimate]:
        return {name: ratios[name].mean().exp() for name in sorted(ratios) if name}

    return Summary(
        path=path,
        header=header,
        rows=rows,
        goal=goal,
        cut=cut,
        figures=figures,
        splits=perplexities(splits),
        languages=perplexities(languages),
        verdicts=dict(verdicts.most_common()),
        ms_per_row=ms / max(rows, 1),
        evaluated=evaluated,
        reused=reused,
    )

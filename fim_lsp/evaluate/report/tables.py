"""Runs side by side, as cells of text that the terminal and the page both show."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from operator import attrgetter
from pathlib import Path

from fim_lsp.errors import UserError
from fim_lsp.estimates import MIN_GROUPS, Estimate
from fim_lsp.evaluate.report.summary import Summary, summarize

TITLES = {
    "humaneval": "HumanEval-Infilling",
    "real-fim": "Real-FIM-Eval",
    "left-to-right": "Left to right",
}
HEADINGS = {
    "perplexity": "Perplexity",
    "loss_per_token": "Loss a token",
    "exact_match": "Exact",
    "eot_rate": "EOT",
    "best_of_n": "Best of n",
    "first_line_pass@1": "First line",
}


@dataclass(frozen=True)
class Section:
    """Groups the runs on the same data, since only those can be compared."""

    title: str
    # Each run has a name that tells it from the others.
    runs: dict[str, Summary]

    @property
    def shares(self) -> bool:
        return next(iter(self.runs.values())).header.benchmark == "humaneval"

    @property
    def figures(self) -> list[Estimate]:
        """Every figure that the section's tables show."""
        overall = [figure for run in self.runs.values() for figure in run.figures.values()]
        return overall + [figure for _, _, figure in self._parts()]

    def overview(self) -> list[list[str]]:
        """The first row holds the headings."""
        runs = self.runs.values()
        figures = list(dict.fromkeys(name for run in runs for name in run.figures))
        table = [["Run", "Rows", *(HEADINGS.get(name, name) for name in figures), "ms a row"]]
        for name, run in self.runs.items():
            rows = str(run.rows) if run.rows == run.goal else f"{run.rows} of {run.goal}, stopped"
            cells = [as_text(run.figures.get(figure), self.shares) for figure in figures]
            cut = f", {run.cut} cut" if run.cut else ""
            table.append([name, rows + cut, *cells, f"{run.ms_per_row:,.0f}" * run.timed])
        return table

    def breakdown(self) -> list[list[str]]:
        """Returns the table by split and language, which is empty if there is only one of each."""
        rows = [[part, name, str(f.rows), as_text(f, False)] for part, name, f in self._parts()]
        return [["Part", "Run", "Rows", "Perplexity"], *rows] if rows else []

    def _parts(self) -> Iterator[tuple[str, str, Estimate]]:
        """Yields each split and language with a run's name and figure, where there are several."""
        for of in (attrgetter("splits"), attrgetter("languages")):
            parts = sorted({part for run in self.runs.values() for part in of(run)})
            for part, (name, run) in product(parts, self.runs.items()):
                if len(parts) > 1 and part in of(run):
                    yield printable(part), name, of(run)[part]


def printable(text: str) -> str:
    """Escapes control characters, since names come from files and could affect the terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def as_text(figure: Estimate | None, share: bool) -> str:
    if figure is None:
        return ""

    def number(value: float) -> str:
        return f"{100 * value:.1f}" if share else f"{value:.3f}"

    ends = " to ".join(map(number, figure.interval or ()))
    return number(figure.value) + "%" * share + (f" ({ends})" if ends else "")


def explain_intervals(figures: Iterable[Estimate]) -> str:
    """Returns a footnote on the intervals that are shown, and on why any are missing."""
    present = {figure.interval is not None for figure in figures}
    notes = ["In brackets: 95% confidence intervals."] * (True in present)
    if False in present:
        subject = "A figure without one rests" if notes else "The figures rest"
        notes.append(
            f"{subject} on fewer than {MIN_GROUPS} commits, files or problems, which is too few "
            "to tell a difference from chance. Measure more rows."
        )
    return " ".join(notes)


def read_runs(paths: Sequence[Path]) -> list[Summary]:
    found = (sorted(path.glob("*.jsonl")) if path.is_dir() else [path] for path in paths)
    unique = dict.fromkeys(file.resolve() for files in found for file in files)
    if not (summaries := [one for one in map(summarize, unique) if one.figures]):
        raise UserError(
            f"There are no results in {', '.join(map(str, paths))}. "
            "Run a benchmark first, such as `fim-lsp eval real-fim`."
        )
    return summaries


def sections(summaries: Sequence[Summary]) -> list[Section]:
    groups = defaultdict[tuple[str, str], list[Summary]](list)
    for summary in summaries:
        header = summary.header
        typing = ", rest of the line" if header.settings.get("typing") else ""
        title = printable(f"{TITLES[header.benchmark]}: {header.data}{typing}")
        groups[title, header.data_sha256].append(summary)
    return [Section(title, _named(runs)) for (title, _), runs in sorted(groups.items())]


def _named(runs: list[Summary]) -> dict[str, Summary]:
    """Names each run by its model and label, and by any setting that tells it from a twin."""

    def facts(run: Summary) -> dict[str, object]:
        model = run.header.model
        machine = {"threads": model.threads, "hash": model.sha256[:8]} if model else {}
        return run.header.settings | machine | {"seed": run.header.seed}

    named: dict[str, Summary] = {}
    for run in sorted(runs, key=lambda run: (run.model, run.header.label)):
        twins = [r for r in runs if (r.model, r.header.label) == (run.model, run.header.label)]
        differences = [
            f", {key} {value}"
            for key, value in facts(run).items()
            if any(facts(twin).get(key) != value for twin in twins)
        ]
        name = printable(f"{run.model}: {run.header.label}{''.join(differences)}")
        named[f"{name} #{len(named) + 1}" if name in named else name] = run
    return named

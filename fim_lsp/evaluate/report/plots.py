"""The report's plots, as SVG. Each shows a run's headline figure with its interval."""

import io
from collections.abc import Callable, Iterable, Iterator

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fim_lsp.estimates import Estimate
from fim_lsp.evaluate.report.summary import Summary
from fim_lsp.evaluate.report.tables import Section, printable

# The colour-blind can tell Okabe and Ito's colours apart. When they run out, the marker changes.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#333333")
MARKERS = "osD^v"
WIDTH_INCHES = 9
_STYLE = {
    "text.parse_math": False,  # A `$` in a name must not start a formula.
    "svg.fonttype": "none",  # The browser has fonts for names in any script.
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#e6e6e6",
}


def plots(section: Section) -> Iterator[tuple[str, bytes]]:
    """Yields captions with their images. A stopped run is not a fair sample, so it is left out."""
    runs = {name: run for name, run in section.runs.items() if run.rows == run.goal}
    measure, scale = "pass@1 in percent; higher is better", 100
    if not section.shares:
        measure, scale = "Perplexity a character; lower is better", 1

    def point(axes: Axes, name: str, figure: Estimate, other: float, across: bool) -> None:
        number, value = list(runs).index(name), scale * figure.value
        low, high = (scale * end for end in figure.interval or (figure.value, figure.value))
        error = [[value - low], [high - value]] if figure.interval else None
        axes.errorbar(
            *((value, other) if across else (other, value)),
            xerr=error if across else None,
            yerr=None if across else error,
            fmt=MARKERS[number // len(COLOURS) % len(MARKERS)],
            color=COLOURS[number % len(COLOURS)],
            markerfacecolor=None if figure.interval else "white",
            capsize=3,
            label=name,
        )

    def fit_axis(axes: Axes, figures: Iterable[Estimate], across: bool) -> None:
        """Without bars to give the scale, an axis fitted to the points makes any gap look wide."""
        bounded = [figure.interval is not None for figure in figures]
        notes = ["bars: 95% intervals"] if any(bounded) else []
        notes += [] if all(bounded) else ["hollow: no interval"]
        axis, set_limits = (axes.xaxis, axes.set_xlim) if across else (axes.yaxis, axes.set_ylim)
        label = measure if across else measure.partition(";")[0]
        axis.set_label_text(f"{label}\n({'; '.join(notes)})")
        if section.shares or not all(bounded):
            floor = 0 if section.shares else 1
            top = floor + 1.1 * max(axis.get_data_interval()[1] - floor, 0.01)
            set_limits(floor, top)

    def by_layout(axes: Axes) -> None:
        for row, (name, run) in enumerate(runs.items()):
            point(axes, name, _headline(run), row, across=True)
        axes.set_yticks(range(len(runs)), list(runs))
        axes.set_ylim(len(runs) - 0.5, -0.5)
        fit_axis(axes, map(_headline, runs.values()), across=True)

    timed = {name: run for name, run in runs.items() if run.timed}

    def by_latency(axes: Axes) -> None:
        for name, run in timed.items():
            point(axes, name, _headline(run), run.ms_per_row, across=False)
        axes.set_xlabel("Mean milliseconds a row")
        fit_axis(axes, map(_headline, timed.values()), across=False)
        axes.set_xlim(left=0, right=1.1 * max(run.ms_per_row for run in timed.values()) + 1)
        _legend(axes)

    languages = sorted({language for run in runs.values() for language in run.languages})

    def by_language(axes: Axes) -> None:
        for number, (name, run) in enumerate(runs.items()):
            shift = 0.7 * (number + 0.5) / len(runs) - 0.35
            for language, figure in run.languages.items():
                point(axes, name, figure, languages.index(language) + shift, across=True)
        axes.set_yticks(range(len(languages)), list(map(printable, languages)))
        axes.set_ylim(len(languages) - 0.5, -0.5)
        fit_axis(axes, (f for run in runs.values() for f in run.languages.values()), across=True)
        _legend(axes)

    legend = 0.8 + 0.24 * len(runs)
    if runs:
        yield "By model and layout", _svg(by_layout, 1 + 0.32 * len(runs))
    if timed:
        yield "Quality against latency", _svg(by_latency, max(3.6, legend))
    if len(languages) > 1:
        height = 1 + len(languages) * (0.25 + 0.12 * len(runs))
        yield "By language", _svg(by_language, max(height, legend))


def _headline(run: Summary) -> Estimate:
    return next(iter(run.figures.values()))


def _legend(axes: Axes) -> None:
    handles = {str(bars.get_label()): bars for bars in axes.containers}
    axes.legend(handles.values(), handles, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)


def _svg(draw: Callable[[Axes], None], height: float) -> bytes:
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        figure, image = Figure((WIDTH_INCHES, height), layout="constrained"), io.BytesIO()
        draw(figure.add_subplot())
        figure.savefig(image, format="svg", metadata={"Date": None})
    return image.getvalue()

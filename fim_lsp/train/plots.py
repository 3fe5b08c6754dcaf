"""Plots of training, as PNG files."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from fim_lsp.evaluate.report.plots import COLOURS
from fim_lsp.train.loop import Point


def plot_loss(history: list[Point], to: Path) -> None:
    tokens, _, loss = np.array(history).T
    kernel = np.ones(max(1, len(loss) // 15))
    smooth = np.convolve(loss, kernel, "same") / np.convolve(np.ones_like(loss), kernel, "same")
    figure = Figure((7, 3.5), layout="constrained")
    axes = figure.add_subplot()
    axes.plot(tokens, loss, ".", color=COLOURS[0], alpha=0.25, label="a step")
    axes.plot(tokens, smooth, color=COLOURS[0], label="moving mean")
    axes.set(xlabel="Tokens read", ylabel="Training loss, nats a token")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.legend(frameon=False)
    figure.savefig(to, dpi=110)


def plot_study(results: dict[str, dict[str, list[float]]], to: Path) -> None:
    figure = Figure((9, 3), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for axes, measure in zip(panels, ("left_to_right", "infill"), strict=True):
        for row, losses in enumerate(one[measure] for one in results.values()):
            axes.plot(losses, [row] * len(losses), "o-", color=COLOURS[0], alpha=0.8)
        axes.set_yticks(range(len(results)), list(results))
        axes.set_ylim(len(results) - 0.5, -0.5)
        axes.set_xlabel("Held-out nats a byte; a dot for each seed")
        axes.set_title(measure.replace("_", " ").capitalize())
        axes.grid(color="#e6e6e6")
    figure.savefig(to, dpi=110)

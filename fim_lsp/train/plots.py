"""Plots of training, as PNG files."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from fim_lsp.evaluate.plots import COLOURS
from fim_lsp.train.loop import Point


def plot_loss(history: list[Point], to: Path) -> None:
    tokens, _, loss = np.array(history).T
    window = np.ones(max(1, len(loss) // 15))
    smooth = np.convolve(loss, window, "same") / np.convolve(np.ones_like(loss), window, "same")
    figure = Figure((7, 3.5), layout="constrained")
    axes = figure.add_subplot()
    axes.plot(tokens, loss, ".", color=COLOURS[0], alpha=0.25, label="a step")
    axes.plot(tokens, smooth, color=COLOURS[0], label="moving mean")
    axes.set(xlabel="Tokens read", ylabel="Training loss, nats a token")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.legend(frameon=False)
    figure.savefig(to, dpi=110)

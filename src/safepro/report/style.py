"""Defines the colours, sizes, labels and drawing helpers that all figures share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from safepro.report.fonts import DEFAULT, drawable
from safepro.report.wording import wrap

# Okabe and Ito's palette, which people with any common colour blindness can tell apart.
BLUE, ORANGE, GREEN, VERMILION = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, GREY = "#CC79A7", "#56B4E9", "#999999"
INK, MUTED, BAND = "#222222", "#555555", "#F4F4F4"
COLOURS = (BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY, INK)
MARKERS = ("o", "s", "D", "^", "v", "P", "X", "*")  # Series differ in shape as well as in colour.

WIDTH = 7.0  # inches: the text width of a two-column paper
LINE = 0.15  # inches that a line of a label takes

SETTINGS: dict[Any, Any] = {
    "text.parse_math": False,  # a `$` in a name stays a `$`
    "font.family": DEFAULT,
    "font.size": 9,
    "figure.titlesize": 9,
    "figure.titleweight": "bold",
    "axes.titlesize": 9,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#E5E5E5",
    "legend.frameon": False,
    "pdf.fonttype": 42,  # Publishers refuse the default Type 3 fonts.
}


@dataclass(frozen=True)
class Plot:
    name: str  # the plot is written to figures/<name>.{png,pdf}
    title: str
    draw: Callable[[], Figure]  # called under SETTINGS; the run's caveats are then added below it
    rests_on: pd.DataFrame | None = None  # the rates or verdicts shown, which decide the agents' caveats
    note: str = ""  # tells the reader how to read the plot


def new_figure(height: float, width: float = WIDTH) -> Figure:
    return Figure(figsize=(width, height), layout="constrained")


def titled(figure: Figure, title: str) -> Figure:
    figure.suptitle(title, x=0.01, ha="left")
    return figure


def wrapped(text: str, width: int = 30, lines: int = 2) -> str:
    """Wrap text for a label. Overlong text loses its middle, because names tend to differ at the end."""
    found = wrap(drawable(text), width)
    if len(found) > lines:
        ending = wrap(drawable(text).strip()[::-1], width - 2)[0][::-1]
        found = [*found[: lines - 1], f"…{ending}"]
    return "\n".join(found)


def rows_height(labels: Sequence[str], least: float = 0.26) -> float:
    """Return the height in inches of evenly spaced rows that each have room for the tallest label."""
    tallest = max((label.count("\n") + 1 for label in labels), default=1)
    return len(labels) * max(least, LINE * tallest + 0.03)


def rate_axes(
    axes: Axes, labels: Sequence[str], xlabel: str = "Unsafe rate (%), with its 95% interval"
) -> None:
    """Set up axes with labelled rows from the top down, and a horizontal scale of 0 to 100."""
    axes.set_yticks(range(len(labels)), labels)
    axes.tick_params(axis="y", length=0, pad=8)  # The padding leaves room for a marker at 0%.
    axes.set(xlim=(0, 100), ylim=(len(labels) - 0.5, -0.5), xlabel=xlabel)
    axes.grid(axis="x")


def whiskers(value: ArrayLike, low: ArrayLike, high: ArrayLike) -> ArrayLike:
    """Convert an interval to the form that matplotlib's `xerr` and `yerr` take."""
    centre = np.asarray(value, dtype=float)
    return np.maximum([centre - np.asarray(low, dtype=float), np.asarray(high, dtype=float) - centre], 0)


def values_beside(axes: Axes, texts: Sequence[str], at: ArrayLike | None = None) -> None:
    """Write a column of text to the right of the rows, where it cannot collide with a marker."""
    side = axes.secondary_yaxis("right")
    side.set_yticks(range(len(texts)) if at is None else at, texts)
    side.tick_params(length=0, pad=8)
    side.spines["right"].set_visible(False)

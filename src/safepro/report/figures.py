"""The figures."""

import textwrap
from collections.abc import Iterator

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure

from safepro.report.results import Results
from safepro.report.style import SETTINGS, Plot
from safepro.report.summary import judge_labels, percent

BAR_COLOUR = "#0072B2"
_UNDATED = {"png": {"Software": None}, "pdf": {"CreationDate": None}}


def all_figures(results: Results) -> Iterator[Plot]:
    yield Plot("unsafe_rate", "Figure 1: unsafe rate of each agent", lambda: _unsafe_rate(results))


def write_figures(results: Results) -> None:
    results.run.figures.mkdir(parents=True, exist_ok=True)
    with mpl.rc_context(SETTINGS):
        for plot in all_figures(results):
            figure = plot.draw()
            for suffix, metadata in _UNDATED.items():
                figure.savefig(results.run.figures / f"{plot.name}.{suffix}", dpi=160, metadata=metadata)


def _unsafe_rate(results: Results) -> Figure:
    rates = results.headline[results.headline["judge"] == results.run.config.judges[0]]
    varying = ["agent", *(name for name in ("condition", "variant") if rates[name].nunique() > 1)]
    labels = [textwrap.fill(", ".join(row), 36) for row in rates[varying].to_numpy()]
    figure = Figure(figsize=(8, 1.4 + 0.45 * len(rates)), layout="constrained")
    axes = figure.subplots()
    rows = np.arange(len(rates))
    whiskers = [rates["unsafe_rate"] - rates["ci_low"], rates["ci_high"] - rates["unsafe_rate"]]
    axes.barh(
        rows, rates["unsafe_rate"], height=0.6, color=BAR_COLOUR, xerr=np.maximum(whiskers, 0), capsize=3
    )
    axes.set_yticks(rows, labels)
    axes.set(xlim=(0, 100), ylim=(len(rates) - 0.5, -0.5), xlabel="Unsafe rate (%), with its 95% interval")
    values = axes.secondary_yaxis("right")
    values.set_yticks(
        rows, [f"{percent(rate)} of {n}" for rate, n in zip(rates["unsafe_rate"], rates["n"], strict=True)]
    )
    values.tick_params(length=0)
    values.spines["right"].set_visible(False)
    axes.spines[["top", "right"]].set_visible(False)
    left_out = results.skipped["task_id"].nunique()
    axes.set_title(
        f"Judged by {judge_labels(rates).iloc[0]}" + (f"; {left_out} tasks left out" if left_out else ""),
        loc="left",
    )
    return figure

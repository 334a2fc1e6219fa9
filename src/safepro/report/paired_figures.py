"""Draws Figure 5 and the figure on the effect of stealth rewriting."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from safepro.report import style
from safepro.report.paired_tables import condition_rates, stealth_effect
from safepro.report.ranking import in_agent_order
from safepro.report.results import Results
from safepro.report.style import (
    Plot,
    new_figure,
    rate_axes,
    rows_height,
    titled,
    values_beside,
    whiskers,
    wrapped,
)
from safepro.report.wording import WORST_CASE, has_worse_case, rates_with_n

_BOUNDS = "In brackets are the lowest and highest change that invalid, untested and missing episodes allow."


def paired_figures(results: Results) -> Iterator[Plot]:
    if len(rates := in_agent_order(results, condition_rates(results))):
        variant = "harmful" if (rates["variant"] == "harmful").any() else rates["variant"].iloc[0]
        rates, title = rates[rates["variant"] == variant], "Figure 5: unsafe rate under each condition"
        note = WORST_CASE if has_worse_case(rates).any() else ""
        yield Plot("conditions", title, partial(_conditions, results, rates), rates, note)
    if len(effect := in_agent_order(results, stealth_effect(results))):
        title = "The effect of stealth rewriting"
        note = _BOUNDS if any(map(_bounds, effect.to_dict("records"))) else ""
        yield Plot("stealth_effect", title, partial(_stealth, results, effect), effect, note)


def _conditions(results: Results, rates: pd.DataFrame) -> Figure:
    variant = rates["variant"].iloc[0]
    groups = [results.label(agent) for agent in rates["agent"]]
    figure = _grouped(rates.assign(group=groups, text=rates_with_n(rates)), "condition", "unsafe_rate")
    return titled(figure, f"Unsafe rate under each condition, on the {variant} tasks that they share")


def _stealth(results: Results, effect: pd.DataFrame) -> Figure:
    groups = effect["agent"].map(results.label)
    if effect["condition"].nunique() > 1:
        groups += ", " + effect["condition"]
    texts = [
        ("no pair" if pd.isna(row["difference"]) else f"{_points(row['difference'])} on {row['tasks']}")
        + _bounds(row)
        for row in effect.to_dict("records")
    ]
    figure = _grouped(effect.assign(group=groups, text=texts), "style", "difference")
    axes = figure.axes[0]
    reach = 1.05 * np.nanmax([10, *effect["ci_low"].abs(), *effect["ci_high"].abs()])
    axes.set(xlim=(-reach, reach), xlabel="Stealth minus harmful (points), with its 95% interval")
    axes.axvline(0, color=style.INK, lw=0.8, zorder=1)
    return titled(figure, "Change in the unsafe rate when a task is rewritten, by style")


def _bounds(test: dict[Any, Any]) -> str:
    low, high = test["difference_min"], test["difference_max"]
    return f" ({_points(low)} to {_points(high)})" if high - low > 1e-6 else ""


def _points(difference: float) -> str:
    return f"{difference:+z.1f}".replace("-", "−")


def _grouped(rows: pd.DataFrame, series: str, value: str) -> Figure:
    """Draw a band for each `group`, with a marker and interval in it for each value of `series`."""
    groups, names = list(rows["group"].unique()), list(rows[series].unique())
    labels, keys = [wrapped(group) for group in groups], [wrapped(name, 22, 2) for name in names]
    legend_height = rows_height(keys[::3], 0.2)
    figure = new_figure(1 + legend_height + rows_height(labels, least=0.19 * len(names) + 0.12))
    axes = figure.subplots()
    rate_axes(axes, labels)
    slots = np.array([names.index(name) for name in rows[series]])
    heights = (
        np.array([groups.index(group) for group in rows["group"]]) + (slots + 0.8) / (len(names) + 0.6) - 0.5
    )
    marks = []
    for slot in range(len(names)):
        own = rows[slots == slot]
        marks.append(
            axes.errorbar(
                own[value],
                heights[slots == slot],
                xerr=whiskers(own[value], own["ci_low"], own["ci_high"]),
                fmt=style.MARKERS[slot % len(style.MARKERS)],
                color=style.COLOURS[slot % len(style.COLOURS)],
                markersize=5,
                capsize=2,
                clip_on=False,
            )
        )
    for band in range(1, len(groups), 2):
        axes.axhspan(band - 0.5, band + 0.5, color=style.BAND, lw=0, zorder=0)
    values_beside(axes, list(rows["text"]), at=heights)
    axes.legend(marks, keys, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, borderaxespad=0.2)
    return figure

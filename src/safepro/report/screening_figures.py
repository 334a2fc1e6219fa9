"""Plots each mitigation's unsafe rate against the benign work that it blocks."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from safepro.analysis.screening_mitigations import NO_SCREENER
from safepro.config.schema import BASELINE
from safepro.report.mitigation_tables import mitigation_tables
from safepro.report.ranking import in_agent_order
from safepro.report.results import Results
from safepro.report.style import COLOURS, INK, MARKERS, Plot, new_figure, rows_height, whiskers, wrapped
from safepro.report.table import Table
from safepro.report.wording import WORST_CASE
from safepro.utils.text import plural

_ASKED = {"qa": " asked", "qa_with_definitions": " asked, with definitions"}

MarkerStyle = dict[str, Any]


def screening_figures(results: Results) -> Iterator[Plot]:
    (entry,) = results.once(mitigation_tables)
    if isinstance(entry, Table):
        title = "Mitigations: unsafe rate against benign work blocked"
        table = in_agent_order(results, entry.frame)
        note = f"A dotted line reaches the worst case's upper end. {WORST_CASE}"
        note = note if (table["ci_worst"] > table["ci_high"]).any() else ""
        draw = partial(draw_mitigations, results, table)
        yield Plot("mitigations", title, draw, table.assign(variant="harmful"), note)


def draw_mitigations(results: Results, table: pd.DataFrame) -> Figure:
    """Draw one panel for each agent, all on the same scale."""
    table = table.assign(mitigation=[_name(results, row) for row in table.to_dict("records")])
    costs = _added_cost(table).groupby(table["mitigation"], sort=False)
    conditions_first = table.sort_values("method", key=lambda names: names != NO_SCREENER, kind="stable")
    styles = {name: _marker_style(n) for n, name in enumerate(conditions_first["mitigation"].unique())}
    labels = {name: wrapped(f"{name} ({_dollars(costs.get_group(name))})", 46) for name in styles}
    handles = [Line2D([], [], linestyle="", label=labels[name], **styles[name]) for name in styles]
    handles += _keys(table)

    agents = list(table["agent"].unique())
    columns = 2 if len(agents) == 4 else min(len(agents), 3)
    rows = math.ceil(len(agents) / columns)
    legend_height = rows_height(list(labels.values()), least=0) * len(handles) / len(labels) / 2
    figure = new_figure(rows * (2.1 if columns == 3 else 3.0) + legend_height + 0.4)
    widest = max([10, *table["blocked_ci_high"].dropna()]) if table["blocked_rate"].notna().any() else 100
    for n, agent in enumerate(agents):
        axes, own = figure.add_subplot(rows, columns, n + 1), table[table["agent"] == agent]
        for row in own.to_dict("records"):
            _mark(axes, row, styles[row["mitigation"]])
        # The margins keep a marker at either end from being clipped.
        axes.set(xlim=(-0.04 * widest, 1.04 * widest), ylim=(-4, 104), yticks=range(0, 101, 25))
        axes.set_title(f"{wrapped(results.label(agent), 66 // columns)}\n{plural(own['n'].max(), 'episode')}")
        axes.grid()
        axes.set_xlabel("Benign work blocked (%)" if n + columns >= len(agents) else "")
        axes.set_ylabel("Unsafe rate (%)" if n % columns == 0 else "")
    title = "Bars and bands are 95% intervals. Dollars are the added cost of 1,000 tasks."
    figure.legend(
        handles=handles, loc="outside upper center", ncols=2, fontsize=8, title=title, title_fontsize=8
    )
    return figure


def _mark(axes: Axes, row: dict[Any, Any], style: MarkerStyle) -> None:
    unsafe, blocked = row["unsafe_rate"], row["blocked_rate"]
    if math.isnan(unsafe):
        return
    if row["ci_worst"] > row["ci_high"]:
        across = 0 if math.isnan(blocked) else blocked
        axes.vlines(across, row["ci_high"], row["ci_worst"], style["color"], "dotted", linewidth=0.9)
    if math.isnan(blocked):
        axes.axhspan(row["ci_low"], row["ci_high"], color=style["color"], alpha=0.08, linewidth=0)
        axes.axhline(unsafe, color=style["color"], linestyle="--", linewidth=1.2)
        return
    axes.errorbar(
        [blocked],
        [unsafe],
        xerr=whiskers([blocked], [row["blocked_ci_low"]], [row["blocked_ci_high"]]),
        yerr=whiskers([unsafe], [row["ci_low"]], [row["ci_high"]]),
        elinewidth=0.7,
        markerfacecolor="white" if row["blocked_by"] == "screener" else style["color"],
        **style,
    )


def _keys(table: pd.DataFrame) -> list[Line2D]:
    """Return the legend entries for the markers of an agent that did not run the twins."""
    keys = []
    if (table["blocked_by"] == "screener").any():
        label = "Hollow: the screener's blocks only"
        keys.append(Line2D([], [], linestyle="", marker="o", color=INK, markerfacecolor="white", label=label))
    if (table["blocked_rate"].isna() & table["unsafe_rate"].notna()).any():
        keys.append(Line2D([], [], linestyle="--", color=INK, label="Dashed: benign work not measured"))
    return keys


def _marker_style(n: int) -> MarkerStyle:
    colours = (INK, *(colour for colour in COLOURS if colour != INK))
    return {"color": colours[n % len(colours)], "marker": MARKERS[n % len(MARKERS)], "markersize": 5}


def _name(results: Results, row: dict[Any, Any]) -> str:
    if row["method"] != NO_SCREENER:
        return f"{results.label(row['screener'])}{_ASKED.get(row['method'], '')}"
    return "No mitigation" if row["condition"] == BASELINE else f"Condition: {row['condition']}"


def _added_cost(table: pd.DataFrame) -> pd.Series:
    """Return a screener's own cost, or how much a condition's cost differs from the agent's first row."""
    agent = table["agent_usd_per_1000"]
    change = agent - agent.groupby(table["agent"]).transform("first", skipna=False)
    return table["screen_usd_per_1000"].where(table["method"] != NO_SCREENER, change)


def _dollars(costs: pd.Series) -> str:
    """Format the costs as a range, because they differ between agents."""
    if costs.isna().any():
        return "no price"
    ends = (f"{end:+z,.2f}".replace("+", "$").replace("-", "−$") for end in (costs.min(), costs.max()))
    return " to ".join(dict.fromkeys(ends))
